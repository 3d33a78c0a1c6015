import { createRequire } from 'node:module';
import { Command } from 'commander';
import { lazily } from './run-command.js';

// Every command and its options. Each one's code is in `commands/`, and is loaded only when it is called.

const { version } = createRequire(import.meta.url)('../package.json') as { version: string };

export const program = new Command('quarrykit')
  .description("Extract a database's catalog as entities, and work with the files that come of it.")
  .version(version)
  .showHelpAfterError('(Add --help to see the options.)');

const storeOption = ['--store <store>', 'a folder or s3://bucket/prefix', './quarrykit-data'] as const;

function sourceCommand(name: string): Command {
  return program
    .command(name)
    .argument('[source]', 'postgres://… or credential:<name>; may come from --config')
    .option('--include <json>', 'databases and schemas to read, such as \'{"shop": ["public"]}\'')
    .option('--exclude <json>', 'databases and schemas to leave out')
    .option('--temp-table-regex <regex>', 'tables and views to leave out')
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

sourceCommand('extract')
  .description("write a database's catalog as entities")
  .option(...storeOption)
  .option(
    '--connection <tenant/connector/id>',
    'starts every qualified name (default: made from the address)',
  )
  .option('--dry-run', 'list what would be extracted, and write nothing')
  .action(lazily(() => import('./commands/extract.js')));
