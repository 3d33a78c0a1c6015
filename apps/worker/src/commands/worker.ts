import { fileURLToPath } from 'node:url';
import { openStore, QuarrykitError } from '@quarrykit/objectstore';
import { Client } from '@temporalio/client';
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Worker } from '@temporalio/worker';
import { openLog } from '../log.js';
import type { Invocation } from '../run-command.js';
import { createActivities, type ActivityOptions } from '../temporal/activities.js';
import { checkTemporal, connectWith, namespaceOf, type TemporalOptions } from '../temporal/connection.js';
import { installRuntime, type TelemetryOptions } from '../temporal/runtime.js';

interface Options extends TemporalOptions, TelemetryOptions, ActivityOptions {
  readonly taskQueue: string;
  readonly store: string;
  readonly concurrency: number;
  /** In seconds. */
  readonly grace: number;
}

const lingerMs = 5000;
const workflowsPath = fileURLToPath(new URL('../temporal/workflows.js', import.meta.url));

export async function run({ options, signal }: Invocation<[], Options>): Promise<number> {
  const { taskQueue, concurrency } = options;
  if (concurrency < 1) throw new QuarrykitError('INVALID_OPTION', '--concurrency must be at least 1.');
  const log = openLog();
  installRuntime(log, options);
  const store = openStore(options.store);
  const activities = await createActivities(store, options);

  const connection = await connectWith((settings) => NativeConnection.connect(settings), options);
  try {
    const namespace = namespaceOf(options);
    await checkTemporal(new Client({ connection, namespace }));
    const worker = await Worker.create({
      connection,
      namespace,
      taskQueue,
      activities,
      workflowBundle: await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') }),
      maxConcurrentActivityTaskExecutions: concurrency,
      // Temporal hands steps to the open polls of a machine that has gone silent, and each must then time out.
      maxConcurrentActivityTaskPolls: 1,
      // Progress goes out, and a cancellation comes back, only this often.
      maxHeartbeatThrottleInterval: '1s',
      // Steps still running after this are stopped, and go to another worker at once.
      shutdownGraceTime: 1000 * options.grace,
    });
    const running = worker.run();
    log.info({ temporal: options.temporal, taskQueue, store: store.locate('') }, 'Worker ready');
    const stop = (): void => {
      if (worker.getState() === 'RUNNING') worker.shutdown();
    };
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop);
    await running;
    return 0;
  } finally {
    // A worker that could not be made leaves a thread behind, which would keep the process from ever ending.
    setTimeout(() => process.exit(), lingerMs).unref();
    await connection.close();
  }
}
