import type { ObjectStore } from '@quarrykit/objectstore';
import { storeSource } from '../byte-source.js';
import type { ByteSource } from '../format.js';
import type { DataFile } from './snapshot.js';

/** Gives a reader the bytes of its files. */
export class Sources {
  readonly #store: ObjectStore;
  readonly #signal: AbortSignal;

  constructor(store: ObjectStore, { signal }: { readonly signal: AbortSignal }) {
    this.#store = store;
    this.#signal = signal;
  }

  open({ info }: DataFile): Promise<ByteSource> {
    return Promise.resolve(storeSource(this.#store, info, { signal: this.#signal }));
  }
}
