import { createRequire } from 'node:module';
import { Command, InvalidArgumentError } from 'commander';
import { lazily } from './run-command.js';

// Every command and its options. Each one's code is in `commands/`, and is loaded only when it is called.

const { version } = createRequire(import.meta.url)('../package.json') as { version: string };

export const program = new Command('quarrykit')
  .description("Extract a database's catalog as entities, and work with the files that come of it.")
  .version(version)
  .showHelpAfterError('(Add --help to see the options.)');

const storeOption = ['--store <store>', 'a folder or s3://bucket/prefix', './quarrykit-data'] as const;

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

const connectorOption = [
  '--connector <module>',
  'a file or package that exports your own connector; may be repeated',
  repeated,
] as const;

const uploadOption = ['--upload-to <store>', 'an upstream store to copy each finished run to'] as const;

/** Adds the options that say where Temporal is. Only `extract` can do without one. */
function onTemporal(command: Command, defaultAddress?: string): Command {
  return command
    .option(
      '--temporal <host:port>',
      'the Temporal server; TLS and API key come from TEMPORAL_*',
      defaultAddress,
    )
    .option('--namespace <name>', "Temporal's namespace (default: TEMPORAL_NAMESPACE, or default)")
    .option('--task-queue <name>', 'the queue that workers take runs from', 'quarrykit');
}

const usualTemporal = process.env.TEMPORAL_ADDRESS ?? '127.0.0.1:7233';

function sourceCommand(name: string): Command {
  return program
    .command(name)
    .argument(
      '[source]',
      'postgres://…, mysql://…, sqlite:<path> or credential:<name>; may come from --config',
    )
    .option('--include <json>', 'databases and schemas to read, such as \'{"shop": ["public"]}\'')
    .option('--exclude <json>', 'databases and schemas to leave out')
    .option('--temp-table-regex <regex>', 'tables and views to leave out')
    .option(...connectorOption)
    .option('--config <file>', 'workflow arguments as JSON; options win over it')
    .option('--json', 'print the result as one JSON object');
}

program
  .command('demo')
  .description('extract a sample shop from an embedded PostgreSQL')
  .option(...storeOption)
  .option('--json', 'print the result as one JSON object')
  .action(lazily(() => import('./commands/demo.js')));

sourceCommand('check')
  .description('log in and run the preflight checks')
  .action(lazily(() => import('./commands/check.js')));

onTemporal(sourceCommand('extract'))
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
  .action(lazily(() => import('./commands/extract.js')));

onTemporal(program.command('worker'), usualTemporal)
  .description('run extractions for a Temporal server')
  .option(...storeOption)
  .option(...uploadOption)
  .option(...connectorOption)
  .option('--concurrency <count>', 'the most steps that this worker runs at once', wholeNumber, 5)
  .option('--no-tasks', 'do not run the task scripts that ids run sends')
  .option('--grace <seconds>', 'how long running steps may go on after SIGTERM', wholeNumber, 20)
  .option('--metrics <ip:port>', 'serve Prometheus metrics there, at /metrics')
  .option('--otlp <url>', 'send metrics to this OpenTelemetry collector instead, over gRPC')
  .action(lazily(() => import('./commands/worker.js')));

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
  .action(lazily(() => import('./commands/serve.js')));

const runFolder = "a run's folder, as a path or s3:// URI";

program
  .command('diff')
  .description('compare two runs, of one connection or of two; exits 1 when they differ and 2 on trouble')
  .argument('<before>', runFolder)
  .argument('<after>', runFolder)
  .option('--json', 'print a JSON line for each difference')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .action(lazily(() => import('./commands/diff.js'), 2));

program
  .command('report')
  .description('write a run as one HTML file, to browse and search offline')
  .argument('<run>', runFolder)
  .option('--out <file>', 'a path or s3:// URI', 'catalog.html')
  .option('--since <run>', 'show the differences from this run, with old and new values')
  .option('--json', 'print the result as one JSON object')
  .action(lazily(() => import('./commands/report.js')));

program
  .command('export')
  .description("print a run in another catalog's format")
  .command('openlineage')
  .description('print a JSON line for each OpenLineage event: tables, views and their lineage')
  .argument('<run>', runFolder)
  .option('--namespace <uri>', "the datasets' namespace (default: such as postgres://host:5432)")
  .action(lazily(() => import('./commands/export-openlineage.js')));

program
  .command('prune')
  .description('delete old runs; the newest of each database and known state always stay')
  .option(...storeOption)
  .option('--keep <count>', "how many of each database's newest runs to keep", wholeNumber)
  .option('--older-than <age>', 'delete only runs older than this, such as 12h, 30d or 8w')
  .option('--dry-run', 'list what would go, and delete nothing')
  .option('--json', 'print the result as one JSON object')
  .action(lazily(() => import('./commands/prune.js')));

const fromOption = ['--from <format>', "the input's format, where no extension says it"] as const;

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

function pairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('It must be a name, then =, then a value.');
  return { ...earlier, [name]: value! };
}

const csvOption = [
  '--csv <name=value>',
  'how to read CSV, such as decimal=, or headerLine=3',
  pairs,
] as const;
const outCsvOption = [
  '--out-csv <name=value>',
  'how to write CSV, such as delimiter=; or bom=true',
  pairs,
] as const;

program
  .command('convert')
  .description('write a file, or a folder of them, as one file in another format')
  .argument('<in>', 'a path or s3:// URI')
  .argument('<out>', 'a path or s3:// URI, replaced only once it is whole; its extension gives the format')
  .option(...fromOption)
  .option(...csvOption)
  .option('--to <format>', "the output's format, where its extension does not say it")
  .option(...outCsvOption)
  .option('--columns <a,b>', 'the columns to keep, in this order', (names) => names.split(','))
  .option('--compression <codec>', 'such as zstd (default: snappy for Parquet, gzip for a .gz name)')
  .option('--json', 'print the result as one JSON object')
  .action(lazily(() => import('./commands/convert.js')));

program
  .command('sql')
  .description("query files, folders and a run's entities with DuckDB")
  .argument('<query>', `such as "select count(*) from 's3://lake/users'"`)
  .option('--run <run>', `${runFolder}; its entities are the tables entities, tables, columns and so on`)
  .option('--table <name=path>', 'a name for a file or folder; may be repeated', pairs)
  .option(...fromOption)
  .option(...csvOption)
  .option('--out <file>', 'write the result there; its extension gives the format')
  .option('--to <format>', 'the format of --out, or print the whole result as csv, tsv or jsonl')
  .option(...outCsvOption)
  .option('--rows <count>', 'the most rows to show as a table', wholeNumber, 1000)
  .option('--memory-limit <size>', 'such as 1GB; past it, work spills to temporary files')
  .option('--json', 'print a JSON line for each row')
  .action(lazily(() => import('./commands/sql.js')));

program
  .command('inspect')
  .description('show the schema, row count, files and first rows of a file or folder')
  .argument('<path-or-uri>', 'a path or s3:// URI')
  .option(...fromOption)
  .option(...csvOption)
  .option('--rows <count>', 'how many rows to show', wholeNumber, 5)
  .option('--json', 'print the result as one JSON object')
  .action(lazily(() => import('./commands/inspect.js')));

const ids = program
  .command('ids')
  .description('turn instrument files into validated documents, and those into tables');

onTemporal(ids.command('run'))
  .description('run a task script on each input')
  .argument('<task-folder>', 'holds config.json, the script and its schemas')
  .argument('<input...>', 'files or folders, as paths or s3:// URIs')
  .option(...storeOption)
  .option('--function <slug>', 'which function of config.json to run, if it lists several')
  .option('--org <slug>', 'the organisation to run as', 'local')
  .option('--source <id>', 'the instrument or folder that the inputs come from (default: files)')
  .option('--pipeline <id>', 'what outputs record as their pipeline (default: pipeline)')
  .option('--config <file>', "the pipeline's configuration, as a JSON object")
  .option('--set <key=value>', 'one setting of it; may be repeated', pairs)
  .option(
    '--concurrency <count>',
    'inputs at once (default: one for each core, or 64 on Temporal)',
    wholeNumber,
  )
  .option('--timeout <seconds>', 'fail an input that takes longer', wholeNumber)
  .option('--json', 'print one JSON object for each input')
  .action(lazily(() => import('./commands/ids/run.js')));

const documentsArgument = [
  '<document...>',
  'JSON files, folders of them, or a store that tasks wrote to',
] as const;
const schemaArgument = ['<schema>', 'a schema.json, or its folder'] as const;
const schemaOption = [
  '--schema <path>',
  "a schema, or a folder that holds ids/ (default: the store's)",
] as const;

ids
  .command('validate')
  .description('list all that is wrong with documents')
  .argument(...documentsArgument)
  .option(...schemaOption)
  .option('--json', 'print one JSON object for each document')
  .action(lazily(() => import('./commands/ids/validate.js')));

ids
  .command('lint')
  .description("hold a schema to the platform's rules")
  .argument(...schemaArgument)
  .option('--against <schema>', 'an earlier version, to find breaking changes')
  .option('--json', 'print one JSON object for each finding')
  .action(lazily(() => import('./commands/ids/lint.js')));

ids
  .command('types')
  .description("write a schema's TypeScript types")
  .argument(...schemaArgument)
  .option('--out <file>', 'where to write them (default: standard output)')
  .option('--name <name>', "the document's type (default: from @idsType, as in PlateReaderIds)")
  .action(lazily(() => import('./commands/ids/types.js')));

ids
  .command('tables')
  .description('flatten documents into linked Parquet tables')
  .argument(...documentsArgument)
  .requiredOption('--out <folder>', 'a path or s3:// URI; each table is a folder in it')
  .option(...schemaOption)
  .option('--overwrite', 'replace tables that are already there')
  .option('--json', 'print the result as one JSON object')
  .action(lazily(() => import('./commands/ids/tables.js')));
