export type {
  Context,
  ReadForm,
  ReadResult,
  TaskFunction,
  TaskInput,
  ValidateOptions,
  WriteDetachedOptions,
  WriteFileOptions,
  WriteIdsOptions,
  WriteOptions,
} from './context/context.js';
export { createContext, type ContextOptions } from './context/create-context.js';
export type { LogEntry, TaskLogger } from './context/logger.js';
export { Secrets, type SecretReference, type SecretSource } from './context/secrets.js';
export { addRawFile, getFilePointer, type RawFileOptions } from './lake/add-file.js';
export type { AttributeChanges, Attributes, Label, StoredLabel } from './lake/attributes.js';
export type { Content } from './lake/content.js';
export { findDocuments, type FindOptions, type FoundDocument, type IdsDocument } from './lake/documents.js';
export { parseKey, type FileCategory } from './lake/keys.js';
export type { FilePointer, FileReference } from './lake/record.js';
export type { Finding } from './lint/finding.js';
export { lintIds, type IdsArtifact } from './lint/lint.js';
export type { AllowedIds } from './schema/allowed-ids.js';
export { SchemaCatalog } from './schema/catalog.js';
export { IdsSchema } from './schema/ids-schema.js';
export type { IdsLike, IdsName, IdsReference } from './schema/reference.js';
export { generateTypes, type TypesOptions } from './schema/typescript.js';
export { IdsValidationError, type Violation } from './schema/violations.js';
export {
  failedOutcome,
  runTask,
  sweepTask,
  type RunOptions,
  type TaskFailure,
  type TaskOutcome,
} from './task/run-task.js';
export { loadTask, type Task } from './task/task-folder.js';
