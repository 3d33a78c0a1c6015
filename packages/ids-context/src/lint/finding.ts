import type { SchemaNode } from '../schema/nodes.js';

export interface Finding {
  readonly severity: 'error' | 'warning';
  /** Such as `required-undefined`. Stable across releases. */
  readonly rule: string;
  /** The place in a document that the schema describes wrongly, with `*` for an array's items. */
  readonly path: string;
  readonly message: string;
}

export type Findings = Generator<Finding>;

export function fault(rule: string, { path }: Pick<SchemaNode, 'path'>, message: string): Finding {
  return { severity: 'error', rule, path: path || '/', message };
}
