import { isQuarrykitError, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import { readWorkflowArgs } from '@quarrykit/sql-extraction';
import {
  describeExtraction,
  scheduleExtraction,
  startExtraction,
  watchExtraction,
} from '@quarrykit/sql-extraction/client';
import type { WorkflowExecutionDescription } from '@temporalio/client';
import type { FastifyPluginCallbackZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { forgetCredential } from '../stored-credentials.js';
import { checkTemporal } from '../temporal/connection.js';
import { argsOfCaller } from './caller-args.js';
import { refusal } from './caller-source.js';
import { isBadRequest } from './errors.js';
import type { Service } from './service.js';
import { failure, idShape, outcome, responses, startRequest } from './shapes.js';

const runIds = z.object({ workflow_id: z.string(), run_id: z.string() });
const runParams = z.object({ workflow_id: idShape, run_id: idShape.describe('A run id, or "latest"') });
const runStatus = runIds.extend({
  status: z.string().describe('RUNNING, COMPLETED, FAILED, CANCELED, TERMINATED, TIMED_OUT or NOT_FOUND'),
  execution_duration_seconds: z.number(),
  last_executed_run_id: z.string().nullable(),
  summary: z.unknown().optional().describe("A completed run's output, counts, changes and warnings"),
  error: z.string().optional().describe('Why a run failed'),
});

async function start(service: Service, body: z.infer<typeof startRequest>): Promise<z.infer<typeof runIds>> {
  const { store, client, taskQueue } = service;
  const { workflow_id: workflowId, cron_schedule: cron, confirm_removals } = body;
  await checkTemporal(client);
  const stored = workflowId === undefined ? undefined : await readWorkflowArgs(service, workflowId);
  const changedArgs = { ...(await argsOfCaller(service, body, stored)), confirm_removals };
  const { credential_guid, ...rest } = { ...stored, ...changedArgs };
  if (credential_guid === undefined)
    throw refusal('Give credentials, a credential_guid, or the workflow_id of a config that has one.');
  const options = { store, taskQueue, workflowId, args: { ...rest, credential_guid }, changedArgs };
  try {
    if (cron)
      return { workflow_id: (await scheduleExtraction(client, cron, options)).workflowId, run_id: '' };
    const ids = await startExtraction(client, options);
    return { workflow_id: ids.workflowId, run_id: ids.runId };
  } catch (error) {
    // After any other error the run may have started all the same.
    if (body.credentials && isQuarrykitError(error)) await forgetCredential(store, credential_guid);
    throw error;
  }
}

/** Others may share the namespace, so a workflow on another task queue is not found, and nor is a task of `ids run`. */
async function find(
  { client, taskQueue }: Service,
  workflowId: string,
  given: string,
): Promise<WorkflowExecutionDescription | undefined> {
  const runId = given === 'latest' ? undefined : given;
  if (runId !== undefined && !z.guid().safeParse(runId).success) return undefined;
  await checkTemporal(client);
  const run = await describeExtraction(client, { workflowId, runId });
  return run?.taskQueue === taskQueue && run.type !== 'idsTask' ? run : undefined;
}

function endOf({ client }: Service, run: WorkflowExecutionDescription): Promise<object> | undefined {
  if (!['COMPLETED', 'FAILED'].includes(run.status.name)) return undefined;
  return watchExtraction(client, run).then(
    (summary) => ({ summary }),
    (error: unknown) => ({ error: messageOf(error) }),
  );
}

/** The routes that start, follow and stop runs on Temporal. */
export const runRoutes: FastifyPluginCallbackZod<Service> = (app, service, done) => {
  app.post(
    '/start',
    {
      schema: {
        summary: 'Start a run, or schedule runs',
        body: startRequest,
        response: responses(outcome.extend({ data: runIds })),
      },
    },
    async ({ body, log }) => {
      try {
        const data = await start(service, body);
        const message = body.cron_schedule ? 'Workflow scheduled' : 'Workflow started successfully';
        log.info({ workflowId: data.workflow_id, runId: data.run_id }, message);
        return { success: true, message, data };
      } catch (error) {
        if (isBadRequest(error)) throw error;
        log.warn({ reason: messageOf(error) }, 'Workflow not started');
        return { success: false, message: messageOf(error), data: { workflow_id: '', run_id: '' } };
      }
    },
  );

  app.get(
    '/status/:workflow_id/:run_id',
    {
      schema: {
        summary: 'See how a run stands',
        params: runParams,
        response: responses(outcome.extend({ data: runStatus })),
      },
    },
    async ({ params: { workflow_id, run_id } }) => {
      const [run, latest] = await Promise.all([run_id, 'latest'].map((id) => find(service, workflow_id, id)));
      const data = {
        workflow_id,
        run_id: run?.runId ?? run_id,
        status: run?.status.name.replace('CANCELLED', 'CANCELED') ?? 'NOT_FOUND',
        execution_duration_seconds: run ? (+(run.closeTime ?? new Date()) - +run.startTime) / 1000 : 0,
        last_executed_run_id: latest?.runId ?? null,
        ...(run && (await endOf(service, run))),
      };
      return { success: true, message: 'Workflow status fetched successfully', data };
    },
  );

  app.post(
    '/stop/:workflow_id/:run_id',
    {
      schema: {
        summary: 'Cancel a run, which stops its queries and deletes what it wrote',
        params: runParams,
        response: { ...responses(z.object({ success: z.boolean() })), 404: failure },
      },
    },
    async ({ params: { workflow_id, run_id } }) => {
      const run = await find(service, workflow_id, run_id);
      if (!run) throw new QuarrykitError('RUN_NOT_FOUND', `Workflow ${workflow_id} has no run ${run_id}.`);
      if (run.status.name === 'RUNNING')
        await service.client.workflow.getHandle(run.workflowId, run.runId).cancel();
      return { success: true };
    },
  );
  done();
};
