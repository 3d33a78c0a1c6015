import { readFileSync } from 'node:fs';
import { checkConnector, extractCatalog } from '@quarrykit/sql-extraction/testing';
import { startPostgres } from '@quarrykit/test-servers';
import PgBoss from 'pg-boss';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { postgres } from '../dist/index.js';

const server = await startPostgres();
afterAll(() => server?.stop());

server?.sql('postgres', `create database zoo; create role reader login password 'reader-password'`);
server?.sql('zoo', readFileSync(new URL('shapes.sql', import.meta.url)));

const crawl = (metadata = {}, url = server.url('zoo')) =>
  extractCatalog({ connector: postgres, url, metadata });

test.skipIf(!server)('it conforms', async () => {
  server.sql('postgres', 'create database checked');
  const execute = (statement) => server.sql('checked', statement);
  await checkConnector({ connector: postgres, url: server.url('checked'), execute });
  server.sql('postgres', 'drop database checked');
});

describe.skipIf(!server).each([
  ['the owner', []],
  ['a role that can only connect', ['reader', 'reader-password']],
])('as %s', (_, login) => {
  let at, paths, target, entities;
  beforeAll(async () => ({ at, paths, target, entities } = await crawl({}, server.url('zoo', ...login))));

  const attributes = (path) => at(`zoo/public/${path}`).attributes;
  const custom = (path) => at(`zoo/public/${path}`).customAttributes;
  const columnsOf = (name) =>
    entities
      .filter(
        ({ typeName, attributes }) =>
          typeName === 'Column' && (attributes.tableName ?? attributes.viewName) === name,
      )
      .map((entity) => entity.attributes.name);

  test("the URL's database is the scope, without the system's schemas", () => {
    expect(paths('Database')).toEqual(['zoo']);
    expect(paths('Schema')).toEqual([
      "zoo/it's; xxx",
      'zoo/old',
      'zoo/pre_qa',
      'zoo/public',
      'zoo/qa',
      'zoo/qa2',
    ]);
    expect(at('zoo').attributes.schemaCount).toBe(6);
    expect(at('zoo/old').attributes).toMatchObject({
      description: 'No longer written',
      tableCount: 0,
      viewsCount: 1,
    });
  });

  test('names are exact', () => {
    expect([columnsOf('Box'), columnsOf('box')]).toEqual([['Size', 'size'], ['weight']]);
    expect(['in%2Fout/n', 'in/out%2Fn', 'in/out%252Fn'].map((path) => attributes(path).name)).toEqual([
      'n',
      'out/n',
      'out%2Fn',
    ]);
    expect(columnsOf('maß 🧭')).toEqual(['a.b', 'the "best"', 'line\nbreak', '__proto__']);
  });

  test('a dropped column leaves a gap, and a comment stays as written', () => {
    expect(columnsOf('gapped')).toEqual(['one', 'three']);
    expect(attributes('gapped/three')).toMatchObject({
      order: 3,
      description: ' a Map<K, V>  where 1 < n > 0 ',
    });
  });

  test('tables with no columns, on another server or by inheritance are Tables', () => {
    const tables = ['bare', 'distant', 'bird'].map((name) => at(`zoo/public/${name}`));
    expect(tables.map(({ typeName, attributes }) => [typeName, attributes.columnCount])).toEqual([
      ['Table', 0],
      ['Table', 1],
      ['Table', 2],
    ]);
  });

  test('types read as they were declared', () => {
    expect(columnsOf('kinds').map((name) => attributes(`kinds/${name}`).dataType)).toEqual([
      'mood[]',
      'old.mood',
      'label',
      'numeric(9,3)',
      'character varying(4)[]',
      'character(2)',
    ]);
    expect(attributes('kinds/money')).toMatchObject({ precision: 9, numericScale: 3, isNullable: true });
    expect(attributes('kinds/code').maxLength).toBe(2);
    expect(attributes('kinds/title').isNullable).toBe(false);
  });

  test('identity, default and generated are told apart', () => {
    const traits = (name) => [
      custom(name).is_identity,
      custom(name).is_generated,
      attributes(name).defaultValue,
    ];
    expect(traits('derived/id')).toEqual(['YES', 'NO', undefined]);
    expect(traits('derived/base')).toEqual(['NO', 'NO', '3']);
    expect(traits('derived/feeling')).toEqual(['NO', 'NO', "'calm'::mood"]);
    expect(traits('derived/doubled')).toEqual(['NO', 'YES', undefined]);
    expect(custom('derived/doubled').generation_expression).toBe('(base * 2)');
  });

  test('keys pair their columns in order', () => {
    expect(custom('grid')).toMatchObject({ primary_key: ['y', 'x'], unique_keys: [['tag']] });
    expect(custom('pin').foreign_keys).toEqual([
      {
        name: 'on_grid',
        columns: ['q', 'p'],
        target_catalog: 'zoo',
        target_schema: 'public',
        target_table: 'grid',
        target_columns: ['y', 'x'],
      },
    ]);
    expect(['q', 'p'].map((name) => target(attributes(`pin/${name}`).foreignKeyFrom))).toEqual([
      'zoo/public/grid/y',
      'zoo/public/grid/x',
    ]);
    expect(attributes('passport/id')).toMatchObject({ isPrimary: true, isForeign: true });
    expect(custom('remark').foreign_keys.map((key) => key.target_table)).toEqual(['logs']);
  });

  test('a partition names its own parent', () => {
    expect(attributes('logs')).toMatchObject({
      isPartitioned: true,
      partitionCount: 2,
      partitionStrategy: 'LIST',
    });
    expect(attributes('logs/region')).toMatchObject({ isPartition: true, partitionOrder: 1 });
    expect(paths('TablePartition').map((path) => [path, target(at(path).attributes.parentTable)])).toEqual([
      ['zoo/old/logs_north', 'zoo/public/logs'],
      ['zoo/public/logs_south', 'zoo/public/logs'],
      ['zoo/public/logs_south_early', 'zoo/public/logs_south'],
    ]);
    expect(at('zoo/old/logs_north').attributes.constraint).toBe('FOR VALUES IN (1)');
  });

  test('views have columns, definitions and lineage', () => {
    expect([columnsOf('placed'), columnsOf('frozen')]).toEqual([['p', 'tag'], ['p']]);
    expect(attributes('placed').definition).toMatch(/^CREATE OR REPLACE VIEW placed AS SELECT.*JOIN grid/s);
    expect(at('zoo/old/frozen').attributes.definition).toMatch(/^CREATE MATERIALIZED VIEW frozen AS SELECT/);
    const lineage = paths('Process').map((path) => at(path).attributes);
    expect(lineage.map(({ inputs, outputs }) => [inputs.map(target), outputs.map(target)])).toEqual([
      [['zoo/public/placed'], ['zoo/old/frozen']],
      [['zoo/public/grid', 'zoo/public/pin'], ['zoo/public/placed']],
    ]);
  });

  test('overloads differ by their argument types', () => {
    const functions = ['half(integer)', 'half(mood)', 'pins()', 'total(integer)', 'unnest(smallint[])'];
    expect(paths('Function')).toEqual(functions.map((name) => `zoo/public/${name}`));
    expect(attributes('half(mood)').functionArguments).toEqual(['mood', 'OUT a text', 'OUT b text']);
    expect(attributes('half(integer)')).toMatchObject({
      functionType: 'Scalar',
      functionReturnType: 'integer',
      functionLanguage: 'sql',
    });
    expect(attributes('pins()')).toMatchObject({ functionType: 'Tabular', functionArguments: [] });
    expect(paths('Procedure')).toEqual(['zoo/old/_procedures_/purge(interval)']);
    expect(at(paths('Procedure')[0]).attributes).toMatchObject({
      description: 'Runs weekly',
      definition: expect.stringContaining('select 1'),
    });
  });

  test('a table has a row estimate once it has been analysed', () => {
    expect(attributes('counted')).toMatchObject({ rowCount: 42, sizeBytes: 8192 });
    expect(attributes('placed')).not.toHaveProperty('rowCount');
  });
});

describe.skipIf(!server)('filters', () => {
  test('match whole names, and what they leave out stays as a name', async () => {
    const { paths, at } = await crawl({
      'include-filter': { zoo: ['qa', 'old'] },
      'temp-table-regex': '^scratch_\\d{2}$',
    });
    expect(paths('Schema')).toEqual(['zoo/old', 'zoo/qa']);
    expect(paths('Column').filter((path) => path.startsWith('zoo/qa'))).toEqual(['zoo/qa/scratch_kept/n']);
    expect(at('zoo/qa/scratch_kept/n').customAttributes.foreign_key_targets).toEqual([
      'zoo.public.person.id',
    ]);
    expect(at('zoo/old/_processes_/frozen').customAttributes.input_names).toEqual(['zoo.public.placed']);
    expect(at('zoo/old/logs_north').customAttributes.parent_table).toBe('zoo.public.logs');
  });

  test('are only regular expressions', async () => {
    const { paths, summary } = await crawl({
      'include-filter': { zoo: ["it's; (?:x){3}", "'; drop schema qa; --"] },
    });
    expect(paths('Schema')).toEqual(["zoo/it's; xxx"]);
    expect(summary.warnings).toEqual([`"zoo.'; drop schema qa; --" in the include filter matches nothing.`]);
  });

  test('that match nothing fail preflight, with what there is', async () => {
    await expect(crawl({ 'include-filter': { zoo: ['sales'] } })).rejects.toThrow(
      /match nothing.* postgres, .*zoo\.public/,
    );
    await expect(crawl({ 'include-filter': { farm: [] } })).rejects.toThrow(/match nothing.* postgres, zoo/);
  });
});

describe.skipIf(!server)('other databases', () => {
  test("pg-boss's schema matches information_schema, object for object", async () => {
    server.sql('postgres', 'create database queue');
    const boss = await new PgBoss({
      connectionString: server.url('queue'),
      supervise: false,
      schedule: false,
    }).start();
    await boss.createQueue('mail');
    await boss.stop({ graceful: false });

    const { entities } = await crawl({}, server.url('queue'));
    const ours = (types, fields) =>
      entities
        .filter(({ typeName }) => types.includes(typeName))
        .map(({ attributes }) => fields.map((field) => attributes[field] ?? '').join('|'))
        .sort();
    const theirs = (sql) => server.sql('queue', sql).split('\n').sort();
    const keyed = (type) => `exists (
      select from information_schema.key_column_usage k
      join information_schema.table_constraints using (constraint_schema, constraint_name, table_name)
      where constraint_type = '${type}' and k.table_name = c.table_name and k.column_name = c.column_name)::text`;

    expect(ours(['Table', 'TablePartition', 'View'], ['schemaName', 'name'])).toEqual(
      theirs(`select table_schema, table_name from information_schema.tables where table_schema = 'pgboss'`),
    );
    expect(
      ours(
        ['Column'],
        ['tableName', 'name', 'order', 'dataType', 'isNullable', 'defaultValue', 'isPrimary', 'isForeign'],
      ),
    ).toEqual(
      theirs(`select table_name, column_name, ordinal_position, (udt_schema || '.' || udt_name)::regtype, (is_nullable = 'YES')::text,
                     column_default, ${keyed('PRIMARY KEY')}, ${keyed('FOREIGN KEY')}
              from information_schema.columns c where table_schema = 'pgboss'`),
    );
    expect(ours(['Function', 'Procedure'], ['name'])).toEqual(
      theirs(`select routine_name from information_schema.routines where routine_schema = 'pgboss'`),
    );
    expect(ours(['Column'], ['name']).length).toBeGreaterThan(50);
  });

  test('a comment of several megabytes arrives whole', async () => {
    server.sql('postgres', 'create database wordy');
    const comment = 'é.'.repeat(2_000_000);
    server.sql('wordy', `create table t (a int, b int); comment on column t.a is '${comment}'`);
    const { at, summary } = await crawl({}, server.url('wordy'));
    expect(at('wordy/public/t/a').attributes.description === comment).toBe(true);
    expect(summary.counts.Column).toBe(2);
  });
});
