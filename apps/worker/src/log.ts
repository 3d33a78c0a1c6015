import { destination, pino, stdSerializers, stdTimeFunctions, type Logger } from 'pino';

/** The log of a long-running command: a JSON object on each line of standard error. */
export function openLog(): Logger {
  const log = pino(
    {
      level: process.env.QUARRYKIT_LOG_LEVEL ?? 'info',
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      serializers: { error: stdSerializers.err },
    },
    destination({ dest: process.stderr.fd, sync: true }),
  );
  // Node's own listener prints warnings, such as a dependency's deprecations, as plain text.
  process
    .removeAllListeners('warning')
    .on('warning', ({ name, message }) => log.warn({ warning: name }, message));
  return log;
}
