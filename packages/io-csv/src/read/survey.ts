/**
 * A column's type is known only after its last value, and a value's text is gone once it is a number. So the files are
 * read to the end first. The batches built on the way are kept if they are few enough and their types held.
 */
import { type ByteSource, castBatch, type Format } from '@quarrykit/io-core';
import {
  Bool,
  type DataType,
  Field,
  Float64,
  Int64,
  Null,
  type RecordBatch,
  Schema,
  Utf8,
} from 'apache-arrow';
import { isQuarrykitError } from '@quarrykit/objectstore';
import type { Settings } from '../options.js';
import { FileColumns } from './file-columns.js';
import { refuseFooter } from './footer.js';
import { type Reading, widerType } from './inference.js';
import { type Block, dataOf } from './rows.js';

/** Past this, a table is read twice instead. */
const MAX_KEPT_BYTES = 192 * 2 ** 20;

const TYPES = { null: Null, boolean: Bool, integer: Int64, float: Float64, text: Utf8 };

interface Surveyed {
  readonly columns: FileColumns;
  /** Whether the survey stopped at its first block. */
  readonly isUnread?: boolean;
  batches?: RecordBatch[] | undefined;
}

/** Gives the blocks of a file, and then checks its last rows. */
async function* checkedData(source: ByteSource, settings: Settings): AsyncGenerator<Block> {
  let last: Block[] = [];
  for await (const block of dataOf(source, settings)) {
    if (block.rows.length > 0) last = [...last.slice(-1), block];
    yield block;
  }
  if (settings.footerRows === undefined) await refuseFooter(source, last, settings);
}

async function surveyFile(
  source: ByteSource,
  settings: Settings,
  room: { bytes: number },
): Promise<Surveyed | undefined> {
  let file: Surveyed | undefined;
  for await (const block of checkedData(source, settings)) {
    file ??= { columns: new FileColumns(source.name, block.layout, settings), batches: [] };
    if (file.columns.isSettled) return { columns: file.columns, isUnread: true };
    if (room.bytes < 0 || !file.columns.stillHolds) file.batches = undefined;
    try {
      if (file.batches) {
        const batch = file.columns.build(block);
        file.batches.push(batch);
        room.bytes -= batch.data.byteLength;
      } else file.columns.see(block);
    } catch (error) {
      // A value may fit its declared type once the decimal mark is known. If not, the second pass reports it.
      if (!isQuarrykitError(error)) throw error;
      file.batches = undefined;
    }
  }
  return file;
}

/** Gives the columns of each name one type, in every file. */
function agreeOnTypes(files: readonly FileColumns[]): void {
  const types = new Map<string, Reading['type']>();
  for (const file of files) {
    const readings = file.readings();
    for (const { name, index } of file.columns)
      types.set(name, widerType(types.get(name) ?? 'null', readings[index]!.type));
  }
  for (const file of files) for (const column of file.columns) column.type = types.get(column.name);
}

export async function survey(
  sources: readonly ByteSource[],
  settings: Settings,
): Promise<Pick<Format, 'decode'>> {
  const files = new Map<string, Surveyed>();
  const room = { bytes: MAX_KEPT_BYTES };
  for (const source of sources) {
    const file = await surveyFile(source, settings, room);
    if (file) files.set(source.name, file);
  }
  const read = [...files.values()].filter(({ isUnread }) => !isUnread).map(({ columns }) => columns);
  agreeOnTypes(read);
  for (const columns of read) columns.checkMarks();
  for (const file of files.values()) if (!file.columns.stillHolds) file.batches = undefined;

  return {
    async *decode(source, { signal }) {
      const file = files.get(source.name);
      if (!file) return;
      const { columns, batches, isUnread } = file;
      file.batches = undefined;
      if (batches) {
        const typeOf = (type: Reading['type']): DataType => new TYPES[type]();
        const schema = new Schema(
          columns.wanted.map(({ name, declared, type }) => new Field(name, declared ?? typeOf(type!), true)),
        );
        while (batches.length > 0) yield castBatch(batches.shift()!, schema);
        return;
      }
      for await (const block of (isUnread ? checkedData : dataOf)(source, { ...settings, signal }))
        yield columns.build(block);
    },
  };
}
