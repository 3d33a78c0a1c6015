import { hasCode, joinKey, listObjects, putJson, QuarrykitError } from '@quarrykit/objectstore';
import type { Schema } from 'apache-arrow';
import { typeName } from '../arrow/index.js';
import { retried } from '../job.js';
import { fieldOf, parseSchema, sameColumns, serializeSchema, widen } from '../schemas.js';
import { type Manifest, MANIFEST_VERSION, readStored, type Stored } from './manifest.js';
import { folderOfManifest, slotsKey } from './slot.js';
import { slotKey, type Target } from './target.js';

/** The schema of every file in a folder, and the slot that set it. */
interface SchemaRecord {
  readonly version: number;
  readonly slot: string;
  readonly schema: string;
}

function recordKey({ folder, format }: Target): string {
  return joinKey(slotsKey(folder), `_${format.name}.schema`);
}

function readRecord(target: Target): Promise<Stored<SchemaRecord> | undefined> {
  return retried(() => readStored<SchemaRecord>(target.store, recordKey(target)), target);
}

/** The new ETag, or undefined if another writer got there first. */
async function swapRecord(target: Target, record: SchemaRecord, etag?: string): Promise<string | undefined> {
  const condition = etag === undefined ? { ifAbsent: true } : { ifMatch: etag };
  try {
    return (await retried(() => putJson(target.store, recordKey(target), record, condition), target)).etag;
  } catch (error) {
    if (hasCode(error, 'PRECONDITION_FAILED')) return undefined;
    throw error;
  }
}

async function othersHaveFiles(target: Target): Promise<boolean> {
  const { store, folder, format } = target;
  for (const { key } of await retried(() => listObjects(store, slotsKey(folder)), target)) {
    if (key === slotKey(target) || folderOfManifest(key, format) === undefined) continue;
    const manifest = await retried(() => readStored<Manifest>(store, key), target);
    if (manifest?.value.files.length) return true;
  }
  return false;
}

function covers(theirs: Schema, ours: Schema): boolean {
  try {
    const unified = widen(theirs, ours, () => '');
    return sameColumns(unified, theirs);
  } catch {
    return false;
  }
}

function mismatch({ store, folder }: Target, theirs: Schema, ours: Schema): QuarrykitError {
  const differences = ours.names
    .map(String)
    .filter((name) => !covers(theirs, ours.select([name])))
    .map((name) => {
      const [here, there] = [ours, theirs].map((schema) => fieldOf(schema, name)?.type);
      return `"${name}" is ${typeName(here!)} here and ${there ? typeName(there) : 'absent'} there`;
    });
  return new QuarrykitError(
    'SCHEMA_MISMATCH',
    `These rows do not fit the files that another writer put in ${store.locate(folder)}: ${differences.join('; ')}. ` +
      'The files of a folder share one schema, so give all of its writers the same `schema` option.',
  );
}

/**
 * The schema that a writer's files must have: the folder's if that covers `ours`, or else `ours`, which becomes the
 * folder's as long as no other slot has files.
 *
 * A writer that changes the record looks for other slots afterwards, and every writer looks at the record again after
 * its claim. So of two that race, at least one sees the other.
 */
export async function agreeOnSchema(target: Target, ours: Schema): Promise<Schema> {
  const proposal = { version: MANIFEST_VERSION, slot: target.slot.name, schema: serializeSchema(ours) };
  for (;;) {
    const record = await readRecord(target);
    if (!record) {
      if (await swapRecord(target, proposal)) return ours;
      continue;
    }
    const theirs = parseSchema(record.value.schema);
    if (sameColumns(theirs, ours)) return ours;
    const fits = covers(theirs, ours);
    const isOurOwn = record.value.slot === target.slot.name;
    if ((isOurOwn || !fits) && !(await othersHaveFiles(target))) {
      const etag = await swapRecord(target, proposal, record.etag);
      if (!etag) continue;
      if (!(await othersHaveFiles(target))) return ours;
      await swapRecord(target, record.value, etag);
    }
    if (fits) return widen(theirs, ours, () => '');
    throw mismatch(target, theirs, ours);
  }
}

/** Whether the folder's schema is still the one that a manifest's files were written to. */
export async function isStillAgreed(target: Target, { schema, files }: Manifest): Promise<boolean> {
  if (!schema || files.length === 0 || !target.format.describe) return true;
  const record = await readRecord(target);
  const agreed = record?.value.schema ?? schema;
  return agreed === schema || sameColumns(parseSchema(agreed), parseSchema(schema));
}
