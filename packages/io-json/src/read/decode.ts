import {
  batchFromRows,
  type ByteSource,
  castBatch,
  declaredTypes,
  type DecodeOptions,
  isWholeSchema,
  type Row,
  rowsFromBatch,
  unifySchemas,
} from '@quarrykit/io-core';
import { isQuarrykitError, QuarrykitError } from '@quarrykit/objectstore';
import type { RecordBatch, Schema } from 'apache-arrow';
import { blocksOf, hasSeveralBlocks } from './blocks.js';
import { rowsByColumn, suitsColumns } from './columns.js';
import { restoreDeclared } from './declared-types.js';
import { FloatWords } from './float-words.js';
import { parseRecords } from './parse.js';
import { placeOf } from './records.js';
import { decodeOnThreads, suitsThreads } from './threads.js';

/** Rows are handed on after this much text, so that those bound for Arrow die young and are cheap to collect. */
const PIECE_CHARACTERS = 2 ** 20;
/** A line longer than this counts for less, so that a piece of wide rows has enough of them to repay its columns. */
const MAX_COUNTED = 2 ** 12;

interface Piece {
  readonly rows: Row[];
  readonly lines: number[];
}

async function* readPieces(
  source: ByteSource,
  { batchSize, schema, signal }: DecodeOptions,
  skip = 0,
): AsyncGenerator<Piece> {
  const types = schema && declaredTypes(schema);
  const floatWords = new FloatWords(parseRecords(source, signal));
  let piece: Piece = { rows: [], lines: [] };
  let characters = 0;
  try {
    for await (const parsed of parseRecords(source, signal, skip)) {
      if (parsed.withFloatWords.length > 0) await floatWords.revive(parsed.withFloatWords);
      if (types) restoreDeclared(parsed, types);
      for (let i = 0; i < parsed.rows.length; i++) {
        piece.rows.push(parsed.rows[i]!);
        piece.lines.push(parsed.lines[i]!);
        const { length } = parsed.texts[i]!;
        characters += Math.max(Math.min(length, MAX_COUNTED), length / 16);
        if (piece.rows.length < batchSize && characters < PIECE_CHARACTERS) continue;
        yield piece;
        piece = { rows: [], lines: [] };
        characters = 0;
      }
    }
    if (piece.rows.length > 0) yield piece;
  } finally {
    await floatWords.close();
  }
}

function toBatch({ rows, lines }: Piece, file: string, { schema, columns }: DecodeOptions): RecordBatch {
  return batchFromRows(rows, {
    schema,
    columns: schema && isWholeSchema(schema) ? schema.fields.map((field) => field.name) : columns,
    locate: (index) => placeOf(file, lines[index]!),
  });
}

/** Without a schema, rows are as the file has them: a column may mix types, and a missing key stays missing. */
export async function* decodeRows(source: ByteSource, options: DecodeOptions): AsyncGenerator<Row[]> {
  if (options.schema) {
    for await (const batch of decode(source, options)) yield rowsFromBatch(batch);
    return;
  }
  let rowsDone = 0;
  if (hasSeveralBlocks(source)) {
    let isWhole = true;
    for await (const lines of blocksOf(source)) {
      options.signal?.throwIfAborted();
      const rows = lines && suitsColumns(lines) ? rowsByColumn(lines) : undefined;
      isWhole = rows !== undefined;
      if (!rows) break;
      rowsDone += rows.length;
      yield rows;
    }
    if (isWhole) return;
  }
  for await (const { rows } of readPieces(source, options, rowsDone)) yield rows;
}

/** Each batch has the columns of those before it, and types at least as wide. */
export async function* decode(source: ByteSource, options: DecodeOptions): AsyncGenerator<RecordBatch> {
  let schema: Schema | undefined;
  let rowsDone = 0;
  if (suitsThreads(source, options)) {
    let isWhole = true;
    for await (const decoded of decodeOnThreads(source, options)) {
      options.signal?.throwIfAborted();
      const batch: RecordBatch | undefined = decoded && fitted(decoded, schema);
      isWhole = batch !== undefined;
      if (!batch) break;
      schema = batch.schema;
      rowsDone += batch.numRows;
      yield batch;
    }
    if (isWhole) return;
  }
  for await (const piece of readPieces(source, options, rowsDone)) {
    const batch = toBatch(piece, source.name, options);
    schema = schema ? widen(schema, batch, piece, source.name, options) : batch.schema;
    yield castBatch(batch, schema, { locate: (index) => placeOf(source.name, piece.lines[index]!) });
  }
}

/** The batch, widened to cover `schema` too. Undefined where that fails: the error needs the lines of its rows. */
function fitted(batch: RecordBatch, schema = batch.schema): RecordBatch | undefined {
  try {
    return castBatch(batch, unifySchemas(schema, batch.schema));
  } catch (error) {
    if (isQuarrykitError(error)) return undefined;
    throw error;
  }
}

/** Where a piece does not go with the rows before it, halves it until the row at fault is found. */
function widen(
  schema: Schema,
  batch: RecordBatch,
  piece: Piece,
  file: string,
  options: DecodeOptions,
): Schema {
  try {
    return unifySchemas(schema, batch.schema);
  } catch (cause) {
    if (!isQuarrykitError(cause)) throw cause;
    const { rows, lines } = piece;
    if (rows.length > 1) {
      const middle = rows.length >> 1;
      for (const [start, end] of [
        [0, middle],
        [middle, rows.length],
      ]) {
        const half = { rows: rows.slice(start, end), lines: lines.slice(start, end) };
        schema = widen(schema, toBatch(half, file, options), half, file, options);
      }
    }
    const code = cause.code === 'SCHEMA_MISMATCH' ? 'TYPE_MISMATCH' : cause.code;
    throw new QuarrykitError(code, `At ${placeOf(file, lines[0]!)}: ${cause.message}`, { cause });
  }
}
