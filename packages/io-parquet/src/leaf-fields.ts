import {
  Binary,
  DataType,
  FixedSizeList,
  LargeList,
  List,
  Map_,
  Struct,
  Utf8,
  type Field,
} from 'apache-arrow';

type AnyField = Field<DataType>;

function withChildren(type: DataType, children: AnyField[]): DataType {
  const child = children[0]!;
  if (DataType.isList(type)) return new List(child);
  if (DataType.isLargeList(type)) return new LargeList(child);
  if (DataType.isFixedSizeList(type)) return new FixedSizeList(type.listSize, child);
  if (DataType.isMap(type)) {
    const entries = new Struct<{ key: DataType; value: DataType }>(child.type.children as AnyField[]);
    return new Map_(child.clone({ type: entries }), type.keysSorted);
  }
  return new Struct(children);
}

/** Replaces the fields that have no children, in the order of Parquet's leaves. Unchanged fields are kept. */
export function mapLeaves(field: AnyField, map: (leaf: AnyField) => AnyField): AnyField {
  const children = (field.type.children as AnyField[] | null) ?? [];
  if (children.length === 0 || DataType.isUnion(field.type)) return map(field);
  const mapped = children.map((child) => mapLeaves(child, map));
  if (mapped.every((child, index) => child === children[index])) return field;
  return field.clone({ type: withChildren(field.type, mapped) });
}

/** Arrow JS slices view columns wrongly, so their plain forms are used. */
export function withoutViews(field: Field<DataType>): Field<DataType> {
  if (DataType.isUtf8View(field.type)) return field.clone({ type: new Utf8() });
  return DataType.isBinaryView(field.type) ? field.clone({ type: new Binary() }) : field;
}
