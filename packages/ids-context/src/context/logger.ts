import { inspect } from 'node:util';
import { isObject, type JsonObject } from '../schema/json.js';
import type { Secrets } from './secrets.js';

/** Plain JSON, with secrets redacted. */
export interface LogEntry extends JsonObject {
  readonly timestamp: string;
  readonly level: string;
}

export interface TaskLogger {
  /** Text becomes `message`, an object's fields are merged in, and an error is logged at the level `error`. */
  readonly log: (data: unknown) => void;
}

function fieldsOf(data: unknown): JsonObject {
  if (data instanceof Error)
    return { level: 'error', message: data.message, errorType: data.name, exception: data.stack };
  return isObject(data) && !ArrayBuffer.isView(data) && !('toJSON' in data) ? data : { message: data };
}

function replacer(this: JsonObject, key: string, value: unknown): unknown {
  const original = this[key];
  // As a list of numbers, a secret would get past the redaction.
  if (original instanceof Uint8Array) return `[${original.length} bytes]`;
  return typeof value === 'bigint' ? String(value) : value instanceof Error ? fieldsOf(value) : value;
}

function asJson(fields: JsonObject): unknown {
  try {
    return JSON.parse(JSON.stringify(fields, replacer));
  } catch {
    // A circular value is no reason to fail the task.
    return { message: inspect(fields, { breakLength: Infinity, maxStringLength: null }) };
  }
}

export function taskLogger(ids: JsonObject, secrets: Secrets, onLog?: (entry: LogEntry) => void): TaskLogger {
  return {
    log(data) {
      const fields = secrets.redactJson(asJson(fieldsOf(data))) as JsonObject;
      onLog?.({ timestamp: new Date().toISOString(), level: 'info', ...fields, ...ids });
    },
  };
}
