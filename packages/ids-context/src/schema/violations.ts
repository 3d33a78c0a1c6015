import { QuarrykitError } from '@quarrykit/objectstore';
import type { ErrorObject } from 'ajv';
import { isObject, pointerTo } from './json.js';

export interface Violation {
  /** A JSON Pointer into the document, such as `/samples/3/id`. */
  readonly path: string;
  readonly message: string;
}

const LISTED = 100;

/** Has the code `IDS_INVALID`. Its message lists the first 100 violations. */
export class IdsValidationError extends QuarrykitError {
  declare readonly violations: readonly Violation[];

  constructor(subject: string, schemaName: string, violations: readonly Violation[]) {
    const lines = violations.slice(0, LISTED).map(({ path, message }) => `  ${path || '/'}: ${message}`);
    if (violations.length > LISTED) lines.push(`  and ${violations.length - LISTED} more`);
    super('IDS_INVALID', [`${subject} does not match ${schemaName}:`, ...lines].join('\n'));
    // Not enumerable, so that logging the error does not print a million of them.
    Object.defineProperty(this, 'violations', { value: violations });
  }
}

/** Says what a value is without quoting it, since part of a secret could not be redacted. */
function kindOf(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'an array' : isObject(value) ? 'an object' : `a ${typeof value}`;
}

export function violationOf({ keyword, instancePath: path, params, message, data }: ErrorObject): Violation {
  switch (keyword) {
    case 'required':
      return { path: pointerTo(path, params.missingProperty as string), message: 'is required' };
    case 'additionalProperties':
      return { path: pointerTo(path, params.additionalProperty as string), message: 'is not in the schema' };
    case 'type':
      return { path, message: `must be ${String(params.type).replaceAll(',', ' or ')}, not ${kindOf(data)}` };
    case 'const':
      return { path, message: `must be ${JSON.stringify(params.allowedValue)}` };
    case 'enum':
      return { path, message: `must be one of ${JSON.stringify(params.allowedValues)}` };
    default:
      return { path, message: message ?? `breaks ${keyword}` };
  }
}
