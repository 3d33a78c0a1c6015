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

/** Builds columns, and turns a misfit into the error that users see. */
export function reportingMisfits<T>(locate: (index: number) => string, build: () => T): T {
  try {
    return build();
  } catch (error) {
    if (!(error instanceof Misfit)) throw error;
    const path = error.path.slice(1);
    const column = error.path
      ? `Column ${JSON.stringify(path.length > 120 ? `${path.slice(0, 120)}…` : path)},`
      : 'At';
    throw new QuarrykitError(error.code, `${column} ${locate(error.index)}: ${error.message}`);
  }
}
