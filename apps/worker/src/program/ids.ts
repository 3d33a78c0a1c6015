import type { Command } from 'commander';
import { lazily } from '../run-command.js';
import { jsonOption, onTemporal, pairs, storeOption, wholeNumber } from './options.js';

const documentsArgument = [
  '<document...>',
  'JSON files, folders of them, or a store that tasks wrote to',
] as const;
const schemaArgument = ['<schema>', 'a schema.json, or its folder'] as const;
const schemaOption = [
  '--schema <path>',
  "a schema, or a folder that holds ids/ (default: the store's)",
] as const;

/** The commands that work on instrument data. */
export function addIdsCommands(program: Command): void {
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
    .action(lazily(() => import('../commands/ids/run.js')));

  ids
    .command('validate')
    .description('list all that is wrong with documents')
    .argument(...documentsArgument)
    .option(...schemaOption)
    .option('--json', 'print one JSON object for each document')
    .action(lazily(() => import('../commands/ids/validate.js')));

  ids
    .command('lint')
    .description("hold a schema to the platform's rules")
    .argument(...schemaArgument)
    .option('--against <schema>', 'an earlier version, to find breaking changes')
    .option('--json', 'print one JSON object for each finding')
    .action(lazily(() => import('../commands/ids/lint.js')));

  ids
    .command('types')
    .description("write a schema's TypeScript types")
    .argument(...schemaArgument)
    .option('--out <file>', 'where to write them (default: standard output)')
    .option('--name <name>', "the document's type (default: from @idsType, as in PlateReaderIds)")
    .action(lazily(() => import('../commands/ids/types.js')));

  ids
    .command('tables')
    .description('flatten documents into linked Parquet tables')
    .argument(...documentsArgument)
    .requiredOption('--out <folder>', 'a path or s3:// URI; each table is a folder in it')
    .option(...schemaOption)
    .option('--overwrite', 'replace tables that are already there')
    .option(...jsonOption)
    .action(lazily(() => import('../commands/ids/tables.js')));
}
