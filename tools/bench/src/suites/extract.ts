import assert from 'node:assert/strict';
import { createReadStream, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { programPath } from '@quarrykit/test-servers';
import { withCatalogs } from '../catalog.js';
import { compare, measureProcess, quarrykit, type Measurement } from '../measure.js';
import type { SuiteContext } from '../suite.js';

const connection = 'default/postgres/1';

/** The columns in some files of entities, with what both contenders say of each, in a fixed order. */
async function columnsIn(files: readonly string[]): Promise<string[]> {
  const columns = [];
  for (const file of files) {
    for await (const line of createInterface(createReadStream(file))) {
      const { attributes: a } = JSON.parse(line) as { attributes: Record<string, unknown> };
      columns.push(
        JSON.stringify([a.qualifiedName, a.order, a.dataType, a.isNullable, a.isPrimary, a.description]),
      );
    }
  }
  return columns.sort();
}

async function besideBaseline(
  { scratch, rounds, peer }: SuiteContext,
  python: string,
  title: string,
  url: string,
): Promise<void> {
  const [ours, theirs] = [join(scratch, 'ours'), join(scratch, 'theirs')];
  const afresh = (folder: string, command: readonly string[]): Promise<Measurement> => {
    rmSync(folder, { recursive: true, force: true });
    return measureProcess(command);
  };
  let summary = '';
  await compare(title, rounds, {
    async 'quarrykit extract, all kinds'() {
      const measured = await afresh(ours, [
        ...quarrykit,
        'extract',
        url,
        '--store',
        ours,
        '--connection',
        connection,
        '--json',
      ]);
      summary = measured.stdout!;
      return measured;
    },
    'Python stream, columns only': () =>
      afresh(theirs, [python, peer('catalog_baseline.py'), 'stream', url, theirs]),
  });

  const folder = join((JSON.parse(summary) as { output: string }).output, 'transformed/column');
  const found = await columnsIn(
    readdirSync(folder)
      .filter((name) => name.endsWith('.json'))
      .map((name) => join(folder, name)),
  );
  const expected = await columnsIn([join(theirs, 'entities.json')]);
  assert(
    found.length === expected.length && found.every((column, index) => column === expected[index]),
    'The columns differ',
  );
  console.log(`  Both gave the same ${found.length.toLocaleString('en')} columns.`);
}

/** Each catalog's arguments for `make_catalog.py`. */
const catalogs = {
  '50 schemas of 1,000 tables': [],
  '5 schemas of 1,000 tables': ['--schemas', '5'],
  '50 tables': ['--schemas', '1', '--tables', '50'],
};

export async function run(context: SuiteContext): Promise<void> {
  const python = programPath('python');
  assert(python);
  await withCatalogs(context, catalogs, (title, url) =>
    besideBaseline(context, python, `Extraction: ${title}`, url),
  );
}
