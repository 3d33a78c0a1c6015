import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { sql } from '@quarrykit/dataframe-duckdb';
import {
  columnValues,
  type DataFrame,
  dataFrameTasks,
  type DataFrameTasks,
  DataFrameTransformerEngine,
  DataframeType,
} from '@quarrykit/io-core';
import { parquet } from '@quarrykit/io-parquet';
import { startMinio, startTemporal } from '@quarrykit/test-servers';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import type { Table } from 'apache-arrow';
import type { ordersWorkflow } from './workflows.js';

const tasks = {
  makeOrders: (count: number): Promise<Table> =>
    sql(
      "select i as id, 'shop ' || i % 1000 as shop, i % 10 as total from range($1) t(i)",
      {},
      { params: [count] },
    ).toArrow(),

  async sumOrders(orders: DataFrame): Promise<{ rows: number; total: number }> {
    const sums = { rows: 0, total: 0 };
    for await (const { batches } of orders.open(DataframeType.arrow).iter()) {
      for (const total of batches.flatMap((batch) => columnValues(batch, 'total') as number[])) {
        sums.rows++;
        sums.total += total;
      }
    }
    return sums;
  },
};

export type Activities = DataFrameTasks<typeof tasks>;

/** Passes rows between two activities through MinIO, and prints the size of every payload in the history. */
export async function passThroughWorkflow(rows: number): Promise<void> {
  const [temporal, minio] = await Promise.all([startTemporal(), startMinio()]);
  try {
    assert(temporal && minio);
    Runtime.install({ logger: new DefaultLogger('ERROR') });
    const engine = new DataFrameTransformerEngine({
      rawDataPrefix: await minio.createBucket(),
      storeOptions: minio.options,
    });
    const { address } = temporal;
    const [native, connection] = await Promise.all([
      NativeConnection.connect({ address }),
      Connection.connect({ address }),
    ]);
    const worker = await Worker.create({
      connection: native,
      taskQueue: 'frames',
      workflowsPath: fileURLToPath(new URL('workflows.js', import.meta.url)),
      activities: dataFrameTasks(engine.register(parquet), tasks),
    });
    const started = performance.now();
    const handle = await new Client({ connection }).workflow.start<typeof ordersWorkflow>('ordersWorkflow', {
      workflowId: 'orders',
      taskQueue: 'frames',
      args: [rows],
    });
    assert.deepEqual(await worker.runUntil(handle.result()), { rows, total: rows * 4.5 });
    const seconds = (performance.now() - started) / 1000;
    const bytes = ((await handle.fetchHistory()).events ?? [])
      .flatMap((event) => [
        event.workflowExecutionStartedEventAttributes?.input,
        event.activityTaskScheduledEventAttributes?.input,
        event.activityTaskCompletedEventAttributes?.result,
        event.workflowExecutionCompletedEventAttributes?.result,
      ])
      .flatMap((it) => it?.payloads ?? [])
      .reduce((sum, { data }) => sum + (data?.length ?? 0), 0);
    await Promise.all([native.close(), connection.close()]);
    console.log(`\n${rows.toLocaleString('en')} rows between two Temporal activities, through MinIO`);
    console.log(`  ${seconds.toFixed(1)} s, with ${bytes} bytes of payload in the whole history`);
    assert(bytes < 2000);
  } finally {
    await Promise.all([temporal?.stop(), minio?.stop()]);
  }
}
