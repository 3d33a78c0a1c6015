export { hasCode, isQuarrykitError, messageOf, QuarrykitError } from './errors.js';
export type { Logger } from './logger.js';
export type {
  Body,
  ByteRange,
  CallOptions,
  GetOptions,
  ObjectInfo,
  ObjectStore,
  PutOptions,
} from './store.js';
