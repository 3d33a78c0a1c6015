export {
  defaultTaskQueue,
  workflowType,
  type WorkflowInput,
  type WorkflowProgress,
  type WorkflowResult,
} from './protocol.js';
export { scheduleExtraction, startExtraction, type StartOptions } from './start.js';
export { describeExtraction } from './status.js';
export { watchExtraction, type WatchOptions } from './watch.js';
