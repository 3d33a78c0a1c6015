import { stat } from 'node:fs/promises';
import { hasCode, QuarrykitError, type ObjectStore } from '@quarrykit/objectstore';

/** What file systems and MinIO allow for one file or folder. */
const MAX_NAME_BYTES = 255;

/** Refuses a key that could not be published when it is written to, since by then other outputs would be out. */
export class OutputKeys {
  readonly #store: ObjectStore;
  readonly #files = new Set<string>();
  readonly #folders = new Set<string>();

  constructor(store: ObjectStore) {
    this.#store = store;
  }

  async reserve(key: string): Promise<void> {
    const refusal = (problem: string): QuarrykitError =>
      new QuarrykitError('INVALID_PATH', `${key} cannot be written: ${problem}. Choose another name.`);
    const names = key.split('/');
    if (names.some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES))
      throw refusal(`a name in it is over ${MAX_NAME_BYTES} bytes`);
    const folders = names.slice(1).map((_, depth) => names.slice(0, depth + 1).join('/'));
    const clashes = await this.#clashesInStore(key);
    if (clashes || this.#folders.has(key) || folders.some((folder) => this.#files.has(folder)))
      throw refusal('one name would be both a file and a folder');
    this.#files.add(key);
    for (const folder of folders) this.#folders.add(folder);
  }

  /** Fails if the store cannot take such a key at all. */
  async #clashesInStore(key: string): Promise<boolean> {
    await this.#store.head(key);
    const path = this.#store.localPath?.(key);
    if (path === undefined) return false;
    return stat(path).then(
      (found) => found.isDirectory(),
      (error: unknown) => hasCode(error, 'ENOTDIR'),
    );
  }
}
