import { batchFromRows } from '@quarrykit/io-core';
import { Utf8 } from 'apache-arrow';
import fc from 'fast-check';
import { isUtf8 } from 'node:buffer';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseFooter } from '../src/footer.js';
import { withProseAsBytes } from '../src/prose.js';
import { encoded, newFolder, python, pythonPath, rowsOf } from './files.js';

const long = 'é'.repeat(40_000);
const batchOfTexts = (texts) =>
  batchFromRows(
    texts.map((text, id) => ({ id, text })),
    { schema: { text: new Utf8() } },
  );

test('long text that is not ASCII gives the same rows and types as any other, within bounds that are text', async () => {
  const unit = fc.constantFrom(...'a\u007f\u00bfé\u07ff注\uD7FF\uFEFF\uFFFF😀\u{10FFFF}');
  const texts = fc.array(fc.option(fc.string({ unit, maxLength: 70, size: 'max' })), { maxLength: 4 });
  const short = parseFooter(await encoded([batchOfTexts(['é'])]));
  const holds = async (starts) => {
    const values = [long, ...starts.map((start) => start && start + long)];
    const batch = batchOfTexts(['left out', ...values]).slice(1);
    expect(withProseAsBytes([batch])).toBeDefined();
    const file = await encoded([batch]);
    expect((await rowsOf(file)).map(({ text }) => text)).toEqual(values);
    const { schema, keyValues, columnOrders, rowGroups } = parseFooter(file);
    expect({ schema, keyValues, columnOrders }).toEqual({
      schema: short.schema,
      keyValues: short.keyValues,
      columnOrders: short.columnOrders,
    });
    const { min, max } = rowGroups[0].columns[1].metadata.statistics;
    expect([isUtf8(min), isUtf8(max)]).toEqual([true, true]);
    for (const bytes of values.filter((value) => value !== null).map((value) => Buffer.from(value)))
      expect([bytes.compare(min) >= 0, bytes.compare(max) <= 0]).toEqual([true, true]);
  };
  await fc.assert(fc.asyncProperty(texts, holds), { seed: 9, numRuns: 150 });
});

test('long text that is not UTF-8 is refused', async () => {
  const batch = batchOfTexts([long, long]);
  batch.data.children[1].valueOffsets[1]++;
  await expect(encoded([batch])).rejects.toMatchObject({ code: 'ENCODING_FAILED' });
});

test.skipIf(!pythonPath)('pyarrow and DuckDB find long text by its bounds', async () => {
  const path = join(newFolder(), 'file.parquet');
  writeFileSync(path, await encoded([batchOfTexts([`a${long}`, `注${long}`])]));
  const script = `
    import duckdb
    text = '注' + 'é' * 40000
    print(pq.read_table(path, filters=[('text', '==', text)])['id'].to_pylist())
    print(duckdb.execute('select id from read_parquet(?) where text = ?', [path, text]).fetchall())`;
  expect(python(script, path)).toBe('[1]\n[(1,)]\n');
});
