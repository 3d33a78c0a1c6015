import { joinKey, putJson } from '@quarrykit/objectstore';
import type { Manifest, WriterStatistics } from '../folder/manifest.js';
import type { Slot } from '../folder/slot.js';
import type { Target } from '../folder/target.js';

export function statisticsOf(slot: Slot, rows: number, files: number, typename?: string): WriterStatistics {
  const partitions = slot.isOneChunk && files > 0 ? [files] : new Array<number>(files).fill(1);
  return { totalRecordCount: rows, chunkCount: partitions.length, partitions, ...(typename && { typename }) };
}

/** Saves a slot's totals beside its files, in a local folder only: the statistics file is never uploaded. */
export async function saveStatistics({ store, folder, slot }: Target, manifest: Manifest): Promise<void> {
  if (!store.localPath) return;
  const rows = manifest.files.reduce((sum, { rowCount = 0 }) => sum + rowCount, 0);
  const { chunkCount, partitions } = statisticsOf(slot, rows, manifest.files.length);
  const name = `_statistics${slot.name === 'part-0' ? '' : `-${slot.name}`}.json.ignore`;
  await putJson(store, joinKey(folder, name), {
    total_record_count: rows,
    chunk_count: chunkCount,
    partitions,
    typename: manifest.statistics.typename,
  });
}
