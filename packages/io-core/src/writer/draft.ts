import { listObjects, type ObjectInfo, QuarrykitError } from '@quarrykit/objectstore';
import type { Schema } from 'apache-arrow';
import pMap from 'p-map';
import type { Manifest, ManifestFile } from '../folder/manifest.js';
import { heldByOthers } from '../folder/promotion.js';
import { agreeOnSchema } from '../folder/shared-schema.js';
import { hasExtensionOf, relativeKey } from '../folder/slot.js';
import { headFile, locateFile, type Target } from '../folder/target.js';
import { REQUESTS, retried } from '../job.js';
import { parseSchema, sameColumns, serializeSchema, widen } from '../schemas.js';
import type { Output } from './chunker.js';
import type { Encoder, StagedFile } from './encoder.js';
import type { WriteMode } from './options.js';

const REWRITES = { concurrency: 2 };

/** One try at writing a slot. */
export interface Attempt {
  readonly target: Target;
  readonly id: string;
  readonly mode: WriteMode;
  readonly extension: string;
  readonly encoder: Encoder;
  readonly signal: AbortSignal;
}

type Contents = Pick<Manifest, 'files' | 'schema' | 'partitionSchema'>;

/** Works out what a slot will hold after an attempt, and gets the staged files ready for it. */
export class Draft {
  readonly #attempt: Attempt;
  readonly #target: Target;
  readonly #output: Output;
  #files: readonly StagedFile[];

  constructor(attempt: Attempt, output: Output) {
    this.#attempt = attempt;
    this.#target = attempt.target;
    this.#output = output;
    this.#files = output.files;
  }

  /** The attempt's files, each in one piece of this schema, by the names that they take from `position` on. */
  async named(
    schema: Schema | undefined,
    position = 0,
  ): Promise<{ name: string; rowCount: number; info: ObjectInfo }[]> {
    const merge = async (file: StagedFile): Promise<StagedFile> => ({
      ...file,
      pieces: [await this.#attempt.encoder.merge(file.pieces, schema)],
    });
    this.#files = await pMap(this.#files, merge, REWRITES);
    return this.#files.map((file, i) => ({
      name: this.#name(file, position + i),
      rowCount: file.rowCount,
      info: file.pieces[0]!.info,
    }));
  }

  async after(previous: Manifest | undefined): Promise<Contents & Pick<Manifest, 'isFirst' | 'pending'>> {
    const { folder, format, slot } = this.#target;
    const before: Contents = previous ?? { files: await this.#unclaimedFiles() };
    const kept: Contents =
      this.#attempt.mode === 'append' && before.files.length > 0 ? before : { files: [] };
    const partitionSchema = this.#extend(kept.partitionSchema, this.#output.partitionSchema);
    let schema = this.#extend(kept.schema, this.#output.schema);
    if (schema && format.describe && kept.files.length + this.#files.length > 0)
      schema = await agreeOnSchema(this.#target, schema);

    const position = kept.files.reduce((most, { name }) => Math.max(most, slot.positionOf(name)! + 1), 0);
    const added = await this.named(schema, position);
    const staged = await this.#rewrite(kept, schema);
    const files: ManifestFile[] = kept.files.map((file) => ({
      ...file,
      size: staged.get(file.name)?.size ?? file.size,
    }));
    for (const { name, rowCount, info } of added) {
      staged.set(name, info);
      files.push({ name, size: info.size, rowCount, attempt: this.#attempt.id });
    }

    const oldNames = new Set(before.files.map(({ name }) => name));
    const newNames = new Set(files.map(({ name }) => name));
    await this.#checkFree([...newNames].filter((name) => !oldNames.has(name)));
    await pMap(staged.values(), (info) => this.#checkStaged(info), REQUESTS);
    return {
      files,
      schema: schema && serializeSchema(schema),
      partitionSchema: partitionSchema && serializeSchema(partitionSchema),
      isFirst: !previous && oldNames.size === 0,
      pending: {
        staged: Object.fromEntries([...staged].map(([name, { key }]) => [name, relativeKey(folder, key)])),
        obsolete: [...oldNames].filter((name) => !newNames.has(name)),
      },
    };
  }

  #name({ partition }: StagedFile, position: number): string {
    return partition + this.#target.slot.stem(position) + this.#attempt.extension;
  }

  #extend(kept: string | undefined, added: Schema | undefined): Schema | undefined {
    const known = kept === undefined ? undefined : parseSchema(kept);
    return added ? widen(known, added, () => `Cannot append to ${locateFile(this.#target)}`) : known;
  }

  /** Stages the files that an append keeps anew, if it widened their schema. */
  async #rewrite(kept: Contents, schema: Schema | undefined): Promise<Map<string, ObjectInfo>> {
    const old = kept.schema === undefined ? undefined : parseSchema(kept.schema);
    if (!old || !schema || sameColumns(old, schema)) return new Map();
    const rewrite = async ({ name }: ManifestFile): Promise<[string, ObjectInfo]> => {
      const info = await headFile(this.#target, name);
      if (info) return [name, (await this.#attempt.encoder.merge([{ info, schema: old }], schema)).info];
      const message = `${locateFile(this.#target, name)} is missing from the write to append to. Restore it, or overwrite.`;
      throw new QuarrykitError('FILE_MISSING', message);
    };
    return new Map(await pMap(kept.files, rewrite, REWRITES));
  }

  /** Files that have this slot's names but no manifest, as in a folder that was copied without its bookkeeping. */
  async #unclaimedFiles(): Promise<ManifestFile[]> {
    const { store, folder, format, slot } = this.#target;
    const [first] = this.#files;
    if (this.#attempt.mode === 'create') return [];
    if (first?.partition === '' && !(await headFile(this.#target, this.#name(first, 0)))) return [];
    const files = (await retried(() => listObjects(store, folder), this.#target))
      .map(({ key, size }) => ({ name: relativeKey(folder, key), size }))
      .filter(({ name }) => /^([^/]+=[^/]*\/)*[^/]+$/.test(name) && hasExtensionOf(format, name))
      .filter(({ name }) => slot.positionOf(name) !== undefined);
    const names = files.map(({ name }) => name);
    const held = await heldByOthers(this.#target, names);
    return files.filter(({ name }) => !held.has(name));
  }

  async #checkFree(names: readonly string[]): Promise<void> {
    const found = await pMap(names, (name) => headFile(this.#target, name), REQUESTS);
    const held = await heldByOthers(this.#target, names);
    const name = names.find((it, i) => held.has(it) || found[i]);
    if (name === undefined) return;
    const advice = held.has(name)
      ? `belongs to the writer of slot ${held.get(name)}. Number all writers of a folder by chunkStart, or all by chunkPart.`
      : "already exists. Set mode to 'overwrite' or 'append', or write to another folder.";
    throw new QuarrykitError('SLOT_CONFLICT', `${locateFile(this.#target, name)} ${advice}`);
  }

  async #checkStaged({ key, size }: ObjectInfo): Promise<void> {
    const { store, folder } = this.#target;
    if ((await headFile(this.#target, relativeKey(folder, key)))?.size === size) return;
    const message = `${store.locate(key)} was removed or changed before it could be published. Write the rows again.`;
    throw new QuarrykitError('STAGED_FILE_LOST', message, { retryable: true });
  }
}
