import { getBytes } from '@quarrykit/objectstore';
import { describe, expect, test, vi } from 'vitest';
import { dataKeysIn, everyPair, gate, intercepted, keysIn, minioForFile, readAll, users } from './setting.js';

const minio = await minioForFile();
const path = 'out';

describe.each(everyPair(minio))('$format in $place', ({ newStore, Reader, Writer, extension }) => {
  function setUp() {
    const store = newStore();
    return {
      store,
      write: (rows: object[], options = {}) =>
        Writer.use({ path, store, chunkSize: 10, ...options }, (it) => it.write(rows)),
      read: () => readAll(new Reader({ path, store })),
      staged: async () => (await keysIn(store)).filter((key) => key.includes('_attempts')),
    };
  }

  test('a finished slot is refused, overwritten or appended to', async () => {
    const { store, write, read, staged } = setUp();
    await write(users(25));
    await expect(write(users(1))).rejects.toMatchObject({ code: 'SLOT_FINISHED' });
    expect(await write(users(5, 25), { mode: 'append' })).toMatchObject({ totalRecordCount: 5 });
    expect(await read()).toEqual(users(30));
    await write([{ other: true }], { mode: 'overwrite' });
    expect(await read()).toEqual([{ other: true }]);
    expect(await dataKeysIn(store)).toEqual([`out/chunk-0-part0${extension}`]);
    expect(await staged()).toEqual([]);
  });

  test('writers in different slots share a folder, read in natural order', async () => {
    const { write, read } = setUp();
    await Promise.all(Array.from({ length: 12 }, (_, i) => write(users(15, i * 15), { chunkStart: i })));
    await write(users(15, 30), { chunkStart: 2, mode: 'overwrite' });
    expect(await read()).toEqual(users(180));
  });

  test('a slot never replaces the files of another', async () => {
    const { write, read } = setUp();
    await write(users(5), { chunkStart: 1 });
    for (const mode of ['create', 'overwrite', 'append'])
      await expect(write(users(25), { mode })).rejects.toMatchObject({ code: 'SLOT_CONFLICT' });
    expect(await read()).toEqual(users(5));
  });

  test('nor does it when both claim at the same moment', async () => {
    const { store, write, read } = setUp();
    const claim = gate();
    const slow = write(users(25), {
      store: intercepted(store, (_, key) => key.endsWith('.manifest') && claim.pass()),
    });
    await claim.reached;
    await write(users(5, 100), { chunkStart: 1 });
    claim.open();
    await expect(slow).rejects.toMatchObject({ code: 'SLOT_CONFLICT' });
    expect(await read()).toEqual(users(5, 100));
  });

  test('of attempts that race, one wins, and `once` gives the others its result', async () => {
    const { store, read, staged } = setUp();
    const attempt = (n: number) =>
      Writer.once(
        { path, store, chunkSize: 10 },
        async (writer) => (await writer.write(users(10 + n, n * 100)), { n }),
      );
    const [first, ...others] = await Promise.all([1, 2, 3, 4].map(attempt));

    expect(others).toEqual([first, first, first]);
    expect(await read()).toEqual(users(10 + first!.result.n, first!.result.n * 100));
    const fill = vi.fn();
    expect(await Writer.once({ path, store }, fill)).toEqual(first);
    expect(fill).not.toHaveBeenCalled();
    expect(await staged()).toEqual([]);
  });

  test('appends at the same time all land', async () => {
    const { write, read } = setUp();
    await Promise.all([0, 1, 2, 3, 4].map((n) => write(users(12, n * 12), { mode: 'append' })));
    expect((await read()).sort((a, b) => Number(a.id) - Number(b.id))).toEqual(users(60));
  });

  test('an attempt that is still running adds nothing to the retry', async () => {
    const { store, write, read, staged } = setUp();
    const straggler = new Writer({ path, store, chunkSize: 10 });
    await straggler.write(users(45, 1000));
    await write(users(12));
    await straggler.write(users(45, 2000));
    expect(await read()).toEqual(users(12));
    await expect(straggler.close()).rejects.toMatchObject({ code: 'SLOT_FINISHED' });
    expect(await read()).toEqual(users(12));
    expect(await staged()).toEqual([]);
  });

  test('a writer that stalls while publishing cannot undo a later overwrite', async () => {
    const { store, write, read } = setUp();
    const copy = gate();
    const stalled = write(users(25), {
      store: intercepted(store, (call, key) => call === 'copy' && key.includes('chunk-1') && copy.pass()),
    });
    await copy.reached;
    await expect(read()).rejects.toThrow('has not finished');
    await write(users(15, 100), { mode: 'overwrite' });
    copy.open();
    await stalled;
    expect(await read()).toEqual(users(15, 100));
  });

  test('a reader sees one whole version while a slot is overwritten again and again', async () => {
    const { write, read } = setUp();
    const version = (n: number) => users(15 + (n % 2) * 20, n * 100);
    await write(version(0));
    let isWriting = true;
    const writes = (async () => {
      for (let n = 1; n <= 6; n++) await write(version(n), { mode: 'overwrite' });
    })().finally(() => (isWriting = false));
    while (isWriting) {
      const rows = await read().catch((error) => void expect(error.code).toBe('CHANGED_WHILE_READING'));
      if (rows) expect(rows).toEqual(version(Number(rows[0]!.id) / 100));
    }
    await writes;
    expect(await read()).toEqual(version(6));
  });

  test('files with its names but no manifest are replaced only on request', async () => {
    const { store, write, read } = setUp();
    await write(users(25));
    await store.delete((await keysIn(store)).filter((key) => key.includes('/_')));
    await store.put('out/notes.txt', 'mine');
    await expect(write(users(1))).rejects.toThrow('already exists');
    await write(users(3), { mode: 'overwrite' });
    expect(await read()).toEqual(users(3));
    expect(String(await getBytes(store, 'out/notes.txt'))).toBe('mine');
  });

  test('a file that is missing from a finished write is an error', async () => {
    const { store, write, read } = setUp();
    await write(users(25));
    await store.delete([`out/chunk-1-part0${extension}`]);
    await expect(read()).rejects.toMatchObject({
      code: 'FILE_MISSING',
      message: expect.stringContaining('chunk-1-part0'),
    });
  });
});
