import { QuarrykitError } from '@quarrykit/objectstore';
import { IdsReference, type IdsLike } from './reference.js';

/** The schemas that a function may write, in the order of its `config.json`. */
export class AllowedIds implements Iterable<IdsReference> {
  readonly #references: readonly IdsReference[];
  readonly #orgSlug: string;

  constructor(entries: readonly IdsLike[], orgSlug: string) {
    this.#orgSlug = orgSlug;
    const references = entries.map((entry) => new IdsReference(entry));
    this.#references = [...new Map(references.map((ids) => [this.#keyOf(ids), ids])).values()];
  }

  [Symbol.iterator](): Iterator<IdsReference> {
    return this.#references.values();
  }

  isSingle(): boolean {
    return this.#references.length === 1;
  }

  getFirst(): IdsReference {
    const [first] = this.#references;
    if (first) return first;
    throw new QuarrykitError('NO_ALLOWED_IDS', 'This function may write no IDS. List one in its allowedIds.');
  }

  has(ids: IdsLike): boolean {
    const key = this.#keyOf(new IdsReference(ids));
    return this.#references.some((allowed) => this.#keyOf(allowed) === key);
  }

  #keyOf(ids: IdsReference): string {
    return ids.qualifiedFor(this.#orgSlug).toString();
  }
}

/** The schema that a call means: the one it names, if that is allowed, or else the only one that is. */
export function chooseIds(allowed: AllowedIds | undefined, named: IdsLike | undefined): IdsReference {
  const choices = allowed && ([...allowed].join(', ') || 'none');
  if (named === undefined) {
    if (allowed?.isSingle() || choices === 'none') return allowed!.getFirst();
    throw new QuarrykitError(
      'IDS_NOT_NAMED',
      `Name the IDS in this call, since the function's allowedIds is not exactly one (${choices ?? 'it has no such list'}).`,
    );
  }
  const ids = new IdsReference(named);
  if (!allowed || allowed.has(ids)) return ids;
  throw new QuarrykitError(
    'IDS_NOT_ALLOWED',
    `${ids.toString()} is not among the function's allowedIds (${choices!}). Add it in config.json.`,
  );
}
