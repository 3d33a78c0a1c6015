import { rowsFromBatch, type Row } from '@quarrykit/io-core';
import type { RecordBatch } from 'apache-arrow';
import type { QueryResult } from './connector.js';

/** Any result as a stream, for a query function that passes another query's result on. */
export async function* streamOf(result: QueryResult): AsyncGenerator<readonly Row[] | RecordBatch> {
  if (Symbol.asyncIterator in result) yield* result;
  else yield await result;
}

/** All the rows of a small result. */
export async function rowsOf<T = Row>(result: QueryResult): Promise<T[]> {
  const groups: (readonly Row[])[] = [];
  for await (const group of streamOf(result)) groups.push('numRows' in group ? rowsFromBatch(group) : group);
  return groups.flat() as T[];
}
