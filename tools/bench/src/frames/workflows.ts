import { proxyActivities } from '@temporalio/workflow';
import type { Activities } from './workflow-run.js';

const { makeOrders, sumOrders } = proxyActivities<Activities>({
  startToCloseTimeout: '10 minutes',
  retry: { maximumAttempts: 1 },
});

export async function ordersWorkflow(count: number): Promise<{ rows: number; total: number }> {
  return sumOrders(await makeOrders(count));
}
