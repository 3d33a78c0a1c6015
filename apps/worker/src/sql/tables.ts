import { existsSync } from 'node:fs';
import type { SqlTable } from '@quarrykit/dataframe-duckdb';
import { FileReader } from '@quarrykit/io-core';
import { listObjects, QuarrykitError, resolveLocation } from '@quarrykit/objectstore';
import { inputFormat, type InputOptions } from '../formats.js';

export interface TableOptions extends InputOptions {
  readonly run?: string;
  readonly table?: Readonly<Record<string, string>>;
}

/** The folder above a pattern's first `*`, and the files in it that match. */
async function matching(
  pattern: string,
  signal: AbortSignal,
): Promise<{ path: string; fileNames: string[] }> {
  const cut = pattern.lastIndexOf('/', pattern.indexOf('*')) + 1;
  const path = pattern.slice(0, cut) || '.';
  const wildcards: Record<string, string> = { '**/': '(.*/)?', '**': '.*', '*': '[^/]*' };
  const source = pattern.slice(cut).replace(/\*\*\/?|\W/g, (it) => wildcards[it] ?? `\\${it}`);
  const matcher = new RegExp(`^${source}$`);
  const { store, key } = resolveLocation(path);
  const names = (await listObjects(store, key, { signal })).map((it) =>
    it.key.slice(key ? key.length + 1 : 0),
  );
  const fileNames = names.filter((name) => matcher.test(name) && !/(^|\/)[_.]/.test(name)).sort();
  if (fileNames.length > 0) return { path, fileNames };
  throw new QuarrykitError('NOT_FOUND', `No file matches ${pattern}. Check the path.`);
}

/** Finds what a query's table names stand for. Files go through our own readers, and so through our stores. */
export class SqlTables implements AsyncDisposable {
  readonly #readers: FileReader[] = [];

  constructor(
    private readonly options: TableOptions,
    private readonly signal: AbortSignal,
  ) {}

  /** A name that stands for nothing is left for DuckDB, which may know it, or else reports it. */
  async open(names: readonly string[]): Promise<Record<string, SqlTable>> {
    const { run, table = {} } = this.options;
    const named = new Map(Object.entries(table).map(([name, path]) => [name.toLowerCase(), path]));
    const ofRun = run === undefined ? undefined : await (await import('./run-tables.js')).runTables(run);
    const tables = new Map<string, SqlTable>();
    for (const name of names) {
      const key = name.toLowerCase();
      const path = named.get(key);
      if (path !== undefined) tables.set(key, await this.#read(path));
      else if (ofRun?.has(key)) tables.set(key, ofRun.get(key)!);
      else if (/[./\\]/.test(name) || existsSync(name)) tables.set(name, await this.#read(name));
    }
    return Object.fromEntries(tables);
  }

  async #read(given: string): Promise<FileReader> {
    const { signal, options } = this;
    const files = given.includes('*') && !existsSync(given) ? await matching(given, signal) : undefined;
    const format = await inputFormat(files?.fileNames[0] ?? given, options, signal);
    const reader = new FileReader(format, { path: given, ...files, signal });
    this.#readers.push(reader);
    return reader;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.#readers.map((reader) => reader.close()));
  }
}
