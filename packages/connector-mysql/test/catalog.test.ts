import { readFileSync } from 'node:fs';
import { preflight } from '@quarrykit/sql-extraction';
import { checkConnector, extractCatalog } from '@quarrykit/sql-extraction/testing';
import { startMysql } from '@quarrykit/test-servers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { mysql } from '../dist/index.js';

for (const flavour of ['mariadb', 'mysql']) {
  const server = await startMysql(flavour);
  afterAll(() => server?.stop());
  const isMariadb = flavour === 'mariadb';
  const crawl = (url, metadata = {}) => extractCatalog({ connector: mysql, url, metadata });

  describe.skipIf(!server)(flavour, () => {
    let catalog;
    beforeAll(async () => {
      server.sql(readFileSync(new URL('shapes.sql', import.meta.url)));
      // Settings that would cut results short, or change how definitions are quoted.
      server.sql(`set global sql_select_limit = 2, global sql_mode = 'ANSI_QUOTES'`);
      catalog = await crawl(server.url());
      server.sql(`set global sql_select_limit = default, global sql_mode = default`);
    });
    const attributes = (path) => catalog.at(`def/Rental/${path}`).attributes;
    const custom = (path) => catalog.at(`def/Rental/${path}`).customAttributes;
    const below = (path) => catalog.paths('Column').flatMap((each) => each.split(`def/${path}/`).slice(1));
    const inputs = (view) => attributes(`_processes_/${view}`).inputs.map(catalog.target);

    test('it conforms', async () => {
      server.sql('create database checked');
      const execute = (statement) => server.sql(`use checked; ${statement}`);
      await checkConnector({ connector: mysql, url: server.url('checked'), execute });
      server.sql('drop database checked');
    });

    test("each database but the system's is a schema of def", () => {
      expect(catalog.paths('Database')).toEqual(['def']);
      expect(catalog.paths('Schema')).toEqual(['def/Rental', "def/it's; odd", 'def/rental']);
    });

    test("the URL's database is the scope, unless a filter names others", async () => {
      const url = server.url('rental').replace('mysql:', 'mariadb:');
      const own = await crawl(url);
      expect(['Table', 'Procedure'].flatMap(own.paths)).toEqual([
        'def/rental/film',
        'def/rental/loan',
        'def/rental/_procedures_/restock',
      ]);
      expect(own.at('def/rental/loan/box').customAttributes.foreign_key_targets).toEqual([
        'def.Rental.Box.size',
      ]);
      expect((await crawl(url, { 'include-filter': { def: ["it's.*"] } })).paths('Schema')).toEqual([
        "def/it's; odd",
      ]);
    });

    test('names are exact, and those that differ only in case stay apart', () => {
      expect(below("it's; odd/in%2Fout")).toEqual(['__proto__', 'größe', 'say `hi`']);
      expect(['Rental/Box', 'Rental/box', 'Rental/Crate', 'rental/film'].map(below)).toEqual([
        ['size'],
        ['weight'],
        ['size'],
        ['lower_case'],
      ]);
      expect([custom('Box').primary_key, custom('box').primary_key]).toEqual([['size'], undefined]);
      expect([inputs('Crate'), inputs('crate')]).toEqual([['def/Rental/Box'], ['def/Rental/box']]);
    });

    test("a table's columns come together and in order, however many there are", async () => {
      const names = Array.from({ length: 900 }, (_, n) => `c${900 - n}`);
      const tables = Array.from(
        { length: 7 },
        (_, n) => `create table wide.t${n} (${names.join(' int, ')} int);`,
      );
      server.sql(`create database wide; ${tables.join('')}`);
      const { entities } = await crawl(server.url('wide'));
      server.sql('drop database wide');
      const columns = entities.filter(({ typeName }) => typeName === 'Column');
      expect(columns.map(({ attributes }) => attributes.name)).toEqual(tables.flatMap(() => names));
    });

    test('types and comments are whole', () => {
      expect(attributes('film')).toMatchObject({ description: 'VIEW', columnCount: 11, rowCount: 0 });
      expect(custom('film').engine).toBe('InnoDB');
      expect(attributes('film/title')).toMatchObject({
        dataType: 'varchar(128)',
        maxLength: 128,
        isNullable: false,
        order: 2,
        description: 'As on the <cover>, même en français',
      });
      expect(attributes('film/rating').dataType).toBe(`enum('G','PG,13','it''s')`);
      expect(attributes('film/rate')).toMatchObject({ precision: 4, numericScale: 2, defaultValue: '4.99' });
      expect(attributes('film/id').dataType).toMatch(/^smallint.* unsigned$/);
      expect(attributes('film/plot')).not.toHaveProperty('description');
    });

    test('defaults read the same on both servers', () => {
      expect(
        ['none', 'word', 'blank', 'awkward', 'quoted'].map(
          (name) => attributes(`presets/${name}`).defaultValue,
        ),
      ).toEqual([undefined, 'NULL', '', "it's \\ a\nb", "'a'"]);
      expect(attributes('presets/computed').defaultValue.replaceAll('_utf8mb4', '')).toBe(
        `concat('a','é日')`,
      );
    });

    test('generated, auto-increment and default are three things', () => {
      expect(custom('film/id')).toMatchObject({ is_auto_increment: 'YES', is_generated: 'NO' });
      expect(custom('film/changed')).toMatchObject({
        is_generated: 'NO',
        extra_info: expect.stringContaining('on update'),
      });
      expect(custom('film/doubled')).toMatchObject({
        is_generated: 'YES',
        generation_expression: expect.stringContaining('`rate` * 2'),
      });
      expect(custom('film/label').generation_expression.replace('_utf8mb4', '')).toBe(
        "concat(`title`,'\\'s')",
      );
    });

    test('keys keep their order, their names and their targets', () => {
      expect(custom('shelf').primary_key).toEqual(['slot', 'aisle']);
      expect(custom('film').unique_keys).toEqual([['title', 'language_id']]);
      expect(custom('film').foreign_keys.map(({ name }) => name)).toEqual(['original', 'spoken']);
      const targetOf = (path) => catalog.target(catalog.at(`def/${path}`).attributes.foreignKeyFrom);
      expect(
        ['Rental/copy/s', 'Rental/copy/a', 'Rental/film/language_id', 'rental/loan/box'].map(targetOf),
      ).toEqual(['shelf/slot', 'shelf/aisle', 'language/id', 'Box/size'].map((path) => `def/Rental/${path}`));
    });

    test('a table lists its partitions', () => {
      expect(attributes('payment')).toMatchObject({
        isPartitioned: true,
        partitionStrategy: 'RANGE',
        partitionCount: 2,
      });
      expect(custom('payment').partitions).toEqual([
        { name: 'early', bound: '2020', description: 'Closed', subpartitions: ['earlysp0', 'earlysp1'] },
        { name: 'late', bound: 'MAXVALUE', subpartitions: ['latesp0', 'latesp1'] },
      ]);
      expect(attributes('payment/paid on').isPartition).toBe(true);
      expect(custom('spread').partition_key).toEqual(['id']);
    });

    test('views have a definition and lineage, and no description', () => {
      expect(attributes('film_list').definition).toMatch(/^CREATE OR REPLACE VIEW `film_list` AS select /);
      expect(attributes('film_list')).not.toHaveProperty('description');
      expect(inputs('film_list')).toEqual(['def/Rental/film', 'def/Rental/language', 'def/rental/film']);
      expect(inputs('counted')).toEqual(['def/Rental/copy', 'def/Rental/film_list']);
    });

    test('a broken view is kept, with the only warning', () => {
      expect(attributes('orphan').columnCount).toBe(0);
      expect(custom('_processes_/orphan').input_names).toEqual(['def.Rental.gone']);
      expect(catalog.summary.warnings).toEqual([expect.stringMatching(/^def.Rental.orphan: .*no columns/)]);
    });

    test('an error is no comment, a key finds a target made later, and calls may hold queries', async () => {
      server.sql(`
        create database aged; use aged; set foreign_key_checks = 0;
        create table a_merge (n int) engine = merge union = (nowhere);
        create table b_next (n int, foreign key (n) references later (ID)) comment 'Its own';
        create table later (id int primary key);
        create view v as select cast((select max(id) from later) as char charset latin1) as n
          from b_next lock in share mode`);
      const { at, target } = await crawl(server.url('aged'));
      server.sql('drop database aged');
      const [merge, next] = ['a_merge', 'b_next'].map((name) => at(`def/aged/${name}`).attributes);
      expect([merge.description, next.description]).toEqual([undefined, 'Its own']);
      expect(target(at('def/aged/b_next/n').attributes.foreignKeyFrom)).toBe('def/aged/later/id');
      expect(at('def/aged/_processes_/v').attributes.inputs.map(target)).toEqual([
        'def/aged/b_next',
        'def/aged/later',
      ]);
    });

    test('routines are whole, and may share a name with each other or a table', () => {
      expect(attributes('_procedures_/restock')).toMatchObject({
        description: 'Counts copies',
        definition: expect.stringMatching(/^CREATE .*select 'it''s' into/s),
      });
      expect(custom('_procedures_/restock').arguments).toEqual([
        expect.stringMatching(/^film int/),
        'OUT `how many` varchar(3)',
      ]);
      expect(attributes('restock')).toMatchObject({
        functionReturnType: 'decimal(5,2)',
        functionLanguage: 'SQL',
      });
      expect(attributes('_functions_/shelf').functionArguments).toEqual([]);
    });

    test('an account that may only select sees every table and key, and is told what it cannot see', async () => {
      server.sql(`create user reader identified by 'reader-password'; grant select on *.* to reader`);
      server.sql(`create user narrow identified by 'narrow-password'; grant select on Rental.* to narrow`);
      const narrow = await crawl(server.url('Rental', 'narrow', 'narrow-password'));
      expect(narrow.paths('Table')).toEqual(
        catalog.paths('Table').filter((path) => path.startsWith('def/Rental/')),
      );
      expect(narrow.at('def/Rental/film').customAttributes).toEqual(custom('film'));
      expect(narrow.summary.warnings).toContainEqual(
        expect.stringMatching(/^Routines in Rental may be hidden/),
      );
      expect(narrow.summary.warnings).toContainEqual(expect.stringMatching(/^def.Rental.Crate: .*SHOW VIEW/));

      server.sql('grant show view on *.* to reader');
      const reader = await crawl(server.url('', 'reader', 'reader-password'));
      for (const type of ['Table', 'View', 'Column', 'Function', 'Procedure'])
        expect(reader.paths(type)).toEqual(catalog.paths(type));
      expect(reader.summary.warnings).toEqual(catalog.summary.warnings);
    });

    test('a table whose columns are not granted is kept, with a warning that says so', async () => {
      server.sql(
        `create user partial identified by 'partial-password'; grant trigger on rental.* to partial`,
      );
      server.sql('grant select on rental.film to partial');
      const { paths, summary } = await crawl(server.url('rental', 'partial', 'partial-password'));
      expect(['Table', 'Column'].flatMap(paths)).toEqual([
        'def/rental/film',
        'def/rental/loan',
        'def/rental/film/lower_case',
      ]);
      expect(summary.warnings.slice(1)).toEqual([expect.stringMatching(/^def.rental.loan: .*SELECT/)]);
    });

    test("the server's own sys schema comes out whole when the URL names it", async () => {
      const { summary, at, target } = await crawl(server.url('sys'));
      const count = (from) => Number(server.sql(`select count(*) from information_schema.${from} = 'sys'`));
      const { View, Column, Function, Procedure } = summary.counts;
      expect([View, Column, Function + Procedure]).toEqual(
        ['views where table_schema', 'columns where table_schema', 'routines where routine_schema'].map(
          count,
        ),
      );
      expect(summary.warnings).toEqual([]);
      expect(at('def/sys/_processes_/session').attributes.inputs.map(target)).toContain(
        'def/sys/processlist',
      );
    });

    test.runIf(isMariadb)(
      'history, sequences and packages are kept, and a view that cannot be parsed is a warning',
      async () => {
        server.sql(`
        create database own comment 'Only here'; use own;
        create table kept (a int primary key) with system versioning;
        create view past as select a from kept for system_time all;
        create sequence ticket;
        create view next as select nextval(ticket) as n;
        create view long_join as select 1 as n from kept ${Array.from({ length: 59 }, (_, n) => `left join kept k${n} on 1`).join(' ')};
        set sql_mode = oracle;
        delimiter //
        create package tools as procedure p; end //
        create package body tools as procedure p as begin null; end; end //`);
        const { at, paths, summary } = await crawl(server.url('own'));
        expect(at('def/own').attributes.description).toBe('Only here');
        expect(paths('Table')).toEqual(['def/own/kept', 'def/own/ticket']);
        expect(at('def/own/kept').customAttributes).toMatchObject({
          table_type: 'SYSTEM VERSIONED TABLE',
          primary_key: ['a'],
        });
        expect(at('def/own/next').attributes.columnCount).toBe(1);
        expect(at('def/own/_processes_/long_join').attributes.inputs).toHaveLength(1);
        expect(paths('Procedure')).toEqual([
          'def/own/_procedures_/tools',
          'def/own/_procedures_/tools(body)',
        ]);
        expect(summary.warnings).toEqual([expect.stringMatching(/^def.own.past: .*could not be parsed/)]);
      },
    );

    test.runIf(!isMariadb)('an index on an expression is no unique key', async () => {
      server.sql('create database own; create table own.t (a int, b char(9), unique (a, (lower(b))))');
      const { at } = await crawl(server.url('own'));
      expect(at('def/own/t').attributes.columnCount).toBe(2);
      expect(at('def/own/t').customAttributes).not.toHaveProperty('unique_keys');
    });

    test.runIf(!isMariadb)("without TLS, the server's key is trusted only when the URL says so", async () => {
      server.sql(`create user fresh identified by 'fresh-password'; grant select on rental.* to fresh`);
      const url = `${server.url('rental', 'fresh', 'fresh-password')}?ssl-mode=disabled`;
      await expect(crawl(url)).rejects.toThrow('add allow-public-key-retrieval=true');
      expect((await crawl(`${url}&allow-public-key-retrieval=true`)).summary.counts.Table).toBe(2);
    });

    test('a wrong password and a missing database are final', async () => {
      const failureOf = (url) => preflight({ connector: mysql, url }).catch((error) => error);
      expect(await failureOf(server.url('', 'admin', 'wrong-canary'))).toMatchObject({
        code: 'LOGIN_FAILED',
        retryable: false,
        message: expect.not.stringContaining('canary'),
      });
      expect(await failureOf(server.url('nowhere'))).toMatchObject({
        code: 'DATABASE_REFUSED',
        message: expect.stringContaining('"nowhere"'),
      });
    });
  });
}
