import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const folders = new Set<string>();

function remove(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
  if (folders.delete(folder) && folders.size === 0) process.off('exit', removeAll);
}

function removeAll(): void {
  for (const folder of folders) remove(folder);
}

const forgotten = new FinalizationRegistry(remove);

/** A private temporary folder. It goes on `remove`, or else once nothing refers to it or the process ends. */
export class Scratch {
  readonly path = mkdtempSync(join(tmpdir(), 'quarrykit-duckdb-'));

  constructor() {
    if (folders.size === 0) process.on('exit', removeAll);
    folders.add(this.path);
    forgotten.register(this, this.path);
  }

  remove(): void {
    remove(this.path);
  }
}
