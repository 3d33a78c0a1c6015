/** Parquet's UUID and JSON types are extension types in Arrow. The codec carries neither across, so this does. */
import type { DataType, Field, Schema } from 'apache-arrow';
import { isLeaf, PhysicalType, type SchemaElement } from './footer.js';
import { leavesOf } from './leaf-fields.js';

const EXTENSION_NAME = 'ARROW:extension:name';

const annotations = [
  { extension: 'arrow.json', type: PhysicalType.bytes, logicalType: 'field_12', convertedType: 19 },
  {
    extension: 'arrow.uuid',
    type: PhysicalType.fixedBytes,
    logicalType: 'field_14',
    convertedType: undefined,
  },
];

export function withExtension(leaf: Field<DataType>, element: SchemaElement): Field<DataType> {
  const annotation = annotations.find(({ logicalType }) => element.logicalType?.[logicalType]);
  if (!annotation || leaf.metadata.has(EXTENSION_NAME)) return leaf;
  const metadata = new Map(leaf.metadata).set(EXTENSION_NAME, annotation.extension);
  return leaf.clone({ metadata: metadata.set('ARROW:extension:metadata', '') });
}

export function withLogicalTypes(elements: readonly SchemaElement[], schema: Schema): SchemaElement[] {
  const extensions = schema.fields.flatMap(leavesOf).map((leaf) => leaf.metadata.get(EXTENSION_NAME));
  let next = 0;
  return elements.map((element) => {
    const name = isLeaf(element) ? extensions[next++] : undefined;
    const annotation = annotations.find(({ extension, type }) => extension === name && type === element.type);
    if (!annotation) return element;
    return {
      ...element,
      convertedType: annotation.convertedType,
      logicalType: { [annotation.logicalType]: {} },
    };
  });
}
