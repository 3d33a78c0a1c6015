/** The layout of a store: `<org>/<source>/<CATEGORY>/<path>` for files, and `_ids/` for what is kept about them. */
import { createHash } from 'node:crypto';
import { joinKey, QuarrykitError } from '@quarrykit/objectstore';

export const OUTPUT_CATEGORIES = ['IDS', 'PROCESSED', 'TMP'] as const;
export type FileCategory = (typeof OUTPUT_CATEGORIES)[number];

export interface KeyParts {
  readonly orgSlug: string;
  readonly sourceId: string;
  readonly category: FileCategory | 'RAW';
  readonly path: string;
}

export function parseKey(key: string): KeyParts | undefined {
  const [, orgSlug, sourceId, category, path] =
    /^([^/]+)\/([^/]+)\/(RAW|IDS|PROCESSED|TMP)\/(.+)$/s.exec(key) ?? [];
  return path ? ({ orgSlug, sourceId, category, path } as KeyParts) : undefined;
}

/** Gives back a name, perhaps with folders, that cannot leave the folder it is put in. */
export function checkFileName(name: string): string {
  const leaves = /^[/\\]|^[a-z]:[/\\]|(^|[/\\])\.\.([/\\]|$)/i.test(name);
  if (!leaves && !/(^|[/\\])\.?$|[\p{Cc}\p{Surrogate}]/u.test(name)) return name;
  throw new QuarrykitError(
    'INVALID_PATH',
    `${JSON.stringify(name)} cannot name a file. Give a relative name such as "0.json" or "plots/a.png", with no ".." or control characters.`,
  );
}

export function formatKey({ orgSlug, sourceId, category, path }: KeyParts): string {
  return joinKey(orgSlug, sourceId, category, checkFileName(path));
}

const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex');

/** None of these has an extension, so that a search for `*.json` finds each document once. */
export const bookkeeping = {
  /** Marks the top of a store. */
  marker: '_ids/layout',
  record: (fileId: string): string => `_ids/v1/files/${fileId}`,
  latest: (fileKey: string): string => `_ids/v1/latest/${digestOf(fileKey)}`,
  schema: (digest: string): string => `_ids/v1/schemas/${digest}`,
  outcome: (taskId: string): string => `_ids/v1/tasks/${digestOf(taskId)}`,
  /** The folder of the bytes that one task wrote, or of those that no task did. */
  bytes: (taskId?: string): string => `_ids/v1/bytes/${taskId ? digestOf(taskId).slice(0, 32) : 'direct'}`,
};
