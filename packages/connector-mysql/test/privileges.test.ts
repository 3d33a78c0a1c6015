import { memoryStore } from '@quarrykit/objectstore';
import { diffRuns, extract } from '@quarrykit/sql-extraction';
import { startMysql } from '@quarrykit/test-servers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { mysql } from '../dist/index.js';

const shop = `
  create database my_shop; create database other; create database gone;
  create table other.t (a int);
  use my_shop;
  create table unseen (a int primary key); create table gone (a int);
  create table kept (a int, secret int, gone int, primary key (a, secret), foreign key (a) references unseen (a));
  create view seen as select a from unseen; create function half(n int) returns int deterministic return n div 2;
  create procedure unseen() select 1; create procedure gone() select 1;`;
const drops = `
  alter table my_shop.kept drop gone; drop table my_shop.gone; drop procedure my_shop.gone; drop database gone`;
const dropped = {
  schema: ['gone'],
  table: ['my_shop/gone', 'my_shop/gone/a'],
  column: ['my_shop/kept/gone'],
  routine: ['my_shop/_procedures_/gone'],
};

for (const flavour of ['mariadb', 'mysql']) {
  const server = await startMysql(flavour);
  afterAll(() => server?.stop());
  const isMariadb = flavour === 'mariadb';
  const accounts = [
    ['grant all on *.* to $', 'schema table column routine'],
    ['grant select on *.* to $', 'schema table column routine'],
    ['grant references on *.* to $', 'schema table column'],
    ['grant show view on *.* to $', 'schema table'],
    ['grant select on my_shop.* to $', 'table column'],
    ['grant all on `my\\_s%`.* to $', 'table column routine'],
    ['grant select on `%shop`.* to $; grant execute on `my\\_shop`.* to $', ''],
    ['grant select on my_shop.kept to $; grant execute on procedure my_shop.unseen to $', 'column'],
    ['grant select (a), update (a) on my_shop.kept to $', ''],
    ['grant show databases on *.* to $', 'schema'],
    [
      `grant select on my_shop.* to $; grant ${isMariadb ? 'select on mysql.proc' : 'show_routine on *.*'} to $`,
      'table column routine',
    ],
    [
      `create role inner_role; create role outer_role; grant select on *.* to inner_role; grant inner_role to outer_role;
       grant outer_role to $; set default role outer_role ${isMariadb ? 'for' : 'to'} $`,
      'schema table column routine',
    ],
    ['create role idle; grant select on *.* to idle; grant idle to $; grant select on other.* to $', ''],
  ];

  describe.skipIf(!server)(flavour, () => {
    const shared = { store: memoryStore(), database: '' };
    const run = async (user, { store, database } = shared) => {
      const { workflowId, runId, changes } = await extract({
        connector: mysql,
        url: server.url(database, user),
        store,
        confirmRemovals: true,
      });
      return { store, key: `artifacts/apps/quarrykit/workflows/${workflowId}/${runId}`, changes };
    };
    let first;
    beforeAll(async () => {
      server.sql(shop);
      first = await run();
      server.sql(drops);
    });
    async function removedFor(user, grants) {
      server.sql(`create user ${user} identified by 'admin-password'; ${grants.replaceAll('$', user)}`);
      const differences = [...(await diffRuns(first, await run(user))).differences];
      const removed = differences.filter(({ change }) => change === 'removed');
      // All that has changed is one table's number of columns, which only those who miss its column can tell.
      expect(
        differences.filter(({ change }) => change === 'changed').map(({ attributes }) => attributes),
      ).toEqual(
        removed.some(({ place }) => place.part === 'gone') ? [{ columnCount: { old: 3, new: 2 } }] : [],
      );
      return removed.map(({ qualifiedName }) => qualifiedName.split('/def/')[1]).sort();
    }
    const pathsOf = (kinds) =>
      kinds
        .split(' ')
        .flatMap((kind) => dropped[kind] ?? [])
        .sort();

    test.for(accounts.map((account, index) => [...account, `user${index}`]))(
      'after "%s", what is removed is: %s',
      async ([grants, kinds, user]) => {
        expect(await removedFor(user, grants)).toEqual(pathsOf(kinds));
      },
    );

    test('what those accounts could not see stayed known', async () => {
      expect((await run()).changes).toMatchObject({ added: 0, removed: 0 });
    });

    test.for([
      ['select (a) on $.t', 2],
      ['select on $.t', 2],
      ['select on $.v', 1],
      ['select (a) on $.v', 1],
      ['execute on function $.f', 1],
      ['select on $.*', 3],
    ])(
      'with no more than "%s", changes and diff both give just what was altered',
      async ([grant, altered]) => {
        const name = `narrow_${grant.replace(/\W+/g, '_')}`;
        server.sql(`
          create database ${name}; use ${name};
          create table parent (a int primary key);
          create table t (a int, secret int, primary key (a, secret), foreign key (a) references parent (a));
          create view v as select a, secret from t; create function f() returns int deterministic return 1;
          create user ${name} identified by 'admin-password'; grant ${grant.replace('$', name)} to ${name}`);
        onTestFinished(() => server.sql(`drop database ${name}`));
        const own = { store: memoryStore(), database: name };
        async function changedAfter(earlier) {
          const narrow = await run(name, own);
          const { counts } = await diffRuns(earlier, narrow);
          expect(narrow.changes).toEqual(counts);
          return counts.changed;
        }
        const whole = await run(undefined, own);
        expect(await changedAfter(whole)).toBe(0);
        expect((await run(undefined, own)).changes).toEqual({ added: 0, changed: 0, removed: 0 });

        server.sql(
          `alter table ${name}.t comment 'new', modify a int comment 'new'; alter function ${name}.f comment 'new'`,
        );
        expect(await changedAfter(whole)).toBe(altered);
        expect((await run(name, own)).changes.changed).toBe(0);
      },
    );

    test.runIf(!isMariadb)('a partial revoke hides its database, and no more', async () => {
      server.sql('set global partial_revokes = on');
      const all = 'grant select on *.* to $; revoke select on';
      expect(await removedFor('hosted', `${all} mysql.* from $`)).toEqual(
        pathsOf('schema table column routine'),
      );
      expect(await removedFor('barred', `${all} other.* from $`)).toEqual(pathsOf('table column routine'));
    });
  });
}
