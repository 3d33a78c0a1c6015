import type { Command } from 'commander';
import { lazily } from '../run-command.js';
import { jsonOption, pairs, runFolder, wholeNumber } from './options.js';

const fromOption = ['--from <format>', "the input's format, where no extension says it"] as const;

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

/** The commands that work on Parquet, JSON Lines and CSV. */
export function addFileCommands(program: Command): void {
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
    .option(...jsonOption)
    .action(lazily(() => import('../commands/convert.js')));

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
    .action(lazily(() => import('../commands/sql.js')));

  program
    .command('inspect')
    .description('show the schema, row count, files and first rows of a file or folder')
    .argument('<path-or-uri>', 'a path or s3:// URI')
    .option(...fromOption)
    .option(...csvOption)
    .option('--rows <count>', 'how many rows to show', wholeNumber, 5)
    .option(...jsonOption)
    .action(lazily(() => import('../commands/inspect.js')));
}
