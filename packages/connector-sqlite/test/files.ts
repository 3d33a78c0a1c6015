import { mkdtempSync, rmSync } from 'node:fs';
import { execFileSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { extractCatalog } from '@quarrykit/sql-extraction/testing';
import { programPath } from '@quarrykit/test-servers';
import { afterAll } from 'vitest';
import { sqlite } from '../dist/index.js';

export const sqlite3 = programPath('sqlite');

const root = mkdtempSync(join(tmpdir(), 'quarrykit-sqlite-test-'));
afterAll(() => rmSync(root, { recursive: true }));

/** A path in a folder of its own. */
export const freshPath = (name = 'a.db') => join(mkdtempSync(join(root, 'case-')), name);

/** Runs a script with SQLite's own program, and gives the file's path. */
export function written(script, path = freshPath()) {
  execFileSync(sqlite3, ['-bail', '-cmd', '.dbconfig defensive off', path], { input: script, stdio: 'pipe' });
  return path;
}

export const crawl = (path, connector = sqlite) => extractCatalog({ connector, url: `sqlite:${path}` });
