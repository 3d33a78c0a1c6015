import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addExtractionCommands } from './program/extraction.js';
import { addFileCommands } from './program/files.js';
import { addIdsCommands } from './program/ids.js';
import { addRunCommands } from './program/runs.js';

// `program/` declares the commands and their options, and imports nothing heavy, so that `--help` is quick.
// Each command's code is in `commands/`, and is loaded only when it is called.

const { version } = createRequire(import.meta.url)('../package.json') as { version: string };

export const program = new Command('quarrykit')
  .description("Extract a database's catalog as entities, and work with the files that come of it.")
  .version(version)
  .showHelpAfterError('(Add --help to see the options.)');

addExtractionCommands(program.commandsGroup('Extracting a catalog:'));
addRunCommands(program.commandsGroup('Finished runs:'));
addFileCommands(program.commandsGroup('Data files:'));
addIdsCommands(program.commandsGroup('Instrument data:'));
