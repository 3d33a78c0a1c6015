import { randomUUID } from 'node:crypto';
import { QuarrykitError, type ObjectStore } from '@quarrykit/objectstore';
import { z } from 'zod';
import { check } from '../arguments.js';
import { orgShape, sourceShape } from '../lake/add-file.js';
import { Lake } from '../lake/lake.js';
import type { FileReference } from '../lake/record.js';
import { AllowedIds, chooseIds } from '../schema/allowed-ids.js';
import { SchemaCatalog } from '../schema/catalog.js';
import type { JsonObject } from '../schema/json.js';
import type { IdsLike, IdsName } from '../schema/reference.js';
import { annotating } from './annotating.js';
import type { Context } from './context.js';
import { taskLogger, type LogEntry } from './logger.js';
import { reading } from './reading.js';
import { Scope } from './scope.js';
import { isSecretReference, Secrets } from './secrets.js';
import { writing } from './writing.js';

export interface ContextOptions {
  readonly store: ObjectStore;
  readonly inputFile: FileReference;
  /** Left out, any IDS may be written if the call names it. Null or empty, none may. */
  readonly allowedIds?: readonly IdsLike[] | null;
  /** Default: those under `ids/` in the store. Share one between contexts, so that each schema is compiled once. */
  readonly schemas?: SchemaCatalog;
  /** Default: `local`. */
  readonly orgSlug?: string;
  /** Default: `pipeline`. */
  readonly pipelineId?: string;
  /** Default: a new one, as for `taskId`. */
  readonly workflowId?: string;
  readonly taskId?: string;
  /** What outputs record as the script that made them. */
  readonly taskScript?: string;
  /** A value of the form `{ ssm: path }` is replaced by that secret. */
  readonly pipelineConfig?: Readonly<JsonObject>;
  readonly secrets?: Secrets;
  readonly onLog?: (entry: LogEntry) => void;
  readonly signal?: AbortSignal;
}

const idsShape = z.object({
  orgSlug: orgShape,
  pipelineId: sourceShape.default('pipeline'),
  workflowId: z.string().min(1).default(randomUUID),
  taskId: z.string().min(1).default(randomUUID),
});

const validateShape = z.strictObject({
  data: z.unknown(),
  namespace: z.string().optional(),
  slug: z.string().optional(),
  version: z.string().optional(),
  ignoreAllowedIds: z.boolean().optional(),
});

export const identityOf = (options: Partial<z.infer<typeof idsShape>>): z.infer<typeof idsShape> =>
  check(idsShape, options, 'The task');

async function withSecrets(config: Readonly<JsonObject>, secrets: Secrets): Promise<JsonObject> {
  const resolved = structuredClone<JsonObject>(config);
  for (const [key, value] of Object.entries(config)) {
    if (!isSecretReference(value) || (resolved[key] = await secrets.get(value.ssm)) !== null) continue;
    throw new QuarrykitError(
      'SECRET_NOT_FOUND',
      `The setting "${key}" needs the secret "${value.ssm}", which is not set.`,
    );
  }
  return resolved;
}

export async function buildContext(options: ContextOptions, lake: Lake, scope: Scope): Promise<Context> {
  const { secrets = new Secrets(), schemas = new SchemaCatalog([options.store]), taskScript } = options;
  const identity = identityOf(options);
  const { orgSlug, pipelineId, workflowId, taskId } = identity;
  const allowed =
    options.allowedIds === undefined ? undefined : new AllowedIds(options.allowedIds ?? [], orgSlug);
  const input = await lake.resolve(options.inputFile);
  const logger = taskLogger(
    { traceId: input.metadata.ts_trace_id, taskId, workflowId },
    secrets,
    options.onLog,
  );
  const provenance = {
    ...{ ts_pipeline_id: pipelineId, ts_workflow_id: workflowId, ts_task_id: taskId },
    ...(taskScript && { ts_task_script: taskScript }),
  };

  const context: Context = {
    ...identity,
    ...reading(lake, scope),
    ...annotating(lake, scope),
    ...writing({
      ...{ lake, scope, input, provenance },
      choose: (ids) => chooseIds(allowed, ids),
      schemaOf: (ids) => schemas.get(ids, orgSlug),
    }),
    createdAt: new Date().toISOString(),
    inputFile: lake.pointerTo(input),
    pipelineConfig: await withSecrets(options.pipelineConfig ?? {}, secrets),
    signal: scope.signal,
    get tmpDir() {
      return scope.tmpDir;
    },
    get allowedIds() {
      if (allowed) return allowed;
      throw new QuarrykitError(
        'NO_ALLOWED_IDS',
        'This function has no allowedIds. List them in config.json.',
      );
    },
    async getIds(...name) {
      const ids = name.length === 1 ? name[0] : { namespace: name[0], slug: name[1], version: name[2] };
      return structuredClone((await schemas.get(ids, orgSlug)).json);
    },
    async validateIds(call) {
      const { data, ignoreAllowedIds, ...name } = check(validateShape, call, 'validateIds');
      const named =
        (name.namespace ?? name.slug ?? name.version) === undefined ? undefined : (name as IdsName);
      const ids = chooseIds(ignoreAllowedIds && named ? undefined : allowed, named);
      return (await schemas.get(ids, orgSlug)).validate(data);
    },
    resolveSecret: async (value) =>
      (isSecretReference(value) ? await secrets.get(value.ssm) : value) as never,
    getLogger: () => logger,
    raiseFatalError(message) {
      throw new QuarrykitError('TASK_FATAL', message);
    },
  };
  // So that spreading or logging a context neither throws nor makes a folder.
  return Object.defineProperties(context, {
    allowedIds: { enumerable: false },
    tmpDir: { enumerable: false },
  });
}

/** A context whose writes are published at once. Disposing of it deletes its temporary files. */
export async function createContext(options: ContextOptions): Promise<Context & AsyncDisposable> {
  const scope = new Scope(options.signal);
  const lake = new Lake({ store: options.store, orgSlug: identityOf(options).orgSlug, signal: scope.signal });
  return Object.assign(await buildContext(options, lake, scope), {
    [Symbol.asyncDispose]: () => scope.close(),
  });
}
