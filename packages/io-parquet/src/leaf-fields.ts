import {
  Binary,
  DataType,
  Dictionary,
  FixedSizeList,
  LargeList,
  List,
  Map_,
  Struct,
  Type,
  Utf8,
  type Field,
} from 'apache-arrow';

type AnyField = Field<DataType>;

export function childrenOf(type: DataType): AnyField[] {
  return (type.children as AnyField[] | null) ?? [];
}

function withChildren(type: DataType, children: AnyField[]): DataType {
  const child = children[0]!;
  if (DataType.isList(type)) return new List(child);
  if (DataType.isLargeList(type)) return new LargeList(child);
  if (DataType.isFixedSizeList(type)) return new FixedSizeList(type.listSize, child);
  if (DataType.isMap(type)) {
    const entries = new Struct<{ key: DataType; value: DataType }>(childrenOf(child.type));
    return new Map_(child.clone({ type: entries }), type.keysSorted);
  }
  return new Struct(children);
}

/** Replaces the fields that have no children, in the order of Parquet's leaves. Unchanged fields are kept. */
export function mapLeaves(field: AnyField, map: (leaf: AnyField) => AnyField): AnyField {
  const children = childrenOf(field.type);
  if (children.length === 0 || DataType.isUnion(field.type)) return map(field);
  const mapped = children.map((child) => mapLeaves(child, map));
  if (mapped.every((child, index) => child === children[index])) return field;
  return field.clone({ type: withChildren(field.type, mapped) });
}

/** The fields that have no children, in the order of Parquet's leaves. */
export function leavesOf(field: AnyField): AnyField[] {
  const leaves: AnyField[] = [];
  mapLeaves(field, (leaf) => (leaves.push(leaf), leaf));
  return leaves;
}

const DICTIONARY_VALUES = [Type.Utf8, Type.LargeUtf8, Type.Binary, Type.LargeBinary];

/**
 * The form in which a leaf is read and written. Arrow JS slices view columns wrongly, and the codec, like pyarrow,
 * handles dictionaries of text and bytes alone.
 */
export function plainForm(type: DataType): DataType {
  if (DataType.isDictionary(type)) {
    const values = plainForm(type.dictionary as DataType);
    const isKept = DICTIONARY_VALUES.includes(values.typeId);
    return isKept ? new Dictionary(values, type.indices, type.id, type.isOrdered) : values;
  }
  if (DataType.isUtf8View(type)) return new Utf8();
  return DataType.isBinaryView(type) ? new Binary() : type;
}
