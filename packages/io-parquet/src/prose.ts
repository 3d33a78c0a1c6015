/**
 * The codec takes longer to check text that is not ASCII than to encode it. So long text of that kind is checked here
 * and handed over as bytes. Its pages come out the same, and only the footer has to say that it is text.
 */
import { batchOf } from '@quarrykit/io-core';
import { Binary, type Data, type RecordBatch, Schema, Type } from 'apache-arrow';
import { isAscii, isUtf8 } from 'node:buffer';
import { isLeaf, UTF8, type ColumnChunk, type Footer } from './footer.js';
import { isEachUtf8 } from './utf8.js';

const MIN_VALUE_BYTES = 64;
const MIN_BATCH_BYTES = 64 * 1024;

function isProse({ typeId, length, values, valueOffsets }: Data): boolean {
  if (typeId !== Type.Utf8) return false;
  const offsets = valueOffsets as Int32Array;
  const bytes = (values as Uint8Array).subarray(offsets[0], offsets[length]);
  return bytes.length >= Math.max(MIN_VALUE_BYTES * length, MIN_BATCH_BYTES) && !isAscii(bytes);
}

function isValid({ length, values, valueOffsets }: Data): boolean {
  return isEachUtf8(values as Uint8Array, (valueOffsets as Int32Array).subarray(0, length + 1));
}

/** Batches of one schema with their prose as bytes, or undefined if they have none. */
export function withProseAsBytes(batches: readonly RecordBatch[]): RecordBatch[] | undefined {
  const suits = (_: unknown, c: number): boolean => {
    const parts = batches.map(({ data }) => data.children[c]!);
    return parts.some(isProse) && parts.every(isValid);
  };
  const fields = batches[0]?.schema.fields ?? [];
  const chosen = fields.map(suits);
  if (!chosen.includes(true)) return undefined;
  const type = new Binary();
  const schema = new Schema(fields.map((field, c) => (chosen[c] ? field.clone({ type }) : field)));
  return batches.map(({ numRows, data }) =>
    batchOf(
      schema,
      numRows,
      data.children.map((column, c) => (chosen[c] ? column.clone(type) : column)),
    ),
  );
}

/** The whole characters before a bound's last byte, which is the one that the codec raises in a maximum. */
function charactersOf(bound: Uint8Array): string[] {
  return Array.from(
    new TextDecoder('utf8', { ignoreBOM: true }).decode(bound.subarray(0, -1), { stream: true }),
  );
}

/** Text that sorts after all that begins with these characters. */
function textAfter(characters: readonly string[]): Uint8Array | undefined {
  const last = characters.findLastIndex((it) => it !== '\uD7FF' && it !== '\u{10FFFF}');
  if (last < 0) return undefined;
  const next = String.fromCodePoint(characters[last]!.codePointAt(0)! + 1);
  return Buffer.from(characters.slice(0, last).join('') + next);
}

function withWholeCharacters(chunk: ColumnChunk): ColumnChunk {
  const { statistics } = chunk.metadata;
  if (!statistics?.min || !statistics.max) return chunk;
  const min = isUtf8(statistics.min) ? statistics.min : Buffer.from(charactersOf(statistics.min).join(''));
  const max = isUtf8(statistics.max) ? statistics.max : textAfter(charactersOf(statistics.max));
  return { ...chunk, metadata: { ...chunk.metadata, statistics: { ...statistics, min: max && min, max } } };
}

/** The codec cuts a long bound of bytes anywhere, but a bound of text must be text too. */
export function withTextBounds(footer: Footer): Footer {
  const isText = footer.schema.filter(isLeaf).map(({ convertedType }) => convertedType === UTF8);
  const rowGroups = footer.rowGroups.map((group) => ({
    ...group,
    columns: group.columns.map((chunk, i) => (isText[i] ? withWholeCharacters(chunk) : chunk)),
  }));
  return { ...footer, rowGroups };
}
