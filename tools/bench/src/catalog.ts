import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { programPath, startPostgres } from '@quarrykit/test-servers';
import type { SuiteContext } from './suite.js';

/** Arguments for `make_catalog.py`, and perhaps a statement that changes what it made. */
type Recipe = readonly string[] | { readonly args: readonly string[]; readonly change: string };

/** Calls `use` on a server of its own for each catalog, or once on `--source`. */
export async function withCatalogs(
  { source, peer }: SuiteContext,
  catalogs: Record<string, Recipe>,
  use: (title: string, url: string) => Promise<void>,
): Promise<void> {
  if (source) return use('the given source', source);
  const python = programPath('python');
  assert(python);
  const server = await startPostgres();
  assert(server);
  try {
    for (const [title, recipe] of Object.entries(catalogs)) {
      const { args, change } = 'args' in recipe ? recipe : { args: recipe, change: '' };
      server.sql('postgres', 'drop database if exists bench; create database bench');
      server.sql('bench', execFileSync(python, [peer('make_catalog.py'), ...args], { maxBuffer: Infinity }));
      if (change) server.sql('bench', change);
      // Otherwise the server would do these by itself, in the middle of someone's turn.
      server.sql('bench', 'vacuum analyze; checkpoint');
      await use(title, server.url('bench'));
    }
  } finally {
    await server.stop();
  }
}
