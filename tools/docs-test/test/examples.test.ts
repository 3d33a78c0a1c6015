import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { startPostgres } from '@quarrykit/test-servers';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';

// Every `ts` block of the manual is a whole program. All are type-checked, and a page's are run in order in one
// empty folder, with a real database at DATABASE_URL. One fenced as `ts no-run` needs some other server.

const root = fileURLToPath(new URL('../../..', import.meta.url));
// Inside the workspace, where the packages resolve.
const build = join(root, '.cache/doc-examples');
const run = promisify(execFile);

const pages = execFileSync('git', ['ls-files', '-co', '--exclude-standard', '*.md'], {
  cwd: root,
  encoding: 'utf8',
})
  .trim()
  .split('\n')
  .map((page) => {
    const blocks = [...readFileSync(join(root, page), 'utf8').matchAll(/^```ts( no-run)?\n(.*?)^```$/gms)];
    return {
      page,
      examples: blocks.map(([, noRun, code], index) => ({
        code,
        noRun,
        path: join(build, page, `${index + 1}`),
      })),
    };
  })
  .filter(({ examples }) => examples.length > 0);

const server = await startPostgres();
server?.sql('postgres', 'create database shop');
server?.sql(
  'shop',
  'create table orders (id bigint primary key, total numeric(12, 2)); insert into orders values (1, 9.5)',
);
afterAll(() => server?.stop());

let typeErrors;
beforeAll(async () => {
  rmSync(build, { recursive: true, force: true });
  for (const { code, path } of pages.flatMap(({ examples }) => examples)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.mts`, code);
  }
  const compilerOptions = {
    strict: true,
    target: 'es2023',
    lib: ['es2023', 'esnext.disposable'],
    module: 'nodenext',
    types: ['node'],
    skipLibCheck: true,
  };
  writeFileSync(join(build, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  typeErrors = await run('npx', ['tsc', '--project', build], { cwd: root }).then(
    () => '',
    (error) => error.stdout || error.message,
  );
});

test('the examples type-check', () => expect(typeErrors).toBe(''));

test.for(pages)('the examples of $page run', async ({ examples }, { skip }) => {
  skip(!server && examples.some(({ code }) => code.includes('DATABASE_URL')));
  const cwd = mkdtempSync(join(tmpdir(), 'quarrykit-docs-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const env = { ...process.env, DATABASE_URL: server?.url('shop') };
  for (const { path } of examples.filter(({ noRun }) => !noRun)) {
    await expect(run(process.execPath, [`${path}.mjs`], { cwd, env })).resolves.toMatchObject({ stderr: '' });
  }
});
