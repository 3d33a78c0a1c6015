import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, joinKey, messageOf, putJson, QuarrykitError } from '@quarrykit/objectstore';
import { type Manifest, MANIFEST_VERSION, type Stored } from '../folder/manifest.js';
import { isUncontested, promote, settle, sweep } from '../folder/promotion.js';
import { locateFile, readManifest, slotKey, type Target } from '../folder/target.js';
import { retried } from '../job.js';
import { parseSchema } from '../schemas.js';
import type { Output } from './chunker.js';
import { type Attempt, Draft } from './draft.js';

/** Each lost claim is another writer's success, so this many can append to one slot at once. */
const MAX_CLAIMS = 200;

function slotFinished(target: Target): QuarrykitError {
  return new QuarrykitError(
    'SLOT_FINISHED',
    `${locateFile(target)} already has a finished write from ${target.slot.stem(0)} on. ` +
      "Set mode to 'overwrite' or 'append', or give this writer its own chunkStart or chunkPart.",
  );
}

/** Takes an attempt's staged files through the claim of its slot to their final names. */
export class Publication {
  /** True while the store may hold a manifest that needs the staged files, which must then stay. */
  mayBeClaimed = false;
  readonly #attempt: Attempt;
  readonly #target: Target;
  /** The attempt whose claim was there, not yet promoted, when this one began. */
  #interrupted?: string;

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
    this.#target = attempt.target;
  }

  /** Spares the caller from producing everything only to be refused at the end. */
  async checkSlot(): Promise<void> {
    if (this.#attempt.mode !== 'create') return;
    const manifest = (await readManifest(this.#target))?.value;
    if (manifest && !manifest.pending) throw slotFinished(this.#target);
    this.#interrupted = manifest?.attempt;
  }

  /** Gives the manifest as it was claimed. Fails with `SLOT_FINISHED` if another attempt got there first. */
  async publish(output: Output, record: Pick<Manifest, 'statistics' | 'result'>): Promise<Manifest> {
    const { id, mode, signal } = this.#attempt;
    const draft = new Draft(this.#attempt, output);
    for (let round = 1; round <= MAX_CLAIMS; round++) {
      const previous = await settle(this.#target);
      if (previous && mode === 'create') {
        if (await this.#repeats(previous.value, draft)) return previous.value;
        throw slotFinished(this.#target);
      }
      if (previous) await sweep(this.#target, previous.value);

      let manifest: Manifest;
      try {
        manifest = {
          version: MANIFEST_VERSION,
          attempt: id,
          ...record,
          ...(await draft.after(previous?.value)),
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
    const message = `Other writers kept changing ${locateFile(this.#target)}. Try again, or give each its own chunkStart.`;
    throw new QuarrykitError('SLOT_CONFLICT', message, { retryable: true });
  }

  /** Whether this is the retry of a write that was cut off after its claim, with the very same bytes. */
  async #repeats(winner: Manifest, draft: Draft): Promise<boolean> {
    if (winner.attempt !== this.#interrupted) return false;
    const { store, folder } = this.#target;
    const digest = async (files: readonly { name: string; key: string }[]): Promise<string> => {
      const hash = createHash('sha256');
      for (const { name, key } of files) {
        hash.update(name);
        for await (const bytes of store.get(key)) hash.update(bytes);
      }
      return hash.digest('hex');
    };
    // Rows that cannot take the winner's schema are not its rows.
    const ours = await draft
      .named(winner.schema ? parseSchema(winner.schema) : undefined)
      .catch(() => undefined);
    if (ours?.length !== winner.files.length) return false;
    const digests = await Promise.all([
      digest(ours.map(({ name, info }) => ({ name, key: info.key }))),
      digest(winner.files.map(({ name }) => ({ name, key: joinKey(folder, name) }))),
    ]).catch((error: unknown) => {
      // The winner was alive after all, and has swept this attempt's files away.
      if (!hasCode(error, 'NOT_FOUND')) throw error;
    });
    return !!digests && digests[0] === digests[1];
  }

  /** Claims the slot and promotes the files. False if that has to be tried again. */
  async #commit(manifest: Manifest, previous: Stored<Manifest> | undefined): Promise<boolean> {
    this.mayBeClaimed = true;
    try {
      const claim = await this.#claim(manifest, previous);
      if (!claim) return (this.mayBeClaimed = false);
      if (claim.value.attempt !== manifest.attempt || !claim.value.pending) return true;

      if (await isUncontested(this.#target, manifest)) {
        await promote(this.#target, claim);
        return true;
      }
      await this.#withdraw(claim, previous?.value);
      return (this.mayBeClaimed = false);
    } catch (cause) {
      const message = `Publishing to ${locateFile(this.#target)} was cut off. If the slot was claimed, its next writer will finish publishing these rows. ${messageOf(cause)}`;
      // Appending again could double the rows.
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
    const [{ store }, key] = [this.#target, slotKey(this.#target)];
    const condition = previous ? { ifMatch: previous.etag } : { ifAbsent: true };
    try {
      const { etag } = await retried(() => putJson(store, key, manifest, condition), this.#target);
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

  async #withdraw(claim: Stored<Manifest>, previous: Manifest | undefined): Promise<void> {
    const [{ store }, key] = [this.#target, slotKey(this.#target)];
    if (previous) await putJson(store, key, { ...previous, isFirst: false }, { ifMatch: claim.etag });
    else await store.delete([key]);
  }
}
