import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  hasCode,
  joinKey,
  listObjects,
  messageOf,
  type ObjectInfo,
  putJson,
  QuarrykitError,
} from '@quarrykit/objectstore';
import type { Schema } from 'apache-arrow';
import pMap from 'p-map';
import {
  type Manifest,
  MANIFEST_VERSION,
  type ManifestFile,
  type Stored,
  type WriterStatistics,
} from '../folder/manifest.js';
import { heldByOthers, isUncontested, promote, settle, sweep } from '../folder/promotion.js';
import { agreeOnSchema } from '../folder/shared-schema.js';
import { hasExtensionOf, relativeKey } from '../folder/slot.js';
import { readManifest, slotKey, type Target } from '../folder/target.js';
import { REQUESTS, retried } from '../job.js';
import { parseSchema, sameColumns, serializeSchema, widen } from '../schemas.js';
import type { Output } from './chunker.js';
import type { Encoder, StagedFile } from './encoder.js';
import type { WriteMode } from './options.js';

const MAX_CLAIMS = 200;
const REWRITES = { concurrency: 2 };

export interface Attempt {
  readonly target: Target;
  readonly id: string;
  readonly mode: WriteMode;
  readonly extension: string;
  readonly encoder: Encoder;
  readonly signal: AbortSignal;
}

/** What a slot holds before a write, whether or not it has a manifest. */
type Contents = Pick<Manifest, 'files' | 'schema' | 'partitionSchema'>;

export function slotFinished({ store, folder, slot }: Target): QuarrykitError {
  return new QuarrykitError(
    'SLOT_FINISHED',
    `${store.locate(folder)} already has a finished write from ${slot.stem(0)} on. ` +
      "Set mode to 'overwrite' or 'append', or give this writer its own chunkStart or chunkPart.",
  );
}

/** Takes an attempt's staged files through the claim of its slot to their final names. */
export class Publication {
  /** True while the store may hold a manifest that needs the staged files, which must then stay. */
  mayBeClaimed = false;
  /** A claim that was there, unpromoted, when this attempt began. */
  interrupted?: Manifest;
  readonly #attempt: Attempt;
  readonly #target: Target;
  #files: readonly StagedFile[] = [];

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
    this.#target = attempt.target;
  }

  /** Gives the manifest as it was claimed. Fails with `SLOT_FINISHED` if another attempt got there first. */
  async publish(
    output: Output,
    record: { statistics: WriterStatistics; result: unknown },
  ): Promise<Manifest> {
    const { id, mode, signal } = this.#attempt;
    this.#files = output.files;
    for (let round = 1; round <= MAX_CLAIMS; round++) {
      const previous = await settle(this.#target);
      if (previous && mode === 'create') return this.#yieldTo(previous.value, output);
      if (previous) await sweep(this.#target, previous.value);

      let manifest: Manifest;
      try {
        const before = previous?.value ?? (await this.#inherit());
        manifest = {
          version: MANIFEST_VERSION,
          attempt: id,
          ...record,
          ...(await this.#draft(output, before)),
        };
      } catch (error) {
        // A rival in this slot takes the names, and sweeps this attempt's files away.
        if (signal.aborted || (await readManifest(this.#target))?.etag === previous?.etag) throw error;
        continue;
      }
      signal.throwIfAborted();
      if (await this.#commit(manifest, previous)) return manifest;
      await sleep(Math.random() * Math.min(200, 10 * round));
    }
    const message = `Other writers kept changing ${this.#locate('')}. Try again, or give each its own chunkStart.`;
    throw new QuarrykitError('SLOT_CONFLICT', message, { retryable: true });
  }

  #locate(name: string): string {
    return this.#target.store.locate(joinKey(this.#target.folder, name));
  }

  #head(name: string): Promise<ObjectInfo | undefined> {
    const { store, folder } = this.#target;
    return retried(() => store.head(joinKey(folder, name)), this.#target);
  }

  /** The retry of a write that was cut off after its claim succeeds, provided that it has the very same bytes. */
  async #yieldTo(winner: Manifest, { schema }: Output): Promise<Manifest> {
    const { store, folder } = this.#target;
    const digest = async (keys: string[]): Promise<string> => {
      const hash = createHash('sha256');
      for (const key of keys) for await (const bytes of store.get(key)) hash.update(bytes);
      return hash.digest('hex');
    };
    if (winner.attempt === this.interrupted?.attempt && winner.files.length === this.#files.length) {
      await this.#merge(winner.schema ? parseSchema(winner.schema) : schema).catch(() => undefined);
      const ours = await digest(this.#files.flatMap(({ pieces }) => pieces.map(({ info }) => info.key)));
      const samePlaces = this.#files.every((file, i) => winner.files[i]!.name === this.#name(file, i));
      if (samePlaces && ours === (await digest(winner.files.map(({ name }) => joinKey(folder, name)))))
        return winner;
    }
    throw slotFinished(this.#target);
  }

  #name({ partition }: StagedFile, position: number): string {
    return partition + this.#target.slot.stem(position) + this.#attempt.extension;
  }

  /** Files that have this slot's names but no manifest, as in a folder that was copied without its bookkeeping. */
  async #inherit(): Promise<Contents> {
    const { store, folder, format, slot } = this.#target;
    const first = this.#files[0];
    if (this.#attempt.mode === 'create' || (first && !(await this.#head(this.#name(first, 0)))))
      return { files: [] };
    const files = (await retried(() => listObjects(store, folder), this.#target))
      .map(({ key, size }) => ({ name: relativeKey(folder, key), size }))
      .filter(({ name }) => /^([^/]+=[^/]*\/)*[^/]+$/.test(name) && hasExtensionOf(format, name))
      .filter(({ name }) => slot.positionOf(name) !== undefined);
    const held = await heldByOthers(
      this.#target,
      files.map(({ name }) => name),
    );
    return { files: files.filter(({ name }) => !held.has(name)) };
  }

  async #merge(schema: Schema | undefined): Promise<void> {
    const { encoder } = this.#attempt;
    const merge = async (file: StagedFile): Promise<StagedFile> => ({
      ...file,
      pieces: [await encoder.merge(file.pieces, schema)],
    });
    this.#files = await pMap(this.#files, merge, REWRITES);
  }

  async #draft(output: Output, before: Contents): Promise<Contents & Pick<Manifest, 'pending'>> {
    const { id, mode, encoder } = this.#attempt;
    const { folder, format, slot } = this.#target;
    const kept: Contents = mode === 'append' && before.files.length > 0 ? before : { files: [] };
    const where = (): string =>
      `These rows do not fit those already in ${this.#locate('')}; declare a \`schema\``;
    const extend = (old: string | undefined, added: Schema | undefined): Schema | undefined => {
      const known = old === undefined ? undefined : parseSchema(old);
      return added ? widen(known, added, where) : known;
    };
    const partitionSchema = extend(kept.partitionSchema, output.partitionSchema);
    let schema = extend(kept.schema, output.schema);
    if (schema && format.describe && this.#files.length > 0)
      schema = await agreeOnSchema(this.#target, schema);
    await this.#merge(schema);

    const staged = new Map<string, ObjectInfo>();
    const keptSchema = extend(kept.schema, undefined);
    const keep = async (file: ManifestFile): Promise<ManifestFile> => {
      const info = keptSchema && schema && !sameColumns(keptSchema, schema) && (await this.#head(file.name));
      if (!info) return file;
      const merged = (await encoder.merge([{ info, schema: keptSchema }], schema)).info;
      if (merged !== info) staged.set(file.name, merged);
      return { ...file, size: merged.size };
    };
    const files = await pMap(kept.files, keep, REWRITES);
    const next = files.reduce((most, { name }) => Math.max(most, slot.positionOf(name)! + 1), 0);
    this.#files.forEach((file, i) => {
      const [name, { info }] = [this.#name(file, next + i), file.pieces[0]!];
      staged.set(name, info);
      files.push({ name, size: info.size, rowCount: file.rowCount, attempt: id });
    });

    const [oldNames, newNames] = [before.files, files].map((list) => new Set(list.map(({ name }) => name)));
    await Promise.all([
      this.#checkFree([...newNames!].filter((name) => !oldNames!.has(name))),
      this.#checkStaged([...staged.values()]),
    ]);
    return {
      files,
      schema: schema && serializeSchema(schema),
      partitionSchema: partitionSchema && serializeSchema(partitionSchema),
      pending: {
        staged: Object.fromEntries([...staged].map(([name, { key }]) => [name, relativeKey(folder, key)])),
        obsolete: [...oldNames!].filter((name) => !newNames!.has(name)),
      },
    };
  }

  async #checkFree(names: readonly string[]): Promise<void> {
    const found = await pMap(names, (name) => this.#head(name), REQUESTS);
    const held = await heldByOthers(this.#target, names);
    const name = names.find((it, i) => held.has(it) || found[i]);
    if (name === undefined) return;
    const advice = held.has(name)
      ? `belongs to the writer of slot ${held.get(name)}. Number all writers of a folder by chunkStart, or all by chunkPart.`
      : "already exists. Set mode to 'overwrite' or 'append', or write to another folder.";
    throw new QuarrykitError('SLOT_CONFLICT', `${this.#locate(name)} ${advice}`);
  }

  async #checkStaged(staged: readonly ObjectInfo[]): Promise<void> {
    const { store } = this.#target;
    const check = async ({ key, size }: ObjectInfo): Promise<void> => {
      if ((await retried(() => store.head(key), this.#target))?.size === size) return;
      const message = `${store.locate(key)} was removed or changed before it could be published. Write the rows again.`;
      throw new QuarrykitError('STAGED_FILE_LOST', message, { retryable: true });
    };
    await pMap(staged, check, REQUESTS);
  }

  /** Claims the slot and promotes the files. False if that has to be tried again. */
  async #commit(manifest: Manifest, previous: Stored<Manifest> | undefined): Promise<boolean> {
    this.mayBeClaimed = true;
    const claim = await this.#claim(manifest, previous);
    if (!claim) return (this.mayBeClaimed = false);
    if (claim.value.attempt !== manifest.attempt || !claim.value.pending) return true;
    try {
      if (await isUncontested(this.#target, manifest)) {
        await promote(this.#target, claim);
        return true;
      }
      const { store } = this.#target;
      if (previous) await putJson(store, slotKey(this.#target), previous.value, { ifMatch: claim.etag });
      else await store.delete([slotKey(this.#target)]);
      return (this.mayBeClaimed = false);
    } catch (cause) {
      const message = `The rows for ${this.#locate('')} are stored and Quarrykit can read them, but their files do not have their final names yet: ${messageOf(cause)} The next writer of this slot will finish that.`;
      // Appending again would double the rows.
      throw new QuarrykitError('PUBLISH_INCOMPLETE', message, {
        cause,
        retryable: this.#attempt.mode !== 'append',
      });
    }
  }

  async #claim(
    manifest: Manifest,
    previous: Stored<Manifest> | undefined,
  ): Promise<Stored<Manifest> | undefined> {
    const { store } = this.#target;
    const condition = previous ? { ifMatch: previous.etag } : { ifAbsent: true };
    try {
      const { etag } = await retried(
        () => putJson(store, slotKey(this.#target), manifest, condition),
        this.#target,
      );
      return { value: manifest, etag };
    } catch (error) {
      // The put may have taken effect though its answer was lost.
      const current = await readManifest(this.#target);
      const marks = current ? [current.value, ...current.value.files] : [];
      if (marks.some(({ attempt }) => attempt === manifest.attempt)) return current;
      if (hasCode(error, 'PRECONDITION_FAILED')) return undefined;
      throw error;
    }
  }
}
