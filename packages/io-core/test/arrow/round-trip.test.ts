import { deepStrictEqual, throws } from 'node:assert';
import { Table, tableFromIPC, tableToIPC, Utf8 } from 'apache-arrow';
import fc from 'fast-check';
import { describe, test } from 'vitest';
import {
  batchFromRows,
  columnValues,
  concatBatches,
  rowsFromBatch,
  takeRows,
} from '../../src/arrow/index.js';
import { rowsOfEveryType, schema } from './every-type.js';

const check = (...args) => fc.assert(fc.property(...args), { seed: 7, numRuns: 40, endOnFailure: true });

describe('a batch of every type', () => {
  test('gives back its rows, also after Arrow IPC', () =>
    check(rowsOfEveryType, (rows) => {
      const batch = batchFromRows(rows, { schema });
      deepStrictEqual(rowsFromBatch(batch), rows);
      deepStrictEqual(tableFromIPC(tableToIPC(new Table(batch))).batches.flatMap(rowsFromBatch), rows);
    }));

  test('can be sliced, and its slices taken from', () =>
    check(rowsOfEveryType, fc.nat(11), fc.array(fc.nat()), (rows, start, picks) => {
      fc.pre(start < rows.length);
      const slice = batchFromRows(rows, { schema }).slice(start);
      deepStrictEqual(rowsFromBatch(slice), rows.slice(start));
      const indices = picks.map((pick) => pick % slice.numRows);
      deepStrictEqual(
        rowsFromBatch(takeRows(slice, indices)),
        indices.map((i) => rows[start + i]),
      );
    }));

  test('can be joined to slices of itself and of others', () =>
    check(rowsOfEveryType, rowsOfEveryType, fc.nat(11), (a, b, cut) => {
      fc.pre(cut > 0 && cut < a.length);
      const [first, second] = [a, b].map((rows) => batchFromRows(rows, { schema }));
      const [head, tail] = [first.slice(0, cut), first.slice(cut)];
      deepStrictEqual(rowsFromBatch(concatBatches([head, tail])), a);
      deepStrictEqual(rowsFromBatch(concatBatches([tail, second, head])), [
        ...a.slice(cut),
        ...b,
        ...a.slice(0, cut),
      ]);
    }));
});

test('text is stored as Buffer.from gives it, however unevenly its scripts are spread', () => {
  const run = fc.tuple(
    fc.constantFrom('a', 'é', '注', '😀', '\uFFFD', '注\0', null),
    fc.nat(900),
    fc.nat(70),
  );
  check(fc.array(run, { minLength: 1 }), (runs) => {
    const texts = runs.flatMap(([unit, length, count]) =>
      new Array(count + 1).fill(unit?.repeat(length) ?? null),
    );
    const build = (values) =>
      batchFromRows(
        values.map((x) => ({ x })),
        { schema: { x: new Utf8() } },
      );
    const batch = build(texts);
    deepStrictEqual(Buffer.from(batch.data.children[0].values), Buffer.from(texts.join('')));
    deepStrictEqual(columnValues(batch, 'x'), texts);
    throws(() => build([...texts, 'a\ud800']), new RegExp(`row ${texts.length + 1}: .* half of a surrogate`));
  });
});
