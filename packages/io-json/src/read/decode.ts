import {
  batchFromRows,
  type ByteSource,
  castBatch,
  concatBatches,
  type DecodeOptions,
  isWholeSchema,
  type Row,
  rowsFromBatch,
  unifySchemas,
} from '@quarrykit/io-core';
import { isQuarrykitError, QuarrykitError } from '@quarrykit/objectstore';
import type { RecordBatch, Schema } from 'apache-arrow';
import { declaredTypes, restoreDeclared } from './declared-types.js';
import { FloatWords } from './float-words.js';
import { parseRecords } from './parse.js';
import { placeOf } from './records.js';

/** Rows go into Arrow this much text at a time, while they are young and cheap to collect. */
const PIECE_CHARACTERS = 2 ** 20;
/** A batch of long rows is cut short at about this much text. */
const BATCH_CHARACTERS = 128 * 2 ** 20;

interface Piece {
  readonly rows: Row[];
  readonly lines: number[];
  endsBatch: boolean;
}

/** The file's rows, in pieces that never cross the end of a batch. The last piece ends one, and may be empty. */
async function* readPieces(source: ByteSource, { batchSize, schema, signal }: DecodeOptions): AsyncGenerator<Piece> {
  const types = schema && declaredTypes(schema);
  const floatWords = new FloatWords(parseRecords(source, signal));
  let piece: Piece = { rows: [], lines: [], endsBatch: true };
  let [pieceCharacters, batchCharacters, batchRows] = [0, 0, 0];
  try {
    for await (const parsed of parseRecords(source, signal)) {
      if (parsed.withFloatWords.length > 0) await floatWords.revive(parsed.withFloatWords);
      if (types) restoreDeclared(parsed, types);
      for (let i = 0; i < parsed.rows.length; i++) {
        piece.rows.push(parsed.rows[i]!);
        piece.lines.push(parsed.lines[i]!);
        pieceCharacters += parsed.texts[i]!.length;
        if (++batchRows < batchSize && pieceCharacters < PIECE_CHARACTERS) continue;
        batchCharacters += pieceCharacters;
        piece.endsBatch = batchRows >= batchSize || batchCharacters >= BATCH_CHARACTERS;
        if (piece.endsBatch) batchRows = batchCharacters = 0;
        yield piece;
        piece = { rows: [], lines: [], endsBatch: true };
        pieceCharacters = 0;
      }
    }
    yield piece;
  } finally {
    await floatWords.close();
  }
}

function toBatch({ rows, lines }: Piece, file: string, { schema, columns }: Partial<DecodeOptions>): RecordBatch {
  return batchFromRows(rows, {
    schema,
    columns: schema && isWholeSchema(schema) ? schema.fields.map((field) => field.name) : columns,
    locate: (index) => placeOf(file, lines[index]!),
  });
}

/** Rows as the file has them. Only declared columns pass through Arrow, so the others may mix types. */
export async function* decodeRows(source: ByteSource, options: DecodeOptions): AsyncGenerator<Row[]> {
  const { schema } = options;
  let batch: Row[] = [];
  for await (const piece of readPieces(source, options)) {
    let { rows } = piece;
    if (schema) {
      const typed = rowsFromBatch(toBatch(piece, source.name, { schema, columns: Object.keys(schema) }));
      rows = isWholeSchema(schema) ? typed : rows.map((row, i) => ({ ...row, ...typed[i] }));
    }
    for (const row of rows) batch.push(row);
    if (!piece.endsBatch || batch.length === 0) continue;
    yield batch;
    batch = [];
  }
}

/** Each batch has the columns of those before it, and types at least as wide. */
export async function* decode(source: ByteSource, options: DecodeOptions): AsyncGenerator<RecordBatch> {
  const parts: { batch: RecordBatch; lines: number[] }[] = [];
  let schema: Schema | undefined;
  for await (const piece of readPieces(source, options)) {
    if (piece.rows.length > 0) {
      const batch = toBatch(piece, source.name, options);
      schema = schema ? widen(schema, batch, piece, source.name, options) : batch.schema;
      parts.push({ batch, lines: piece.lines });
    }
    if (!piece.endsBatch || parts.length === 0) continue;
    yield concatBatches(
      parts.splice(0).map(({ batch, lines }) =>
        castBatch(batch, schema!, { locate: (index) => placeOf(source.name, lines[index]!) }),
      ),
    );
  }
}

/** Where a piece does not go with the rows before it, halves it until the row at fault is found. */
function widen(schema: Schema, batch: RecordBatch, piece: Piece, file: string, options: DecodeOptions): Schema {
  try {
    return unifySchemas(schema, batch.schema);
  } catch (cause) {
    if (!isQuarrykitError(cause)) throw cause;
    const { rows, lines } = piece;
    if (rows.length > 1) {
      const middle = rows.length >> 1;
      for (const [start, end] of [[0, middle], [middle, rows.length]]) {
        const half = { ...piece, rows: rows.slice(start, end), lines: lines.slice(start, end) };
        schema = widen(schema, toBatch(half, file, options), half, file, options);
      }
    }
    const code = cause.code === 'SCHEMA_MISMATCH' ? 'TYPE_MISMATCH' : cause.code;
    throw new QuarrykitError(code, `At ${placeOf(file, lines[0]!)}: ${cause.message}`, { cause });
  }
}
