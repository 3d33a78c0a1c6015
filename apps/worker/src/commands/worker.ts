import { fileURLToPath } from 'node:url';
import { openStore, QuarrykitError } from '@quarrykit/objectstore';
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Worker } from '@temporalio/worker';
import { openLog } from '../log.js';
import type { Invocation } from '../run-command.js';
import { createActivities, type ActivityOptions } from '../temporal/activities.js';
import { connectWith, namespaceOf, type TemporalOptions } from '../temporal/connection.js';
import { installRuntime, type TelemetryOptions } from '../temporal/runtime.js';

interface Options extends TemporalOptions, TelemetryOptions, ActivityOptions {
  readonly taskQueue: string;
  readonly store: string;
  readonly concurrency: number;
  /** In seconds. */
  readonly grace: number;
}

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
    const worker = await Worker.create({
      connection,
      namespace: namespaceOf(options),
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
    await connection.close();
  }
}
