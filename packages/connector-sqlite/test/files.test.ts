import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { sqlite } from '../dist/index.js';
import { crawl, freshPath, sqlite3, written } from './files.js';

const beside = (path) => readdirSync(dirname(path));

describe.skipIf(!sqlite3)('a file', () => {
  test('that is missing is not created', async () => {
    const path = freshPath();
    await expect(crawl(path)).rejects.toMatchObject({
      code: 'DATABASE_REFUSED',
      message: expect.stringContaining('no such file'),
    });
    expect(beside(path)).toEqual([]);
    await expect(crawl(dirname(path))).rejects.toThrow('it is not a file');
    await expect(crawl('')).rejects.toMatchObject({ code: 'INVALID_URL' });
  });

  test.for([
    ['of another kind', () => Buffer.from('id,name\n1,Ada\n'.repeat(50))],
    [
      'that is cut short',
      () => readFileSync(written('create table a (x); create table b (x)')).subarray(0, 5000),
    ],
  ])('%s is refused, and left as it is', async ([, content]) => {
    const [path, bytes] = [freshPath(), content()];
    writeFileSync(path, bytes);
    await expect(crawl(path)).rejects.toMatchObject({ code: 'DATABASE_REFUSED', retryable: false });
    expect([readFileSync(path), beside(path)]).toEqual([bytes, ['a.db']]);
  });

  test('from a later SQLite loses only the columns of what cannot be parsed, and says so', async () => {
    const { paths, summary } = await crawl(
      written(`
        create table later (n default 1_000 unique); create table plain (n);
        create trigger guard before insert on plain begin select raise(abort, 'no ' || new.n); end;`),
    );
    expect(['Table', 'Column'].flatMap(paths)).toEqual([
      'a.db/main/later',
      'a.db/main/plain',
      'a.db/main/plain/n',
    ]);
    expect(summary.warnings).toEqual([expect.stringMatching(/^a.db.main.later: .*later SQLite/)]);
  });

  test('of no bytes is an empty database, as it is to SQLite', async () => {
    const path = freshPath();
    writeFileSync(path, '');
    expect((await crawl(path)).summary.counts).toEqual({ Database: 1, Schema: 1 });
    expect(readFileSync(path)).toHaveLength(0);
  });

  test.for(['journal_mode = wal', 'journal_mode = delete', `encoding = 'UTF-16be'`])(
    'with %s is read without a trace',
    async (pragma) => {
      const path = written(`pragma ${pragma}; create table "größe" (x)`, freshPath('a b?mode=rwc#%41.db'));
      const bytes = readFileSync(path);
      expect((await crawl(`//${path}`)).paths('Column')).toEqual(['a b?mode=rwc#%41.db/main/größe/x']);
      expect([readFileSync(path), beside(path)]).toEqual([bytes, ['a b?mode=rwc#%41.db']]);
    },
  );

  test('that is being written shows what is committed to its log, and no more', async () => {
    const path = freshPath();
    const writer = spawn(sqlite3, [path]);
    onTestFinished(() => void writer.kill());
    writer.stdin.write(
      `.output /dev/null\npragma journal_mode = wal;\n.output\ncreate table logged (x); begin; create table pending (x); select 1;\n`,
    );
    await once(writer.stdout, 'data');
    const before = [path, `${path}-wal`].map((file) => readFileSync(file));
    expect((await crawl(path)).paths('Table')).toEqual(['a.db/main/logged']);
    expect([path, `${path}-wal`].map((file) => readFileSync(file))).toEqual(before);
  });

  test('at rest that is written during a read has to be read again', async () => {
    const path = written('pragma journal_mode = wal; create table t (x)');
    const session = await sqlite.connect({ url: `sqlite:${path}` });
    onTestFinished(() => session.close());
    await session.query('select sql from sqlite_master');
    written('alter table t add y', path);
    await expect(session.query('select sql from sqlite_master')).rejects.toMatchObject({ retryable: true });
  });

  test('is let go at once when its session closes, even in the middle of a query', async () => {
    const path = written('create table t (x)');
    const session = await sqlite.connect({ url: `sqlite:${path}` });
    expect(await session.query('select name from sqlite_master where type = ?', ['table'])).toEqual([
      { name: 't' },
    ]);
    const endless = session.query(
      'with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n',
    );
    await Promise.all([session.close(), expect(endless).rejects.toMatchObject({ code: 'QUERY_FAILED' })]);
    written('create table u (x)', path);
  });
});
