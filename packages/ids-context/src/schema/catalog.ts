import { QuarrykitError, type ObjectStore } from '@quarrykit/objectstore';
import { IdsSchema } from './ids-schema.js';
import { IdsReference, type IdsLike } from './reference.js';

/** Finds schemas at `ids/<namespace>/<slug>/<version>/schema.json` in the first store that has them, and keeps them. */
export class SchemaCatalog {
  readonly #stores: readonly ObjectStore[];
  readonly #found = new Map<string, Promise<IdsSchema>>();

  constructor(stores: readonly ObjectStore[]) {
    this.#stores = stores;
  }

  /** With `orgSlug`, another organisation's schema is refused, and a bare `client` or `private` means its own. */
  async get(name: IdsLike, orgSlug?: string): Promise<IdsSchema> {
    const written = new IdsReference(name);
    const ids = orgSlug === undefined ? written : written.qualifiedFor(orgSlug);
    if (orgSlug !== undefined && (ids.owner ?? orgSlug) !== orgSlug) {
      throw new QuarrykitError(
        'IDS_FORBIDDEN',
        `${ids.toString()} is for the organisation "${ids.owner!}" alone, and this task runs as "${orgSlug}". Set orgSlug, or --org.`,
      );
    }
    const keys = [...new Set([ids, written].map((each) => `ids/${each.toTuple().join('/')}/schema.json`))];
    const id = keys.join();
    if (!this.#found.has(id)) {
      const loading = this.#load(ids.toString(), keys);
      this.#found.set(id, loading);
      loading.catch(() => this.#found.delete(id));
    }
    return this.#found.get(id)!;
  }

  async #load(name: string, keys: readonly string[]): Promise<IdsSchema> {
    const places = this.#stores.flatMap((store) => keys.map((key) => ({ store, key })));
    for (const place of places) if (await place.store.head(place.key)) return IdsSchema.read(place, name);
    const tried = places.map(({ store, key }) => store.locate(key)).join(' or ');
    throw new QuarrykitError('IDS_NOT_FOUND', `There is no schema for ${name}. Put it at ${tried}.`);
  }
}
