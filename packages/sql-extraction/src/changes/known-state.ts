import { Readable } from 'node:stream';
import { getBytes, hasCode, joinKey, QuarrykitError } from '@quarrykit/objectstore';
import pRetry from 'p-retry';
import { defaultApp } from '../run/stored-args.js';
import type { StepContext } from '../steps/context.js';
import { byKey, type Family } from './families.js';
import { parseLines, toLines } from './family-lines.js';
import { applyPatch, type Patch } from './patch.js';

/** The first line of the stored state. Each later one is a family, or a piece of one. */
interface Header {
  readonly formatVersion: 1;
  /** When a run last changed it, in milliseconds since 1970. */
  readonly advancedAt: number;
}

/** Every entity that a connection's runs have reported, and not since reported removed. It needs no run's folder. */
export interface KnownState {
  readonly advancedAt: number;
  readonly families: Map<string, Family>;
  readonly etag: string;
}

function knownStateKey({ app = defaultApp }: Pick<StepContext, 'app'>, connection: string): string {
  return joinKey(
    'persistent-artifacts/apps',
    app,
    'connection',
    encodeURIComponent(connection),
    'known.jsonl',
  );
}

/** Starts over, at once, whenever another run replaces the state in the middle of `work`. */
function uncontended<T>({ signal }: StepContext, work: () => Promise<T>): Promise<T> {
  const shouldRetry = ({ error }: { error: Error }): boolean => hasCode(error, 'PRECONDITION_FAILED');
  return pRetry(work, { retries: 50, minTimeout: 20, maxTimeout: 500, randomize: true, signal, shouldRetry });
}

function parse(bytes: Buffer, location: string): Omit<KnownState, 'etag'> {
  const headerEnd = bytes.indexOf(0x0a) + 1;
  try {
    const [header] = parseLines<Partial<Header>>(bytes.subarray(0, headerEnd));
    if (header!.formatVersion === 1)
      return { advancedAt: header!.advancedAt!, families: byKey(parseLines(bytes.subarray(headerEnd))) };
  } catch (cause) {
    throw new QuarrykitError('INVALID_JSON', `${location} is damaged; delete it to start afresh.`, { cause });
  }
  throw new QuarrykitError(
    'UNKNOWN_FORMAT_VERSION',
    `${location} has a format that this release cannot read; upgrade Quarrykit, or delete it to start afresh.`,
  );
}

/** Undefined before a connection's first run. */
export function readKnownState(context: StepContext, connection: string): Promise<KnownState | undefined> {
  const { store, signal } = context;
  const key = knownStateKey(context, connection);
  return uncontended(context, async () => {
    const etag = (await store.head(key, { signal }))?.etag;
    if (etag === undefined) return undefined;
    return { ...parse(await getBytes(store, key, { ifMatch: etag, signal }), store.locate(key)), etag };
  });
}

function allAdded(blocks: readonly Buffer[]): Patch {
  return { added: blocks.flatMap((lines) => parseLines(lines)), changed: [], removed: [] };
}

/**
 * Applies a patch, or what a first run saw, given as lines. It is one compare-and-swap, so the state moves
 * whole or not at all, and runs at once each have their effect.
 */
export async function advanceKnownState(
  context: StepContext,
  connection: string,
  news: Patch | Buffer[],
): Promise<void> {
  const { store, signal } = context;
  const advanced = (known: KnownState | undefined): Buffer[] => {
    if (Array.isArray(news) && !known) return news;
    const families = known?.families ?? new Map<string, Family>();
    applyPatch(families, Array.isArray(news) ? allAdded(news) : news);
    return toLines(families.values());
  };
  await uncontended(context, async () => {
    const known = await readKnownState(context, connection);
    const header: Header = { formatVersion: 1, advancedAt: Date.now() };
    const body = Readable.from([Buffer.from(`${JSON.stringify(header)}\n`), ...advanced(known)]);
    const condition = known ? { ifMatch: known.etag } : { ifAbsent: true };
    await store.put(knownStateKey(context, connection), body, { ...condition, signal });
  });
}
