// The workflows of this deployment. Temporal bundles this module, and each export can be started by its name.
export { sqlMetadataExtraction } from '@quarrykit/sql-extraction/workflow';
export { idsTask } from './ids-workflow.js';
