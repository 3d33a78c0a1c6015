export { hasCode, isQuarrykitError, messageOf, QuarrykitError } from './errors.js';
export { joinKey, normalizeKey, outputPath, type RunIds } from './keys.js';
export { localStore } from './local/local-store.js';
export type { Logger } from './logger.js';
export { memoryStore } from './memory-store.js';
export { copyObject, deletePrefix, getBytes, getJson, listObjects, putJson } from './objects.js';
export { openStore, resolveLocation } from './open-store.js';
export type { S3Credentials, StoreOptions } from './s3/options.js';
export { stateStore, type State, type StateKind, type StateStore } from './state-store.js';
export type {
  Body,
  ByteRange,
  CallOptions,
  GetOptions,
  ObjectInfo,
  ObjectLocation,
  ObjectStore,
  PutOptions,
} from './store.js';
export { withPrefix } from './with-prefix.js';
