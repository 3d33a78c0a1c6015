/** The forms in which the codec is asked for text. */
import { isText } from '@quarrykit/io-core';
import { Binary, DataType, Dictionary, Int32, LargeBinary } from 'apache-arrow';
import { type Column, type Leaf, retyped } from './file-schema.js';
import { type ColumnChunk, DICTIONARY_ENCODINGS, PageType, type RowGroup } from './footer.js';

/** A writer turns to plain pages when its dictionary is full. Only its count of pages tells whether it did. */
function isAllDictionary(chunk: ColumnChunk | undefined): boolean {
  const { encodings = [], pageCounts = [] } = chunk?.metadata ?? {};
  return (
    encodings.some((encoding) => DICTIONARY_ENCODINGS.includes(encoding)) &&
    pageCounts.every(
      ({ type, encoding }) => type === PageType.dictionary || DICTIONARY_ENCODINGS.includes(encoding),
    )
  );
}

function isDictionaryEncoded({ index }: Leaf, groups: readonly RowGroup[]): boolean {
  return groups.every(({ columns }) => isAllDictionary(columns[index]));
}

/** Asks for text that is stored as a dictionary to stay one, so that rows can share a string for each entry. */
export function withDictionaries(column: Column, groups: readonly RowGroup[]): Column {
  // Ids below zero cannot clash with those of the file's own dictionaries.
  return retyped(column, (type, leaf) =>
    isText(type) && isDictionaryEncoded(leaf, groups)
      ? new Dictionary(type, new Int32(), -1 - leaf.index)
      : type,
  );
}

/** Whether this is a dictionary that the file declares, and not one that `withDictionaries` asked for. */
export function isOwnDictionary(type: DataType): boolean {
  return DataType.isDictionary(type) && type.id >= 0;
}

/**
 * Asks for other text as bytes, which Node checks as UTF-8 many times faster than WebAssembly does. Text that is
 * stored as a dictionary is left to the codec, which checks each entry only once.
 */
export function withTextAsBytes(column: Column, groups: readonly RowGroup[]): Column {
  const elements = [...column.elements];
  const asked = retyped(column, (type, leaf) => {
    if (!isText(type) || isDictionaryEncoded(leaf, groups)) return type;
    const { element } = leaf;
    elements[elements.indexOf(element)] = { ...element, convertedType: undefined, logicalType: undefined };
    return DataType.isLargeUtf8(type) ? new LargeBinary() : new Binary();
  });
  return { ...asked, elements };
}
