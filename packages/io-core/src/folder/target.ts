import type { Logger, ObjectStore } from '@quarrykit/objectstore';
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
