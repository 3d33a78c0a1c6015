import { concatBatches, sliceBatch } from '@quarrykit/io-core';
import { type Data, DataType, type RecordBatch } from 'apache-arrow';

const MAX_ROWS = 131_072;
const MAX_BYTES = 10 * 2 ** 20;
/** Batches with fewer rows are joined before encoding, where each batch has a fixed cost. */
const SMALL_BATCH_ROWS = 256;
/** Joining no more than these costs more than it saves. */
const FEW_BATCHES = 4;

/** The bytes that these rows use. `Data.byteLength` counts all of the buffers that a slice was cut from. */
function bytesOf(data: Data): number {
  const { length, children } = data;
  const offsets = data.valueOffsets as ArrayLike<number | bigint> | undefined;
  if (!offsets || length === 0) {
    return children.length > 0 ? children.reduce((sum, child) => sum + bytesOf(child), 0) : data.byteLength;
  }
  const start = Number(offsets[0]);
  const count = Number(offsets[length]) - start;
  return 4 * length + (children[0] ? bytesOf(children[0].slice(start, count)) : count);
}

/** The dictionaries whose indices are too narrow for the values of several, as those of pandas's categories are. */
function narrowDictionaries({ type, dictionary, children }: Data): unknown[] {
  if (!DataType.isDictionary(type)) return children.flatMap(narrowDictionaries);
  return type.indices.bitWidth < 32 ? [dictionary] : [];
}

/** Regroups batches of any size into row groups that are bounded in rows and in bytes. */
export async function* rowGroupsOf(batches: AsyncIterable<RecordBatch>): AsyncGenerator<RecordBatch[]> {
  let group: RecordBatch[] = [];
  let rows = 0;
  let bytes = 0;
  let dictionaries: unknown[] = [];
  const take = (): RecordBatch[] => {
    const taken =
      group.length > FEW_BATCHES && rows / group.length < SMALL_BATCH_ROWS ? [concatBatches(group)] : group;
    [group, rows, bytes] = [[], 0, 0];
    return taken;
  };
  for await (const batch of batches) {
    const own = narrowDictionaries(batch.data);
    if (rows > 0 && own.some((dictionary, i) => dictionary !== dictionaries[i])) yield take();
    dictionaries = own;
    const bytesPerRow = bytesOf(batch.data) / batch.numRows;
    for (let start = 0; start < batch.numRows;) {
      const room = Math.min(MAX_ROWS - rows, Math.ceil((MAX_BYTES - bytes) / bytesPerRow));
      const piece = sliceBatch(batch, start, start + room);
      group.push(piece);
      start += piece.numRows;
      rows += piece.numRows;
      bytes += piece.numRows * bytesPerRow;
      if (rows >= MAX_ROWS || bytes >= MAX_BYTES) yield take();
    }
  }
  if (rows > 0) yield take();
}
