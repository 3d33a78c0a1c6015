import { execFileSync } from 'node:child_process';
import { programPath } from '@quarrykit/test-servers';
import { Table, tableFromIPC, tableToIPC } from 'apache-arrow';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { batchFromRows, PreciseDate, rowsFromBatch } from '../../src/arrow/index.js';
import { rowsOfEveryType, schema } from './every-type.js';

const python = await programPath('python');
const run = (script, input?) =>
  execFileSync(python, ['-c', `import sys, pyarrow as pa\n${script}`], { input });

describe.skipIf(!python)('pyarrow', () => {
  test('finds our buffers valid, for every type', () => {
    const rows = fc.sample(rowsOfEveryType, { seed: 3, numRuns: 10 }).flat();
    const script =
      't = pa.ipc.open_stream(sys.stdin.buffer).read_all(); t.validate(full=True); print(t.num_rows)';
    expect(Number(run(script, tableToIPC(new Table(batchFromRows(rows, { schema })))))).toBe(rows.length);
  });

  test('makes the same bytes of a value as we do', () => {
    const ipc = run(`
import datetime as dt, decimal, numpy as np
t = pa.table({
  'decimal': pa.array([decimal.Decimal('-123456789012345678901234.0001')], pa.decimal128(30, 4)),
  'small': pa.array([decimal.Decimal('-7.05')], pa.decimal32(9, 2)),
  'nanos': pa.array([-993], pa.timestamp('ns', 'UTC')),
  'day': [dt.date(1600, 2, 29)],
  'time': [dt.time(23, 59, 1, 5)],
  'half': np.array([6e-8], np.float16),
  'interval': pa.array([(1, -2, -3)], pa.month_day_nano_interval()),
  'view': pa.array(['longer than twelve bytes'], pa.string_view()),
  'map': pa.array([[('k', [1])]], pa.map_(pa.string(), pa.list_(pa.uint8()))),
})
with pa.ipc.new_stream(sys.stdout.buffer, t.schema) as out: out.write_table(t)`);
    const [theirs] = tableFromIPC(ipc).batches;
    const row = {
      decimal: '-123456789012345678901234.0001',
      small: '-7.05',
      nanos: new PreciseDate(-1, 999_007),
      day: '1600-02-29',
      time: '23:59:01.000005',
      half: 2 ** -24,
      interval: { months: 1, days: -2, nanoseconds: -3 },
      view: 'longer than twelve bytes',
      map: new Map([['k', [1]]]),
    };
    expect(rowsFromBatch(theirs)).toStrictEqual([row]);
    expect(rowsFromBatch(theirs)[0].nanos.toISOString()).toBe('1969-12-31T23:59:59.999999007Z');
    const ours = batchFromRows([row], { schema: theirs.schema });
    ours.data.children.slice(0, -1).forEach(({ values }, c) => {
      expect([...values]).toStrictEqual([...theirs.data.children[c].values.subarray(0, values.length)]);
    });
  });
});
