import { inspect } from 'node:util';
import { QuarrykitError } from '@quarrykit/objectstore';
import type { DataType } from 'apache-arrow';

/** A value that a column cannot hold. Each level of nesting adds its part of the place on the way up. */
export class Misfit extends Error {
  path = '';

  constructor(
    public index: number,
    reason: string,
    readonly code = 'TYPE_MISMATCH',
  ) {
    super(reason);
  }
}

/** A value, cut short for a message. */
export function show(value: unknown): string {
  const text = inspect(value, { depth: 1, maxArrayLength: 3, maxStringLength: 60, breakLength: Infinity });
  return text.length > 100 ? `${text.slice(0, 100)}…` : text;
}

export function doesNotFit(index: number, value: unknown, type: DataType, expected: string): Misfit {
  return new Misfit(
    index,
    `${show(value)} does not fit ${typeName(type)}, which takes ${expected}. Change the value, or declare another type in \`schema\`.`,
  );
}

export function undeclaredField(index: number, name: string): Misfit {
  const misfit = new Misfit(index, 'the schema has no such field. Add it there, or remove the key.');
  return Object.assign(misfit, { path: `.${name}` });
}

export function typeName(type: DataType): string {
  return (type as { toString(): string }).toString();
}

/** Builds a nested column, and restates a misfit in it as one of its parent. */
export function within<T>(step: string, build: () => T, parentIndex?: (index: number) => number): T {
  try {
    return build();
  } catch (error) {
    if (error instanceof Misfit) {
      error.path = step + error.path;
      if (parentIndex) error.index = parentIndex(error.index);
    }
    throw error;
  }
}

/** How messages name a row. */
export interface RowPlace {
  /** How many rows came before these. Messages count rows from 1, after them. Default: 0. */
  readonly firstRow?: number | undefined;
  /** Names the place of the row at an index, such as its line in a file, in place of its number. */
  readonly locate?: ((index: number) => string) | undefined;
}

/** Builds columns, and turns a misfit into the error that users see. */
export function reportingMisfits<T>({ firstRow = 0, locate }: RowPlace, build: () => T): T {
  try {
    return build();
  } catch (error) {
    if (!(error instanceof Misfit)) throw error;
    const path = error.path.slice(1);
    const column = error.path
      ? `Column ${JSON.stringify(path.length > 120 ? `${path.slice(0, 120)}…` : path)},`
      : 'At';
    const row = locate?.(error.index) ?? `row ${firstRow + error.index + 1}`;
    throw new QuarrykitError(error.code, `${column} ${row}: ${error.message}`);
  }
}
