export {
  copyObject,
  copyPrefix,
  downloadPrefix,
  uploadPrefix,
  type CopyOptions,
  type CopyProgress,
  type CopyResult,
} from './copy.js';
export { DownloadCache, type DownloadCacheOptions, type Lease } from './download-cache.js';
export { hasCode, isQuarrykitError, messageOf, QuarrykitError } from './errors.js';
export { joinKey, normalizeKey, outputPath, type RunIds } from './keys.js';
export { localStore } from './local/local-store.js';
export type { Logger } from './logger.js';
export { memoryStore } from './memory-store.js';
export { deletePrefix, getBytes, getJson, listObjects, putJson } from './objects.js';
export { openStore, resolveLocation } from './open-store.js';
export { checkCount, invalidOption } from './options.js';
export type { S3Credentials, StoreOptions } from './s3/options.js';
export { stateStore, type State, type StateKind, type StateStore } from './state-store.js';
export type {
  Body,
  ByteRange,
  CallOptions,
  ContentHeaders,
  GetOptions,
  ObjectInfo,
  ObjectLocation,
  ObjectStore,
  PutOptions,
  SignedUrlOptions,
} from './store.js';
export { withPrefix } from './with-prefix.js';
export { countOf, formatCount } from './wording.js';
