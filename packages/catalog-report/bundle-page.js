// Bundles the report's browser code into dist/page.js and dist/page.css, which every report carries inline.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';

const folders = createRequire(import.meta.url).resolve.paths('preact');
const licenceOf = (name) =>
  readFileSync(folders.map((folder) => join(folder, name, 'LICENSE')).find(existsSync), 'utf8');
const notices = ['preact', 'diff', '@dagrejs/dagre', '@dagrejs/graphlib'].map(
  (name) => `${name}\n\n${licenceOf(name)}`,
);

await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: ['src/page/main.tsx', 'src/page/styles/index.css'],
  entryNames: 'page',
  outdir: 'dist',
  bundle: true,
  minify: true,
  target: ['chrome123', 'firefox120', 'safari17.5'],
  legalComments: 'none',
  footer: { js: `/* This page includes:\n\n${notices.join('\n')}*/` },
  logLevel: 'warning',
});
