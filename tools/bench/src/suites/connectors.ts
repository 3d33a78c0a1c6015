import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mysql } from '@quarrykit/connector-mysql';
import { sqlite } from '@quarrykit/connector-sqlite';
import { memoryStore } from '@quarrykit/objectstore';
import { extract, type Connector, type RunSummary } from '@quarrykit/sql-extraction';
import { programPath, startMysql } from '@quarrykit/test-servers';
import { compare, measureProcess, quarrykit } from '../measure.js';
import { median } from '../median.js';
import type { SuiteContext } from '../suite.js';

const sizes = [100, 1000, 10_000];
const types = [
  'integer',
  'varchar(40)',
  'varchar(20)',
  'datetime',
  'decimal(12,2)',
  'bigint not null default 0',
  'date',
];

/** Tables of 10 to 30 columns. One in five has a foreign key, and one in fifty a view. */
function catalogOf(tables: number): { script: string; columns: number } {
  const statements = [];
  let columns = 0;
  for (let table = 0; table < tables; table++) {
    const width = 10 + ((table * 13) % 21);
    const parts = Array.from(
      { length: width - 2 },
      (_, index) => `field_${index} ${types[(table + index) % types.length]!}`,
    );
    if (table % 5 === 1) parts.push(`foreign key (parent_id) references table_${table - 1} (id)`);
    statements.push(
      `create table table_${table} (id integer primary key, parent_id integer, ${parts.join(', ')});`,
    );
    columns += width;
    if (table % 50 !== 1) continue;
    statements.push(
      `create view view_${table} as select c.id, p.field_0 from table_${table} c join table_${table - 1} p on p.id = c.parent_id;`,
    );
    columns += 2;
  }
  return { script: statements.join('\n'), columns };
}

/** Every query that a run sends, as a script. The catalog's names need no escaping. */
async function queriesOf(connector: Connector, url: string): Promise<string> {
  let script = '';
  const connect: Connector['connect'] = async (options) => {
    const session = await connector.connect(options);
    return {
      ...session,
      query(sql, parameters) {
        const values = (parameters ?? []).map((value) => JSON.stringify(value).replaceAll('"', "'"));
        script += `${sql.replaceAll('?', () => values.shift()!)};\n`;
        return session.query(sql, parameters);
      },
    };
  };
  await extract({ connector: { ...connector, connect }, url, store: memoryStore() });
  return script;
}

interface Subject {
  readonly title: string;
  readonly connector: Connector;
  readonly url: string;
  readonly client: readonly string[];
  readonly columns: number;
}

async function besideClient(
  { scratch, rounds }: SuiteContext,
  { title, connector, url, client, columns }: Subject,
): Promise<void> {
  const [store, script, dump] = [join(scratch, 'store'), join(scratch, 'queries.sql'), join(scratch, 'dump')];
  writeFileSync(script, await queriesOf(connector, url));
  const clientSeconds: number[] = [];
  await compare(title, rounds, {
    async 'Its own client, the same queries'() {
      const redirected = ['sh', '-c', 'exec "$@" < "$SCRIPT" > "$DUMP"', 'sh', ...client];
      const { seconds } = await measureProcess(redirected, { SCRIPT: script, DUMP: dump });
      clientSeconds.push(seconds);
      return { seconds };
    },
    async 'quarrykit extract'() {
      rmSync(store, { recursive: true, force: true });
      const measured = await measureProcess([...quarrykit, 'extract', url, '--store', store, '--json']);
      const { counts, warnings } = JSON.parse(measured.stdout!) as RunSummary;
      assert.deepEqual([counts.Column, warnings], [columns, []]);
      return measured;
    },
  });
  console.log(
    `  The goal, twice the client and a second, is ${(2 * median(clientSeconds) + 1).toFixed(3)} s.`,
  );
}

const titleOf = (name: string, tables: number): string => `${name}: ${tables.toLocaleString('en')} tables`;

export async function onSqlite(context: SuiteContext): Promise<void> {
  const program = programPath('sqlite');
  assert(program);
  for (const tables of sizes) {
    const { script, columns } = catalogOf(tables);
    const file = join(context.scratch, `${tables}.db`);
    execFileSync(program, ['-bail', file], { input: `begin; ${script} commit;` });
    const client = [program, '-bail', '-readonly', file];
    await besideClient(context, {
      title: titleOf('SQLite', tables),
      connector: sqlite,
      url: `sqlite:${file}`,
      client,
      columns,
    });
  }
}

async function onServer(context: SuiteContext, flavour: 'mysql' | 'mariadb', name: string): Promise<void> {
  const server = await startMysql(flavour, { 'innodb-file-per-table': 'off' });
  assert(server);
  try {
    for (const tables of sizes) {
      const { script, columns } = catalogOf(tables);
      server.sql(`create database bench_${tables}; use bench_${tables}; ${script}`);
      const url = server.url(`bench_${tables}`);
      await besideClient(context, {
        title: titleOf(name, tables),
        connector: mysql,
        url,
        client: [...server.client, '--quick'],
        columns,
      });
    }
  } finally {
    await server.stop();
  }
}

export const onMysql = (context: SuiteContext): Promise<void> => onServer(context, 'mysql', 'MySQL');
export const onMariadb = (context: SuiteContext): Promise<void> => onServer(context, 'mariadb', 'MariaDB');
