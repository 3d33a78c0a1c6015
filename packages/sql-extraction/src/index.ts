export { comparableAttributes } from './changes/comparable.js';
export {
  diffRuns,
  distinctChanges,
  type Difference,
  type DiffOptions,
  type RunDiff,
} from './changes/diff.js';
export { locate, type EntityPlace } from './changes/locate.js';
export type { ChangeCounts, ChangeKind } from './changes/patch.js';
export { pruneRuns, type PruneOptions, type PruneResult, type StoredRun } from './changes/prune.js';
export {
  type Address,
  type CheckResult,
  type ConnectOptions,
  type Connector,
  type EntityMappings,
  type Queries,
  type Query,
  type QueryResult,
  type QueryScope,
  type RowGroup,
  type Session,
} from './connector/connector.js';
export { defineConnector } from './connector/define.js';
export { readParameterFile } from './connector/parameter-file.js';
export { rowsOf, streamOf } from './connector/results.js';
export { parseServerUrl, type ServerUrl } from './connector/server-url.js';
export { isConnectionFault } from './connector/source.js';
export type { Entity, Reference } from './entities/entity.js';
export { dottedName, nameOf } from './entities/names.js';
export type { ForeignKey, Kind, RawRow, ViewInput } from './raw/columns.js';
export type {
  Counts,
  DatabaseFailure,
  Run,
  RunSummary,
  Steps,
  Upload,
  WorkflowArgs,
} from './run/contract.js';
export { checkLogin, extract, preflight, type ExtractOptions, type SourceOptions } from './run/extract.js';
export { readManifest, type Manifest, type RunLocation } from './run/manifest.js';
export {
  fetchAndTransform,
  getFetchFunctions,
  getTransformBatches,
  orchestrate,
  publishRun,
  runExitActivities,
  type Flow,
} from './run/orchestrate.js';
export { readChanges, readEntities } from './run/read-entities.js';
export {
  checkArgs,
  defaultApp,
  readWorkflowArgs,
  saveWorkflowArgs,
  type Connection,
  type StoredArgs,
} from './run/stored-args.js';
export type { Metadata, NameFilter } from './scope.js';
export type { AddedKind } from './steps/added-kinds.js';
export type { Progress, StepContext } from './steps/context.js';
export { standardSteps, type CustomSteps, type StepDefinitions } from './steps/create-steps.js';
export type { PreflightReport } from './steps/preflight.js';
