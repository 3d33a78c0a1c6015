import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { resolveLocation, type ObjectLocation } from '@quarrykit/objectstore';
import { readManifest, type Manifest, type RunLocation } from '@quarrykit/sql-extraction';
import { readCatalog } from '../catalog/read-catalog.js';
import { contentBlocks, element } from './blocks.js';
import { changesOf } from './changes.js';
import type { Index } from './format.js';
import { factsOf, itemsOf } from './index-block.js';

export interface ReportOptions {
  /** The file to write: a path or URI, or a key in a store. It is replaced only once the new one is whole. */
  readonly out: string | ObjectLocation;
  /** A run to compare with, which shows old and new values. Default: the changes that the run itself recorded. */
  readonly since?: RunLocation;
  readonly signal?: AbortSignal;
}

export interface WrittenReport {
  /** The path or URI of the file. */
  readonly output: string;
  readonly bytes: number;
}

const icon = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" fill="#0f8b7d"><path d="M1 2h5v3H1zm0 4.5h9.5v3H1zM1 11h14v3H1z"/></svg>`;

const bundled = (name: string): Promise<string> =>
  readFile(new URL(`../../dist/${name}`, import.meta.url), 'utf8');

/** The page may run its one script and use its one style sheet. It may not fetch, frame, post or parse markup. */
function policyFor(script: string, style: string): string {
  const allow = (text: string): string => `'sha256-${hash('sha256', text, 'base64')}'`;
  return [
    "default-src 'none'",
    `script-src ${allow(script)}`,
    `style-src ${allow(style)}`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ');
}

async function* html(
  run: RunLocation,
  manifest: Manifest,
  { since, signal }: ReportOptions,
): AsyncGenerator<string> {
  const [script, style] = await Promise.all([bundled('page.js'), bundled('page.css')]);
  const changes = await changesOf(run, since, signal);
  const catalog = await readCatalog(run, signal);
  yield `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policyFor(script, style)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="Quarrykit">
<title>Catalog</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(icon)}">
<style>${style}</style>
</head>
<body>
<p id="opening" class="opening">Opening the catalog… <noscript>It needs JavaScript.</noscript></p>
`;
  const { placed, searchBlocks } = yield* contentBlocks(run, catalog, signal);
  const index: Index = { run: factsOf(manifest), ...itemsOf(catalog, placed), changes, searchBlocks };
  yield element('index', index);
  yield `<script>${script}</script>\n</body>\n</html>\n`;
}

/** Writes a finished run as one HTML file that needs nothing else. Columns stream; tables are held in memory. */
export async function writeReport(run: RunLocation, options: ReportOptions): Promise<WrittenReport> {
  const { out, signal } = options;
  const manifest = await readManifest(run);
  const { store, key } = typeof out === 'string' ? resolveLocation(out) : out;
  async function* bytes(): AsyncGenerator<Uint8Array> {
    for await (const text of html(run, manifest, options)) yield Buffer.from(text);
  }
  const { size } = await store.put(key, bytes(), { contentType: 'text/html; charset=utf-8', signal });
  return { output: store.locate(key), bytes: size };
}
