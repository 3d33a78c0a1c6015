import type { Table } from 'apache-arrow';
import { isRecord } from '../arrow/objects.js';
import { type DataFrame, isDataFrame } from './data-frame.js';
import type { DataFrameTransformerEngine } from './engine.js';
import { type DataFrameLiteral, isDataFrameLiteral } from './literal.js';

/** What a task may return as a table: a frame, an Arrow table, or the shapes of DuckDB's and Polars's frames. */
type AnyTable = DataFrame | Table | AsyncIterable<unknown> | { lazy(): unknown } | { collectSync(): unknown };

/** Those shapes, so that a frame whose backend is not registered is an error, and never part of a payload. */
const hasTableShape = (value: object): boolean =>
  [Symbol.asyncIterator, 'lazy', 'collectSync'].some(
    (name) => typeof Reflect.get(value, name) === 'function',
  );

/** A value as a workflow sees it: each of the `Frames` in it is a literal. */
export type WithLiterals<T, Frames = AnyTable> = T extends Frames
  ? DataFrameLiteral
  : T extends Date | Uint8Array
    ? T
    : T extends object
      ? { [Key in keyof T]: WithLiterals<T[Key], Frames> }
      : T;

type Task = (...args: never[]) => unknown;

/** Tasks as a workflow calls them. */
export type DataFrameTasks<Tasks extends Record<string, Task>> = {
  [Name in keyof Tasks]: (
    ...args: Extract<WithLiterals<Parameters<Tasks[Name]>, DataFrame>, unknown[]>
  ) => Promise<WithLiterals<Awaited<ReturnType<Tasks[Name]>>>>;
};

export interface TaskOptions {
  /** Gives the running task's signal, which stops the storing of its result. */
  readonly signal?: () => AbortSignal;
  /** Translates what a task throws, as into the orchestrator's own failure that is not retried. */
  readonly mapError?: (error: unknown) => unknown;
}

/** Replaces the frames in arrays and objects, at any depth. What holds none stays as it is. */
async function replaceFrames(
  value: unknown,
  isFrame: (value: object) => boolean,
  replace: (frame: object) => unknown,
  seen = new Map<object, unknown>(),
): Promise<unknown> {
  if (typeof value !== 'object' || value === null) return value;
  if (seen.has(value)) return seen.get(value);
  seen.set(value, value);
  if (isFrame(value)) seen.set(value, await replace(value));
  else if (Array.isArray(value) || isRecord(value)) {
    const changes: [string, unknown][] = [];
    for (const [key, item] of Object.entries(value)) {
      const replaced = await replaceFrames(item, isFrame, replace, seen);
      if (!Object.is(replaced, item)) changes.push([key, replaced]);
    }
    if (changes.length === 0) return value;
    const changed = Object.fromEntries(changes);
    seen.set(value, Array.isArray(value) ? Object.assign(value.slice(), changed) : { ...value, ...changed });
  }
  return seen.get(value);
}

/**
 * Lets functions, such as Temporal activities, take `DataFrame`s and return tables, while only literals pass between
 * them. An array stays an ordinary value: to pass rows as a table, return `engine.wrap(rows)`.
 */
export function dataFrameTasks<Tasks extends Record<string, Task>>(
  engine: DataFrameTransformerEngine,
  tasks: Tasks,
  { signal, mapError = (error) => error }: TaskOptions = {},
): DataFrameTasks<Tasks> {
  const isTable = (value: object): boolean =>
    isDataFrame(value) || hasTableShape(value) || (!Array.isArray(value) && engine.isTable(value));
  const run = async (task: Task, args: unknown[]): Promise<unknown> => {
    try {
      const inputs = await replaceFrames(args, isDataFrameLiteral, (it) =>
        engine.fromLiteral(it as DataFrameLiteral),
      );
      const result = await task.apply(tasks, inputs as never[]);
      return await replaceFrames(result, isTable, (it) => engine.toLiteral(it, { signal: signal?.() }));
    } catch (error) {
      throw mapError(error);
    }
  };
  const wrapped = Object.entries(tasks).map(([name, task]) => [
    name,
    (...args: unknown[]) => run(task, args),
  ]);
  return Object.fromEntries(wrapped) as DataFrameTasks<Tasks>;
}
