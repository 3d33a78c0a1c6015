import { fileURLToPath } from 'node:url';
import { sql } from '@quarrykit/dataframe-duckdb';
import { polars } from '@quarrykit/dataframe-polars';
import { dataFrameTasks, DataFrameTransformerEngine, DataframeType } from '@quarrykit/io-core';
import { parquet } from '@quarrykit/io-parquet';
import { isQuarrykitError } from '@quarrykit/objectstore';
import { startTemporal } from '@quarrykit/test-servers';
import { ApplicationFailure, cancellationSignal } from '@temporalio/activity';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { afterAll, expect, test } from 'vitest';
import { newFolder } from '../io/setting.js';

const temporal = await startTemporal();
afterAll(() => temporal?.stop());
const engine = new DataFrameTransformerEngine({ rawDataPrefix: newFolder() }).register(parquet, polars);

test('tables become literals at any depth, and plain arrays stay as they are', async () => {
  const rows = [{ a: 1 }];
  const { make, take } = dataFrameTasks(engine, {
    make: async () => ({ rows, frames: [engine.wrap(rows), await engine.wrap(rows).open(polars).all()] }),
    take: ({ frames }) => Promise.all(frames.map((frame) => frame.open(DataframeType.rows).all())),
  });
  const made = JSON.parse(JSON.stringify(await make()));
  expect(made).toMatchObject({ rows, frames: [{ rowCount: 1 }, { rowCount: 1 }] });
  expect(await take(made)).toEqual([rows, rows]);
});

test('a table in any kind of object stays out of the payload', async () => {
  class Result {
    table = engine.wrap([{ a: 1 }]);
  }
  const arrow = await new Result().table.open(DataframeType.arrow).all();
  const { make } = dataFrameTasks(engine, {
    make: () => [new Result(), { __proto__: null, table: arrow }, { constructor: 'Ann', table: arrow }],
  });
  expect((await make()).map(({ table }) => table.kind)).toEqual(Array(3).fill('quarrykit.dataframe'));
});

test.runIf(temporal)('only literals pass through a Temporal workflow', async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const tasks = {
    makeOrders: (count) =>
      sql('select i as id, i % 10 as total from range($1) t(i)', {}, { params: [count] }).toArrow(),
    async sumOrders({ orders, column }) {
      let sum = 0;
      for await (const rows of orders.open(DataframeType.rows, { columns: [column] }).iter())
        for (const row of rows) sum += row[column];
      return sum;
    },
  };
  const activities = dataFrameTasks(engine, tasks, {
    signal: cancellationSignal,
    mapError: (error) =>
      isQuarrykitError(error) && !error.retryable
        ? ApplicationFailure.nonRetryable(error.message, error.code)
        : error,
  });
  const { address } = temporal;
  const [native, connection] = await Promise.all([
    NativeConnection.connect({ address }),
    Connection.connect({ address }),
  ]);
  const workflowsPath = fileURLToPath(new URL('workflows.ts', import.meta.url));
  const worker = await Worker.create({ connection: native, taskQueue: 'frames', workflowsPath, activities });
  const start = (workflowId, ...args) =>
    new Client({ connection }).workflow.start('ordersWorkflow', { workflowId, taskQueue: 'frames', args });

  await worker.runUntil(async () => {
    const handle = await start('sum', 200_000, 'total');
    expect(await handle.result()).toBe(900_000);
    const payloads = (await handle.fetchHistory()).events.flatMap(
      (event) =>
        (
          event.activityTaskScheduledEventAttributes?.input ??
          event.activityTaskCompletedEventAttributes?.result
        )?.payloads ?? [],
    );
    expect(payloads).toHaveLength(4);
    expect(Buffer.concat(payloads.map(({ data }) => data)).length).toBeLessThan(2000);

    const misspelt = await start('misspelt', 1, 'totl');
    await expect(misspelt.result()).rejects.toMatchObject({ cause: { cause: { type: 'COLUMN_NOT_FOUND' } } });
  });
  await Promise.all([native.close(), connection.close()]);
});
