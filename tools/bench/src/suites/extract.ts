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

function extractCommand(url: string, store: string): string[] {
  return [...quarrykit, 'extract', url, '--store', store, '--connection', connection, '--json'];
}

/** Runs a command once the last one's output is gone, so that each finds the disk's cache as empty. */
function afresh(folder: string, command: readonly string[]): Promise<Measurement> {
  rmSync(folder, { recursive: true, force: true });
  return measureProcess(command);
}

async function besideBaseline(
  { scratch, rounds, peer }: SuiteContext,
  title: string,
  url: string,
): Promise<void> {
  const [ours, theirs] = [join(scratch, 'ours'), join(scratch, 'theirs')];
  const python = programPath('python');
  assert(python);
  let summary = '';
  await compare(`Extraction: ${title}`, rounds, {
    async 'quarrykit extract, all kinds'() {
      const measured = await afresh(ours, extractCommand(url, ours));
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

export function run(context: SuiteContext): Promise<void> {
  const catalogs = { '50 schemas of 1,000 tables': [], '5 schemas of 1,000 tables': ['--schemas', '5'] };
  return withCatalogs(context, catalogs, (title, url) => besideBaseline(context, title, url));
}

/** A million `COMMENT` statements would take minutes. */
const commentEveryColumn = `
  insert into pg_description
  select attrelid, 'pg_class'::regclass, attnum, format('The %s of the résumé, as kept in table %s', attname, attrelid)
  from pg_attribute
  where attnum > 0 and attrelid in (select oid from pg_class where relkind = 'r')
    and (attrelid, attnum) not in (select objoid, objsubid from pg_description)`;

export function onOtherShapes(context: SuiteContext): Promise<void> {
  const catalogs = {
    'one schema of 50,000 tables': ['--schemas', '1', '--tables', '50000'],
    '10,000 schemas of 5 tables': ['--schemas', '10000', '--tables', '5'],
    '2,500 tables of 400 columns': ['--schemas', '10', '--tables', '250', '--columns', '400'],
    '100,000 tables of 5 columns': ['--schemas', '100', '--columns', '5'],
    'a comment on every column': { args: [], change: commentEveryColumn },
  };
  return withCatalogs(context, catalogs, (title, url) => besideBaseline(context, title, url));
}

export function startUp(context: SuiteContext): Promise<void> {
  const store = join(context.scratch, 'store');
  return withCatalogs(context, { '50 tables': ['--schemas', '1', '--tables', '50'] }, (title, url) =>
    compare('Starting up', 5 * context.rounds, {
      'node -e 0': () => measureProcess([process.execPath, '-e', '0']),
      'quarrykit --help': () => measureProcess([...quarrykit, '--help']),
      [`quarrykit extract, ${title}`]: () => afresh(store, extractCommand(url, store)),
    }),
  );
}
