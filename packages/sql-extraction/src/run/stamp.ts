import type { Stamp } from '../entities/entity.js';
import type { Run } from './contract.js';

export function stampOf(run: Run): Stamp {
  const [tenantId = '', connectorName = ''] = run.connectionQualifiedName.split('/');
  return {
    connectionQualifiedName: run.connectionQualifiedName,
    connectionName: run.connectionName,
    connectorName,
    tenantId,
    lastSyncWorkflowName: run.workflowId,
    lastSyncRun: run.runId,
    lastSyncRunAt: run.startedAt,
  };
}
