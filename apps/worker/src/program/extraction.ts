import { createRequire } from 'node:module';
import { InvalidArgumentError, type Command } from 'commander';
import { lazily, type CommandModule } from '../run-command.js';
import { jsonOption, onTemporal, repeated, storeOption, wholeNumber } from './options.js';

const connectorOption = [
  '--connector <module>',
  'a file or package that exports your own connector; may be repeated',
  repeated,
] as const;

const uploadOption = ['--upload-to <store>', 'an upstream store to copy each finished run to'] as const;

const usualTemporal = process.env.TEMPORAL_ADDRESS ?? '127.0.0.1:7233';

/** If the last one won, what an earlier filter leaves out would be extracted. */
function onlyOnce(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError('Give it once, with all of its patterns.');
  return value;
}

/** Otherwise a run that was meant for workers would be done here. */
function needTemporal(command: Command): void {
  if (command.getOptionValue('temporal') !== undefined) return;
  for (const option of command.options.filter(({ long }) =>
    /^--(schedule|namespace|task-queue)$/.test(long!),
  ))
    if (command.getOptionValueSource(option.attributeName()) === 'cli')
      command.error(`error: ${option.long!} needs --temporal.`);
}

function sourceCommand(program: Command, name: string): Command {
  return program
    .command(name)
    .argument(
      '[source]',
      'postgres://…, mysql://…, sqlite:<path> or credential:<name>; may come from --config',
    )
    .option('--include <json>', 'databases and schemas to read, such as \'{"shop": ["public"]}\'', onlyOnce)
    .option('--exclude <json>', 'databases and schemas to leave out', onlyOnce)
    .option('--temp-table-regex <regex>', 'tables and views to leave out', onlyOnce)
    .option(...connectorOption)
    .option('--config <file>', 'workflow arguments as JSON; options win over it')
    .option(...jsonOption);
}

/** The commands that read a database, here or on Temporal. */
export function addExtractionCommands(program: Command): void {
  program
    .command('demo')
    .description('extract a sample shop from an embedded PostgreSQL')
    .option(...storeOption)
    .option(...jsonOption)
    .action(lazily(() => import('../commands/demo.js')));

  sourceCommand(program, 'check')
    .description('log in and run the preflight checks')
    .action(lazily(() => import('../commands/check.js')));

  onTemporal(sourceCommand(program, 'extract'))
    .description("write a database's catalog as entities")
    .option(...storeOption)
    .option(
      '--connection <tenant/connector/id>',
      'starts every qualified name (default: made from the address)',
    )
    .option('--confirm-removals', 'report removals even when they are more than half of what is known')
    .option(...uploadOption)
    .option('--workflow-id <id>', "names the folder that holds this source's runs (default: a new one)")
    .option('--schedule <cron>', 'have Temporal run it at these times, in UTC, such as "0 2 * * *"')
    .option('--dry-run', 'list what would be extracted, and write nothing')
    .hook('preAction', needTemporal)
    // `require` loads these hundreds of modules a quarter sooner than `import`, which takes turns over each file.
    .action(lazily(() => createRequire(import.meta.url)('../commands/extract.js') as CommandModule));

  onTemporal(program.command('worker'), usualTemporal)
    .description('run extractions and task scripts for a Temporal server')
    .option(...storeOption)
    .option(...uploadOption)
    .option(...connectorOption)
    .option('--concurrency <count>', 'the most steps that this worker runs at once', wholeNumber, 5)
    .option('--no-tasks', 'do not run the task scripts that ids run sends')
    .option('--grace <seconds>', 'how long running steps may go on after SIGTERM', wholeNumber, 20)
    .option('--metrics <ip:port>', 'serve Prometheus metrics there, at /metrics')
    .option('--otlp <url>', 'send metrics to this OpenTelemetry collector instead, over gRPC')
    .action(lazily(() => import('../commands/worker.js')));

  onTemporal(program.command('serve'), usualTemporal)
    .description('serve the HTTP API, behind the bearer token in QUARRYKIT_API_TOKEN or a new one')
    .option(...storeOption)
    .option(...connectorOption)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <port>', 'the port to listen on', wholeNumber, 8000)
    .option(
      '--sqlite-folder <folder>',
      'a folder in which callers may name SQLite files; may be repeated',
      repeated,
    )
    .option(
      '--allow-parameter <name>',
      "a further key that callers may put in a credential's extra; may be repeated",
      repeated,
    )
    .action(lazily(() => import('../commands/serve.js')));
}
