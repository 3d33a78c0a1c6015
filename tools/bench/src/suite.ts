export interface SuiteContext {
  /** An empty folder, deleted afterwards. */
  readonly scratch: string;
  /** How many times each contender runs. The median counts. */
  readonly rounds: number;
  /** The path of a Python peer or data generator, such as `make_catalog.py`. */
  readonly peer: (name: string) => string;
  /** A database that already holds the suite's catalog, which saves loading it. */
  readonly source: string | undefined;
}

/** Prints its own tables, and throws when the contenders' outputs disagree. */
export type Suite = (context: SuiteContext) => Promise<void>;
