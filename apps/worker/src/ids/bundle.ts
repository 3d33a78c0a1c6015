/** A task's folder as one object of the store, which is how it reaches workers. */
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { symlink } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, join, resolve } from 'node:path';
import {
  getBytes,
  hasCode,
  listObjects,
  localStore,
  QuarrykitError,
  type ObjectStore,
} from '@quarrykit/objectstore';
import { keyIn } from './inputs.js';

interface Bundle {
  readonly name: string;
  /** Each file's path, and its bytes in base64. */
  readonly files: [string, string][];
}

const MAX_BYTES = 200_000_000;

const digestOf = (bytes: string | Buffer): string => createHash('sha256').update(bytes).digest('hex');
const keyOf = (digest: string): string => `_ids/v1/scripts/${digest}`;

/** Gives the bundle's digest. Hidden files, such as `.env`, stay behind. */
export async function uploadTask(folder: string, store: ObjectStore, signal: AbortSignal): Promise<string> {
  const source = localStore(folder);
  const files = (await listObjects(source, '', { signal })).filter(
    ({ key }) =>
      !/(^|\/)\./.test(key) &&
      (keyIn(source, store.locate('')) === undefined || keyIn(store, source.locate(key)) === undefined),
  );
  if (files.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES) {
    const message = `${folder} holds over 200 MB, the most that is sent to workers. Keep data outside it.`;
    throw new QuarrykitError('TOO_LARGE', message);
  }
  const bundle: Bundle = { name: basename(resolve(folder)), files: [] };
  for (const { key } of files)
    bundle.files.push([key, (await getBytes(source, key, { signal })).toString('base64')]);
  const text = JSON.stringify(bundle);
  const digest = digestOf(text);
  if (!(await store.head(keyOf(digest), { signal }))) await store.put(keyOf(digest), text, { signal });
  return digest;
}

/** Unpacks a task below an empty folder, and gives its path. It can import the packages that this command can. */
export async function unpackTask(digest: string, store: ObjectStore, parent: string): Promise<string> {
  const bytes = await getBytes(store, keyOf(digest)).catch((cause: unknown) => {
    if (!hasCode(cause, 'NOT_FOUND')) throw cause;
    const message = `The task is not in the worker's store, ${store.locate('')}. Give the worker and ids run the same --store.`;
    throw new QuarrykitError('NOT_FOUND', message, { cause });
  });
  if (digestOf(bytes) !== digest)
    throw new QuarrykitError(
      'INVALID_TASK',
      `${store.locate(keyOf(digest))} was changed after it was sent. Delete it.`,
    );
  const { name, files } = JSON.parse(bytes.toString()) as Bundle;
  const target = localStore(join(parent, 'task'));
  for (const [key, content] of files) await target.put(`${name}/${key}`, Buffer.from(content, 'base64'));
  const packages = createRequire(import.meta.url)
    .resolve.paths('commander')
    ?.find((path) => existsSync(join(path, '@quarrykit')));
  if (packages) await symlink(packages, join(parent, 'node_modules'), 'junction');
  return target.locate(name);
}
