import type { Index, SearchBlock } from '../../report/format.js';

export interface Hit {
  /** The item, or the column's table. */
  readonly id: number;
  readonly column?: string;
  readonly description?: string;
}

export interface Results {
  readonly hits: readonly Hit[];
  readonly total: number;
}

const mostHits = 50;

/** Each word is one bit of a mask. */
export const wordsOf = (query: string): string[] =>
  query
    .toLowerCase()
    .split(/[\s.]+/)
    .filter(Boolean)
    .slice(0, 30);

const [exact, atStart, within, inComment] = [0, 1, 2, 3];

/** For each text, the words that it holds, and how well it would match as a name. */
function match(texts: readonly string[], query: string): { masks: Int32Array; ranks: Uint8Array } {
  const masks = new Int32Array(texts.length);
  const ranks = new Uint8Array(texts.length).fill(inComment);
  const whole = query.trim().toLowerCase();
  for (const [bit, word] of wordsOf(query).entries()) {
    for (let index = 0; index < texts.length; index++) {
      const text = texts[index]!;
      const at = text.indexOf(word);
      if (at < 0) continue;
      masks[index]! |= 1 << bit;
      const rank = text.length === word.length || text === whole ? exact : at === 0 ? atStart : within;
      ranks[index] = Math.min(ranks[index]!, rank);
    }
  }
  return { masks, ranks };
}

const lowered = (texts: readonly string[]): string[] => texts.map((text) => text.toLowerCase());

/** A plain scan. Each distinct text is tested once, and then a million columns are three look-ups each. */
export class SearchIndex {
  readonly #items: Index['items'];
  readonly #names: string[];
  readonly #descriptions: string[];
  readonly #blocks: { texts: string[]; lower: string[]; columns: Int32Array }[] = [];

  constructor(items: Index['items']) {
    this.#items = items;
    this.#names = lowered(items.map(({ name }) => name));
    this.#descriptions = lowered(items.map(({ description = '' }) => description));
  }

  add({ texts, columns }: SearchBlock): void {
    this.#blocks.push({ texts, lower: lowered(texts), columns: new Int32Array(columns) });
  }

  /** Every word must be in a thing's name, its comment or the names above it, and one of them in the first two. */
  search(query: string): Results {
    const all = 2 ** wordsOf(query).length - 1;
    // By rank, and within a rank, items before columns.
    const buckets = Array.from({ length: 8 }, (): Hit[] => []);
    let total = 0;

    const names = match(this.#names, query);
    const descriptions = match(this.#descriptions, query).masks;
    const inPath = (id: number | undefined): number =>
      id === undefined ? 0 : names.masks[id]! | inPath(this.#items[id]!.parent);
    const paths = names.masks.map((_, id) => inPath(id));
    for (const [id, { description }] of this.#items.entries()) {
      const own = names.masks[id]! | descriptions[id]!;
      if (own === 0 || (own | paths[id]!) !== all) continue;
      total++;
      buckets[2 * names.ranks[id]!]!.push({ id, description });
    }
    for (const bucket of buckets)
      bucket.sort((a, b) => this.#names[a.id]!.length - this.#names[b.id]!.length);

    for (const { texts, lower, columns } of this.#blocks) {
      const { masks, ranks } = match(lower, query);
      for (let at = 0; at < columns.length; at += 3) {
        const name = columns[at + 1]!;
        const own = masks[name]! | masks[columns[at + 2]!]!;
        if (own === 0 || (own | paths[columns[at]!]!) !== all) continue;
        total++;
        const bucket = buckets[2 * ranks[name]! + 1]!;
        if (bucket.length < mostHits)
          bucket.push({ id: columns[at]!, column: texts[name], description: texts[columns[at + 2]!] });
      }
    }
    return { hits: buckets.flatMap((bucket) => bucket.slice(0, mostHits)).slice(0, mostHits), total };
  }
}
