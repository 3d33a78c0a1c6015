import { inspect } from 'node:util';
import { rowsFromBatch, type Row } from '@quarrykit/io-core';
import { QuarrykitError } from '@quarrykit/objectstore';
import { isArrowRecordBatch } from 'apache-arrow';
import type { QueryResult, RowGroup } from './connector.js';

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const isRow = (value: unknown): boolean => isObject(value) && !Array.isArray(value);

function notRows(subject: string, found: unknown, place: string): QuarrykitError {
  const shown = inspect(found, { depth: 0, maxArrayLength: 3, maxStringLength: 40, breakLength: Infinity });
  return new QuarrykitError(
    'INVALID_QUERY_RESULT',
    `${subject} gave ${shown.slice(0, 200)} ${place}. It must give an array of row objects, or yield such arrays.`,
  );
}

function checked(group: unknown, subject: string): RowGroup {
  if (isArrowRecordBatch(group)) return group;
  if (!Array.isArray(group)) throw notRows(subject, group, 'in place of an array');
  const index = group.findIndex((row) => !isRow(row));
  if (index >= 0) throw notRows(subject, group[index], 'as a row');
  return group as Row[];
}

/** Any result as a stream, for a query function that passes another query's result on. Errors name the `subject`. */
export async function* streamOf(result: QueryResult, subject = 'A query'): AsyncGenerator<RowGroup> {
  const given: unknown = await result;
  const isStream =
    isObject(given) &&
    (Symbol.asyncIterator in given || Symbol.iterator in given) &&
    !Array.isArray(given) &&
    !isArrowRecordBatch(given);
  for await (const group of isStream ? (given as AsyncIterable<unknown>) : [given])
    yield checked(group, subject);
}

/** All the rows of a small result. */
export async function rowsOf<T = Row>(result: QueryResult): Promise<T[]> {
  const groups: (readonly Row[])[] = [];
  for await (const group of streamOf(result)) groups.push('numRows' in group ? rowsFromBatch(group) : group);
  return groups.flat() as T[];
}
