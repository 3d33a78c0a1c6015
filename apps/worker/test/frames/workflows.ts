import { proxyActivities } from '@temporalio/workflow';

const { makeOrders, sumOrders } = proxyActivities({ startToCloseTimeout: '1 minute' });

export async function ordersWorkflow(count, column) {
  return sumOrders({ orders: await makeOrders(count), column });
}
