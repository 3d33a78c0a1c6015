import assert from 'node:assert/strict';
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { defineConnector, extract } from '@quarrykit/sql-extraction';
import { startChromium } from '@quarrykit/test-servers/chromium';
import { withCatalogs } from '../catalog.js';
import { compare, measureProcess, quarrykit, type Measurement } from '../measure.js';
import { median } from '../median.js';
import type { SuiteContext } from '../suite.js';

/** Runs in the page. Both times end once the frame that shows the result has been drawn. */
const painted = 'await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))';
const sinceNavigation = `(async () => { ${painted}; return performance.now(); })()`;
const typing = (query: string): string => `(async () => {
  const input = document.querySelector('[role=combobox]');
  const started = performance.now();
  input.value = ${JSON.stringify(query)};
  input.dispatchEvent(new Event('input'));
  ${painted};
  return performance.now() - started;
})()`;

/** Opens a report in a new browser each round. Each query must find something. */
async function browse(
  title: string,
  file: string,
  rounds: number,
  queries: readonly string[],
): Promise<void> {
  const times = new Map<string, number[]>();
  const note = (name: string, time: number): unknown => times.set(name, [...(times.get(name) ?? []), time]);
  for (let round = 0; round < rounds; round++) {
    await using browser = await startChromium();
    assert(browser);
    const page = await browser.newPage();
    await page.goto(pathToFileURL(file).href);
    await page.locator('h1').waitFor();
    note('open', await page.evaluate(sinceNavigation));
    await page.getByRole('combobox').fill('?');
    await page.locator('[aria-busy=false]').waitFor({ state: 'attached' });
    note('open, until every column is searched', await page.evaluate(sinceNavigation));
    for (const query of queries) {
      const time = await page.evaluate<number>(typing(query));
      const results = /[\d,]+ results?/.exec(await page.getByRole('status').innerText())![0];
      assert(!results.startsWith('0'), `Nothing was found for ${query}`);
      note(`search "${query}" (${results})`, time);
    }
  }
  console.log(
    `\nThe report in Chromium: ${title}, ${(statSync(file).size / 1e6).toFixed(1)} MB (median, slowest)`,
  );
  for (const [name, all] of times) {
    const [usual, slowest] = [median(all), Math.max(...all)];
    console.log(`  ${name.padEnd(52)}${usual.toFixed(0).padStart(6)} ms${slowest.toFixed(0).padStart(6)} ms`);
  }
}

async function onDatabase({ scratch, rounds }: SuiteContext, title: string, url: string): Promise<void> {
  const [store, file] = [join(scratch, 'store'), join(scratch, 'catalog.html')];
  const runs: string[] = [];
  async function extractAs(index: number): Promise<Measurement> {
    if (index === 0) rmSync(store, { recursive: true, force: true });
    const measured = await measureProcess([...quarrykit, 'extract', url, '--store', store, '--json']);
    runs[index] = (JSON.parse(measured.stdout!) as { output: string }).output;
    return measured;
  }
  await compare(`Runs and what is made of them: ${title}`, rounds, {
    'extract, a first run': () => extractAs(0),
    'extract, a second run': () => extractAs(1),
    'diff of the two': () => measureProcess([...quarrykit, 'diff', ...runs]),
    report: () => measureProcess([...quarrykit, 'report', runs[1]!, '--out', file]),
    'export openlineage': () => measureProcess([...quarrykit, 'export', 'openlineage', runs[1]!]),
  });
  await browse(title, file, rounds, ['e', 'customer', 't49', 's0.t1.id', 'clé of']);
}

/** Search is slowest when no two columns share a name or a comment, which no generated database gives. */
async function onDistinctTexts({ scratch, rounds }: SuiteContext): Promise<void> {
  const word = (seed: number): string => (Math.imul(seed, 2_654_435_761) >>> 0).toString(36);
  function* columns(): Generator<Record<string, unknown>[]> {
    for (let table = 0; table < 50_000; table++) {
      yield Array.from({ length: 20 }, (_, index) => {
        const seed = table * 20 + index;
        return {
          table_catalog: 'warehouse',
          table_schema: 'main',
          table_name: `table_${word(table)}`,
          column_name: `field_${word(seed)}`,
          remarks: `The ${word(seed + 1e6)} of each ${word(seed + 2e6)}, as the source system reports it`,
        };
      });
    }
  }
  const connector = defineConnector({
    name: 'generated',
    connect: () => ({ query: () => [], close: () => undefined }),
    queries: { column: () => Readable.from(columns()) },
  });
  const { output } = await extract({ connector, url: 'generated://bench', store: join(scratch, 'distinct') });
  const file = join(scratch, 'distinct.html');
  await measureProcess([...quarrykit, 'report', output, '--out', file]);
  await browse('1M columns, each with its own name and comment', file, rounds, [
    'e',
    'field_1a',
    'source system reports',
  ]);
}

const catalogs = { '50 schemas of 1,000 tables': [], '50 tables': ['--schemas', '1', '--tables', '50'] };

export async function run(context: SuiteContext): Promise<void> {
  await withCatalogs(context, catalogs, (title, url) => onDatabase(context, title, url));
  await onDistinctTexts(context);
}
