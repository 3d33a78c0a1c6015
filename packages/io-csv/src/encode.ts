import { pipeline } from 'node:stream';
import { createGzip } from 'node:zlib';
import { type EncodeOptions, readColumn, timestampText, valueType } from '@quarrykit/io-core';
import { QuarrykitError } from '@quarrykit/objectstore';
import { type DataType, type Field, type RecordBatch, Type } from 'apache-arrow';
import { escapeFormula } from './formulas.js';
import { holdsText, isWritable } from './column-types.js';
import type { CsvWriteOptions } from './options.js';

type Options = CsvWriteOptions & EncodeOptions;

/** About this many cells are turned into text at a time. */
const PIECE_CELLS = 50_000;

/** A whole number beyond 2^53 would read back as a long id. */
const floatText = (value: number): string =>
  Math.abs(value) >= 2 ** 53 ? value.toExponential() : Object.is(value, -0) ? '-0' : String(value);

function textWriter({ delimiter = ',', escapeFormulas = true }: Options): (text: string) => string {
  // Every delimiter that a reader might guess is quoted, and so are spaces that it might trim.
  const needsQuotes = new RegExp(`^$|^[ \ufeff]| $|[",;|\t\r\n\\${delimiter}]`);
  return (given) => {
    const text = escapeFormulas ? escapeFormula(given) : given;
    return needsQuotes.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
}

function cellWriter({ name, type }: Field<DataType>, options: Options): (value: never) => string {
  const { typeId } = valueType(type);
  if (!isWritable(type)) {
    const message = `CSV cannot hold the column ${JSON.stringify(name)}, whose values are of the type ${Type[typeId]}. Leave it out, turn it into text, or write JSON Lines or Parquet.`;
    throw new QuarrykitError('UNSUPPORTED_TYPE', message);
  }
  const text = textWriter(options);
  if (holdsText(type))
    return (value: string | Uint8Array) =>
      text(typeof value === 'string' ? value : Buffer.from(value).toString('base64'));
  let plain: (value: never) => string = typeId === Type.Float ? floatText : String;
  if (typeId === Type.Timestamp)
    plain = (value: Date | string) => (value instanceof Date ? timestampText(value) : value);
  const { delimiter = ',', decimal = '.' } = options;
  const mark = typeId === Type.Float || typeId === Type.Decimal ? decimal : '.';
  if (mark === '.' && delimiter !== ':') return plain;
  return (value) => {
    const cell = plain(value).replace('.', mark);
    return cell.includes(delimiter) ? `"${cell}"` : cell;
  };
}

async function* encodeText(
  batches: AsyncIterable<RecordBatch>,
  options: Options,
): AsyncGenerator<Uint8Array> {
  const { delimiter = ',', bom } = options;
  const fields = options.schema.fields as Field<DataType>[];
  const writers = fields.map((field) => cellWriter(field, options));
  const names = fields.map(({ name }) => name).map(textWriter(options));
  if (fields.length > 0) yield Buffer.from(`${bom ? '\ufeff' : ''}${names.join(delimiter)}\n`);

  // Readers skip a row of bare delimiters. Outside a text column, "" is null too, and shows that the row is meant.
  const bare = delimiter.repeat(Math.max(fields.length - 1, 0));
  const marked = fields.findIndex(({ type }) => !holdsText(type) && type.typeId !== Type.Null);
  const nulls = fields.map((_, c) => (c === marked ? '""' : '')).join(delimiter);
  const pieceRows = Math.ceil(PIECE_CELLS / fields.length);
  for await (const batch of batches) {
    if (fields.length === 0 && batch.numRows > 0)
      throw new QuarrykitError('UNSUPPORTED_TYPE', 'CSV cannot hold rows that have no columns.');
    for (let start = 0; start < batch.numRows; start += pieceRows) {
      const count = Math.min(pieceRows, batch.numRows - start);
      const columns = batch.data.children.map((column) => readColumn(column.slice(start, count)));
      const cells = new Array<string>(fields.length);
      let text = '';
      for (let i = 0; i < count; i++) {
        for (let c = 0; c < cells.length; c++) {
          const value = columns[c]![i];
          cells[c] = value === null ? '' : writers[c]!(value as never);
        }
        const line = cells.join(delimiter);
        text += `${line.length === bare.length ? nulls : line}\n`;
      }
      yield Buffer.from(text);
    }
  }
}

export function encode(batches: AsyncIterable<RecordBatch>, options: Options): AsyncIterable<Uint8Array> {
  const text = encodeText(batches, options);
  // An error on either side ends the iteration, so the callback has nothing to do.
  return options.compression === 'gzip' ? pipeline(text, createGzip(), () => undefined) : text;
}
