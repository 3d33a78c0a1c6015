import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { mysql } from '@quarrykit/connector-mysql';
import { postgres } from '@quarrykit/connector-postgres';
import { sqlite } from '@quarrykit/connector-sqlite';
import { messageOf, QuarrykitError } from '@quarrykit/objectstore';
import { defineConnector, type Connector } from '@quarrykit/sql-extraction';

/** The connectors that come with the command. Each loads its driver only when it connects. */
const connectors: readonly Connector[] = [postgres, mysql, sqlite];

export function connectorNamed(among: readonly Connector[], named = ''): Connector | undefined {
  return among.find(({ name, schemes }) => name === named || schemes?.includes(named));
}

/** A file, a package's folder, or a package installed where the command is run. */
async function locate(specifier: string): Promise<string> {
  const { resolve: resolveModule } = await import('import-meta-resolve');
  const manifest = resolve(specifier, 'package.json');
  if (existsSync(manifest)) {
    const require = createRequire(manifest);
    const { name, exports } = require(manifest) as { name: string; exports?: unknown };
    if (exports) return resolveModule(name, pathToFileURL(manifest).href);
    return pathToFileURL(require.resolve('./')).href;
  }
  const isFile = /^\.{0,2}[\\/]/.test(specifier) || existsSync(specifier);
  return resolveModule(isFile ? pathToFileURL(specifier).href : specifier, pathToFileURL('./').href);
}

async function connectorsIn(specifier: string): Promise<Connector[]> {
  const failure = (problem: string, cause?: unknown): QuarrykitError =>
    new QuarrykitError('INVALID_CONNECTOR', `The connector module ${specifier} ${problem}`, { cause });
  try {
    const module = (await import(await locate(specifier))) as Record<string, unknown>;
    // A CommonJS module's exports are the members of its default export.
    const values = [...Object.values(module), ...Object.values<unknown>({ ...(module.default as object) })];
    const found = values.filter(
      (value) => value instanceof Object && ('connect' in value || 'queries' in value),
    );
    if (found.length > 0) return [...new Set(found as Connector[])].map(defineConnector);
  } catch (error) {
    throw failure(`could not be loaded: ${messageOf(error)}`, error);
  }
  throw failure('exports no connector; export what defineConnector({ name, connect, queries }) returns.');
}

/** Every connector that these modules export, then ours. One that has the name of one of ours replaces it. */
export async function loadConnectors(specifiers: readonly string[] = []): Promise<Connector[]> {
  const loaded = new Set((await Promise.all(specifiers.map(connectorsIn))).flat());
  const names = new Set<string>();
  for (const { name } of loaded) {
    if (names.size < names.add(name).size) continue;
    throw new QuarrykitError('INVALID_CONNECTOR', `Two connectors are named "${name}"; rename one.`);
  }
  return [...loaded, ...connectors.filter(({ name }) => !names.has(name))];
}
