import { localStore, memoryStore, type ObjectStore } from '@quarrykit/objectstore';
import type { Context, TaskInput } from './context/context.js';
import { createContext, type ContextOptions } from './context/create-context.js';
import type { LogEntry } from './context/logger.js';
import { Secrets } from './context/secrets.js';
import { addRawFile } from './lake/add-file.js';
import type { Attributes } from './lake/attributes.js';
import { chunksOf, type Content } from './lake/content.js';
import { SchemaCatalog } from './schema/catalog.js';
import { IdsReference } from './schema/reference.js';
import { loadTask } from './task/task-folder.js';

export interface TestOptions
  extends Attributes, Pick<ContextOptions, 'allowedIds' | 'orgSlug' | 'pipelineConfig'> {
  /** The input file's content. */
  readonly content: Content;
  /** Default: `input`. */
  readonly fileName?: string;
  /** A task's folder, to take the schemas and `allowedIds` from. */
  readonly taskFolder?: string;
  /** The slug of the function, if the folder has several. */
  readonly function?: string;
  /** Schemas by `namespace/slug:version`. Without `taskFolder` or `allowedIds`, these are the allowed ones. */
  readonly schemas?: Readonly<Record<string, object>>;
  readonly secrets?: Readonly<Record<string, string>>;
  /** Default: a new one in memory. */
  readonly store?: ObjectStore;
}

export interface TestTask extends AsyncDisposable {
  readonly input: TaskInput;
  readonly context: Context;
  readonly store: ObjectStore;
  /** What has been logged so far. */
  readonly logs: readonly LogEntry[];
}

/** The real context, over the memory store, with one input file in it. */
export async function testContext(options: TestOptions): Promise<TestTask> {
  const {
    content,
    fileName: path = 'input',
    taskFolder,
    store = memoryStore(),
    secrets = {},
    schemas,
  } = options;
  const given = memoryStore();
  await given.put('input', chunksOf(content));
  for (const [name, schema] of Object.entries(schemas ?? {}))
    await given.put(`ids/${new IdsReference(name).toTuple().join('/')}/schema.json`, JSON.stringify(schema));

  const task = taskFolder === undefined ? undefined : await loadTask(taskFolder, options.function);
  const logs: LogEntry[] = [];
  const context = await createContext({
    allowedIds: task ? task.allowedIds : schemas && Object.keys(schemas),
    ...options,
    store,
    inputFile: await addRawFile({ ...options, store, path, from: { store: given, key: 'input' } }),
    schemas: new SchemaCatalog([given, ...(taskFolder === undefined ? [] : [localStore(taskFolder)]), store]),
    secrets: new Secrets((name) => (Object.hasOwn(secrets, name) ? secrets[name] : undefined)),
    onLog: (entry) => logs.push(entry),
  });
  const input = { inputFile: context.inputFile };
  return { input, context, store, logs, [Symbol.asyncDispose]: async () => context[Symbol.asyncDispose]() };
}
