/**
 * Usage: node stream.js <step> <format> <path> <rows>
 *
 * Streams rows in or out with default settings, and fails unless there are as many as it is told.
 */
import { DataframeType, FileReader, FileWriter, writeFile, type Row } from '@quarrykit/io-core';
import { jsonl } from '@quarrykit/io-json';
import { parquet } from '@quarrykit/io-parquet';
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { batchesOf, catalogRow } from './shapes.js';

const [step, formatName, path, count] = process.argv.slice(2) as [string, string, string, string];
const format = formatName === 'parquet' ? parquet : jsonl;
const rowCount = Number(count);

/** A kilobyte that does not compress, and can vouch for itself. */
function blobRow(id: number): Row {
  const blob = randomBytes(1024);
  return { id, blob, checksum: crc32(blob) };
}

async function countRows<Frame>(
  dataframeType: DataframeType<Frame>,
  rowsIn: (frame: Frame) => number,
  chunkSize?: number,
): Promise<number> {
  await using reader = new FileReader<Row, Frame>(format, { path, dataframeType, chunkSize });
  let total = 0;
  for await (const frame of reader.readBatches()) total += rowsIn(frame as Frame);
  return total;
}

const steps: Record<string, () => Promise<number>> = {
  async 'write rows'() {
    const writer = new FileWriter(format, { path });
    await writer.writeBatches(batchesOf({ rowCount, row: catalogRow }));
    return (await writer.close()).totalRecordCount;
  },
  'read rows': () => countRows(DataframeType.rows, (rows) => rows.length),
  'read Arrow': () => countRows(DataframeType.arrow, (table) => table.numRows),
  'write blobs': async () =>
    (await writeFile(format, { path }, batchesOf({ rowCount, row: blobRow }))).rowCount,
  'check blobs'() {
    let next = 0;
    const isIntact = ({ id, blob, checksum }: Row): boolean =>
      id === next++ && crc32(blob as Uint8Array) === checksum;
    return countRows(DataframeType.rows, (rows) => rows.filter(isIntact).length, 10_000);
  },
};

assert.equal(await steps[step]!(), rowCount);
