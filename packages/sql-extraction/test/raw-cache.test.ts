import { ParquetFileWriter } from '@quarrykit/io-parquet';
import { expect, test } from 'vitest';
import { standardSteps } from '../dist/index.js';
import { extractCatalog } from '../dist/testing/index.js';
import { column, fixedSource, table } from './fixed-connector.js';

const run = { workflowId: 'w', runId: 'r' };
const attributesOf = ({ entities }) =>
  entities.map(({ attributes, customAttributes }) => ({ ...attributes, lastSyncRunAt: 0, customAttributes }));

test('rows kept in memory give the entities that their files give', async () => {
  const columns = Array.from({ length: 50_100 }, (_, index) =>
    column('t', `c${index}`, { ordinal_position: index, remarks: index % 7 ? null : `é${index}` }),
  );
  async function* inBatches() {
    for (let start = 0; start < columns.length; start += 999) yield columns.slice(start, start + 999);
  }
  const source = fixedSource({ table: [table('t', { primary_key: ['c50001'] })], column: inBatches });
  const transformData = (context, input) =>
    standardSteps.transformData({ ...context, rawCache: undefined }, input);

  const cached = await extractCatalog({ ...run, ...source });
  const decoded = await extractCatalog({ ...run, ...source, steps: { transformData } });
  expect(JSON.stringify(attributesOf(cached))).toBe(JSON.stringify(attributesOf(decoded)));
});

test('a raw file that a step has replaced is read anew', async () => {
  const reconcile = async (context, ...args) => {
    const path = `${args[0].outputPath}/raw/column`;
    await ParquetFileWriter.use({ store: context.store, path, mode: 'overwrite' }, (writer) =>
      writer.write(column('t', 'masked')),
    );
    return standardSteps.reconcile(context, ...args);
  };
  const source = fixedSource({ table: [table('t')], column: [column('t', 'secret')] });
  const { paths } = await extractCatalog({ ...source, steps: { reconcile } });
  expect(paths('Column')).toEqual(['d/s/t/masked']);
});

test('the rows of an attempt that lost are not used', async () => {
  const { promise: firstDone, resolve } = withResolvers();
  const { promise: secondBegun, resolve: begin } = withResolvers();
  let attempts = 0;
  async function* columns() {
    if (attempts++ === 0) {
      await secondBegun;
      yield [column('t', 'won')];
    } else {
      begin();
      await firstDone;
      yield [column('t', 'lost')];
    }
  }
  const fetchColumns = async (context, ...args) => {
    const both = [0, 1].map(() => standardSteps.fetchColumns(context, ...args).finally(resolve));
    return (await Promise.all(both))[0];
  };
  const source = fixedSource({ table: [table('t')], column: columns });
  const { paths } = await extractCatalog({ ...source, steps: { fetchColumns } });
  expect(paths('Column')).toEqual(['d/s/t/won']);
});

function withResolvers() {
  let resolve;
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}
