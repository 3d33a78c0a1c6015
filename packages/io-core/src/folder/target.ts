import { joinKey, type Logger, type ObjectInfo, type ObjectStore } from '@quarrykit/objectstore';
import type { Format } from '../format.js';
import { retried } from '../job.js';
import { type Manifest, readStored, type Stored } from './manifest.js';
import { manifestKey, type Slot } from './slot.js';

/** One slot of one folder. */
export interface Target {
  readonly store: ObjectStore;
  readonly folder: string;
  readonly format: Format;
  readonly slot: Slot;
  readonly logger?: Logger;
}

export function slotKey({ folder, format, slot }: Target): string {
  return manifestKey(folder, format, slot.name);
}

/** The manifest of the target's slot, or of another in its folder. */
export function readManifest(target: Target, slot = target.slot.name): Promise<Stored<Manifest> | undefined> {
  const key = manifestKey(target.folder, target.format, slot);
  return retried(() => readStored<Manifest>(target.store, key), target);
}

/** The path or URI of the folder, or of a file in it. */
export function locateFile({ store, folder }: Target, name?: string): string {
  return store.locate(joinKey(folder, name));
}

export function headFile(target: Target, name: string): Promise<ObjectInfo | undefined> {
  return retried(() => target.store.head(joinKey(target.folder, name)), target);
}
