import { mkdir, mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { makeFolder } from '../src/local/file-system.js';

vi.mock('node:fs/promises', async (original) => {
  const actual = await original();
  return { ...actual, mkdir: vi.fn(actual.mkdir) };
});

async function newFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'quarrykit-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  return folder;
}

test.each(['ENOENT', 'ENOTDIR'])('a folder is made though a vanishing parent gives %s', async (code) => {
  const folder = join(await newFolder(), 'a/b');
  vi.mocked(mkdir).mockRejectedValueOnce(Object.assign(new Error(code), { code }));
  await makeFolder(folder);
  expect((await stat(folder)).isDirectory()).toBe(true);
});

test('a folder cannot be made in a file', async () => {
  const file = join(await newFolder(), 'a');
  await writeFile(file, '');
  await expect(makeFolder(join(file, 'b/c'))).rejects.toMatchObject({ code: 'ENOTDIR' });
});
