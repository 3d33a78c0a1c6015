import { StringDecoder } from 'node:string_decoder';
import { joinKey, listObjects, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import type { Entity } from '../entities/entity.js';
import { resolveRun, type Manifest, type RunLocation } from '../run/manifest.js';
import { checkCount } from '../run/read-entities.js';
import { comparableAttributes } from './comparable.js';

/** An entity that is not the same in both runs, with its comparable attributes in each as JSON. */
export interface Entry {
  readonly typeName: string;
  /** The second run's, even for what only the first has. */
  readonly qualifiedName: string;
  before?: string;
  after?: string;
}

export interface ComparedRun {
  readonly run: RunLocation;
  readonly manifest: Manifest;
  /** Gives the second run's spelling of a qualified name. */
  readonly rename: (qualifiedName: string) => string;
}

interface Parsed extends Pick<Entry, 'typeName' | 'qualifiedName'> {
  readonly key: string;
  readonly text: string;
}

/** A place in the lines of one of a run's outputs. They come without the run's stamps. */
class Cursor {
  #lines: readonly string[] = [];
  #at = 0;
  #parsed: Parsed | undefined;
  #file = '';
  readonly #source: ComparedRun;
  readonly #blocks: AsyncGenerator<string[], void>;

  constructor(source: ComparedRun, output: string, signal: AbortSignal | undefined) {
    this.#source = source;
    this.#blocks = this.#read(output, signal);
  }

  /** Undefined when it is time to `fill`, and after that only at the end. */
  get line(): string | undefined {
    return this.#lines[this.#at];
  }

  get parsed(): Parsed {
    return (this.#parsed ??= this.#parse());
  }

  advance(): void {
    this.#at++;
    this.#parsed = undefined;
  }

  async fill(): Promise<void> {
    this.#lines = (await this.#blocks.next()).value ?? [];
    this.#at = 0;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#blocks.return();
  }

  #parse(): Parsed {
    try {
      const entity = JSON.parse(this.line!) as Entity;
      const { typeName, attributes } = entity;
      const qualifiedName = this.#source.rename(attributes.qualifiedName);
      return {
        typeName,
        qualifiedName,
        key: `${typeName} ${qualifiedName}`,
        text: JSON.stringify(comparableAttributes(entity)),
      };
    } catch (cause) {
      const problem = `${this.#file} has a line that is not an entity (${messageOf(cause)})`;
      throw new QuarrykitError('INVALID_JSON', `${problem}; copy the run again or extract anew.`, { cause });
    }
  }

  async *#read(output: string, signal: AbortSignal | undefined): AsyncGenerator<string[], void> {
    const { workflowId, runId, startedAt, outputs } = this.#source.manifest;
    const { store, key } = resolveRun(this.#source.run);
    const folder = joinKey(key, 'transformed', output);
    const stamp = {
      lastSyncWorkflowName: workflowId,
      lastSyncRun: runId,
      lastSyncRunAt: Date.parse(startedAt),
    };
    const stamps = `,${JSON.stringify(stamp).slice(1, -1)}`;
    let count = 0;
    for (const file of await listObjects(store, folder, { signal })) {
      if (!/^\/chunk-\d+-part\d+\.json$/.test(file.key.slice(folder.length))) continue;
      this.#file = store.locate(file.key);
      const decoder = new StringDecoder();
      let rest = '';
      for await (const block of store.get(file.key, { signal })) {
        const lines = (rest + decoder.write(block)).replaceAll(stamps, '').split('\n');
        rest = lines.pop()!;
        count += lines.length;
        if (lines.length > 0) yield lines;
      }
    }
    checkCount(store.locate(folder), count, outputs[output] ?? 0);
  }
}

const mostShared = 50_000;

/**
 * Reads one output of two runs in step. Lines that are the same are passed over unparsed, which is nearly all of them
 * from one night to the next. Any other entity waits until its counterpart comes, so the order never alters the result.
 */
export async function unmatched(
  first: ComparedRun,
  second: ComparedRun,
  output: string,
  signal: AbortSignal | undefined,
): Promise<Iterable<Entry>> {
  await using before = new Cursor(first, output, signal);
  await using after = new Cursor(second, output, signal);
  const waiting = new Map<string, Entry>();
  // Most columns are described as thousands of others are, so those that wait share one text.
  const shared = new Map<string, string>();
  const share = (text: string): string => {
    if (shared.size === mostShared) shared.clear();
    return shared.get(text) ?? shared.set(text, text).get(text)!;
  };

  function take(cursor: Cursor): void {
    const { key, typeName, qualifiedName, text } = cursor.parsed;
    const [side, other] = cursor === before ? (['before', 'after'] as const) : (['after', 'before'] as const);
    const entry = waiting.get(key);
    if (!entry) waiting.set(key, { typeName, qualifiedName, [side]: share(text) });
    else if (entry[other] === text) waiting.delete(key);
    else entry[side] = share(text);
    cursor.advance();
  }

  for (let live = [before, after]; live.length > 0;) {
    const empty = live.find(({ line }) => line === undefined);
    if (empty) {
      await empty.fill();
      if (empty.line === undefined) live = live.filter((cursor) => cursor !== empty);
    } else if (live.length === 1) {
      take(live[0]!);
    } else if (
      before.line === after.line ||
      (before.parsed.key === after.parsed.key && before.parsed.text === after.parsed.text)
    ) {
      before.advance();
      after.advance();
    } else {
      // The one whose entity is awaited has fallen behind, and catches up alone.
      const behind = live.find(({ parsed }) => waiting.has(parsed.key));
      for (const cursor of behind ? [behind] : live) take(cursor);
    }
  }
  return waiting.values();
}
