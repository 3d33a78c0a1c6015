import { QuarrykitError } from '@quarrykit/objectstore';
import { DefaultLogger, Runtime, type MetricsExporterConfig } from '@temporalio/worker';
import type { Level, Logger } from 'pino';

export interface TelemetryOptions {
  /** The `ip:port` of the Prometheus endpoint. */
  readonly metrics?: string;
  /** The URL of an OpenTelemetry collector. */
  readonly otlp?: string;
}

const histogramBucketOverrides = { activity_execution_time_seconds: [0.1, 0.5, 2, 10, 30, 120, 600, 3600] };

function exporterOf({ metrics, otlp }: TelemetryOptions): MetricsExporterConfig | undefined {
  if (metrics && otlp) throw new QuarrykitError('INVALID_OPTION', 'Give --metrics or --otlp, but not both.');
  if (metrics !== undefined && !/^([\d.]+|\[[\da-f:]+\]):\d+$/i.test(metrics))
    throw new QuarrykitError(
      'INVALID_OPTION',
      '--metrics takes an IP address and a port, such as 127.0.0.1:9464.',
    );
  const units = { useSecondsForDurations: true, histogramBucketOverrides };
  if (otlp) return { otel: { url: otlp, ...units } };
  return metrics ? { prometheus: { bindAddress: metrics, ...units } } : undefined;
}

/** Sends the SDK's logs, with those of workflows and activities, to ours, and starts the export of metrics. */
export function installRuntime(log: Logger, options: TelemetryOptions): void {
  const logger = new DefaultLogger(
    log.isLevelEnabled('debug') ? 'DEBUG' : 'INFO',
    ({ level, message, meta }) => {
      // Activities and workflows name the run's id differently. A task token lets its holder finish the task.
      const fields: Record<string, unknown> = { ...meta, workflowRunId: undefined, taskToken: undefined };
      log[level.toLowerCase() as Level](
        { ...fields, runId: fields.runId ?? (meta?.workflowRunId as unknown) },
        message,
      );
    },
  );
  Runtime.install({
    logger,
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'WARN' }, forward: {} }, metrics: exporterOf(options) },
  });
}
