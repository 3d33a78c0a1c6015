import type { Command } from 'commander';
import { lazily } from '../run-command.js';
import { jsonOption, runFolder, storeOption, wholeNumber } from './options.js';

/** The commands that work on finished runs. */
export function addRunCommands(program: Command): void {
  program
    .command('diff')
    .description('compare two runs, of one connection or of two; exits 1 when they differ and 2 on trouble')
    .argument('<before>', runFolder)
    .argument('<after>', runFolder)
    .option('--json', 'print a JSON line for each difference')
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .action(lazily(() => import('../commands/diff.js'), 2));

  program
    .command('report')
    .description('write a run as one HTML file, to browse and search offline')
    .argument('<run>', runFolder)
    .option('--out <file>', 'a path or s3:// URI', 'catalog.html')
    .option('--since <run>', 'show the differences from this run, with old and new values')
    .option(...jsonOption)
    .action(lazily(() => import('../commands/report.js')));

  program
    .command('export')
    .description("print a run in another catalog's format")
    .command('openlineage')
    .description('print a JSON line for each OpenLineage event: tables, views and their lineage')
    .argument('<run>', runFolder)
    .option('--namespace <uri>', "the datasets' namespace (default: such as postgres://host:5432)")
    .action(lazily(() => import('../commands/export-openlineage.js')));

  program
    .command('prune')
    .description('delete old runs; the newest of each schema and known state always stay')
    .option(...storeOption)
    .option('--keep <count>', "how many of each schema's newest runs to keep", wholeNumber)
    .option('--older-than <age>', 'delete only runs older than this, such as 12h, 30d or 8w')
    .option('--dry-run', 'list what would go, and delete nothing')
    .option(...jsonOption)
    .action(lazily(() => import('../commands/prune.js')));
}
