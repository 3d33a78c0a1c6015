import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { getJson, localStore, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import { z } from 'zod';
import { check } from '../arguments.js';
import type { TaskFunction } from '../context/context.js';
import { IdsReference, type IdsLike } from '../schema/reference.js';

/** One function of a task script. */
export interface Task {
  readonly main: TaskFunction;
  readonly allowedIds?: readonly IdsLike[] | null;
  /** What outputs record as the script that made them. */
  readonly taskScript?: string;
}

const EXTENSIONS = ['.mjs', '.js', '.cjs', '.ts', '.mts', '.cts'];

const idsName = z.object({ namespace: z.string(), slug: z.string(), version: z.string() });
const configShape = z.object({
  functions: z
    .array(
      z.object({
        slug: z.string().min(1),
        function: z
          .string()
          .regex(/^[\w-]+([./][\w-]+)*\.[\w$]+$/, 'must be a module and its export, such as "main.main"'),
        allowedIds: z.union([z.array(idsName), idsName.transform((one) => [one])]).nullish(),
      }),
    )
    .min(1)
    .refine(
      (all) => new Set(all.map(({ slug }) => slug)).size === all.length,
      'two functions have the same slug',
    ),
});

const invalidTask = (message: string, cause?: unknown): QuarrykitError =>
  new QuarrykitError('INVALID_TASK', message, { cause });

async function importModule(path: string): Promise<Record<string, unknown>> {
  try {
    if (!path.endsWith('ts')) return (await import(pathToFileURL(path).href)) as Record<string, unknown>;
    // Node 20 cannot run TypeScript itself.
    const { createJiti } = await import('jiti');
    return await createJiti(path, { fsCache: false, interopDefault: false }).import(path);
  } catch (cause) {
    throw invalidTask(`${path} could not be loaded: ${messageOf(cause)}`, cause);
  }
}

/** Loads a function that a folder's `config.json` lists, in JavaScript or TypeScript. Its `slug` is needed if there are several. */
export async function loadTask(folder: string, slug?: string): Promise<Task> {
  const root = resolve(folder);
  const configPath = join(root, 'config.json');
  const config = await getJson(localStore(root), 'config.json');
  if (config === undefined) throw invalidTask(`${folder} is not a task's folder: it has no config.json.`);
  const { functions } = check(configShape, config, configPath, 'INVALID_TASK');
  const [entry, other] = functions.filter((each) => each.slug === (slug ?? each.slug));
  if (!entry || other)
    throw invalidTask(
      `Choose a function of ${configPath} by its slug (--function): ${functions.map((each) => each.slug).join(', ')}.`,
    );
  const allowedIds = entry.allowedIds && entry.allowedIds.map((ids) => new IdsReference(ids));

  const parts = entry.function.split('.');
  const name = parts.pop()!;
  const stem = join(root, ...parts);
  const [path, rival] = EXTENSIONS.map((extension) => stem + extension).filter((each) => existsSync(each));
  if (!path)
    throw invalidTask(
      `There is no module ${stem}, with any of ${EXTENSIONS.join(' ')}. Check ${configPath}.`,
    );
  if (rival) throw invalidTask(`Both ${path} and ${rival} could be the task. Remove the one that is not.`);
  const module = await importModule(path);
  const main = module[name] ?? (module.default as typeof module | undefined)?.[name];
  if (typeof main !== 'function')
    throw invalidTask(`${path} exports no function named ${name}. Check ${configPath}.`);
  return { main: main as TaskFunction, allowedIds, taskScript: `${basename(root)}:${entry.slug}` };
}
