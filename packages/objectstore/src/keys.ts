import { QuarrykitError } from './errors.js';

function invalidKey(key: string, problem: string): QuarrykitError {
  return new QuarrykitError('INVALID_KEY', `${JSON.stringify(key)} cannot be used as a key: ${problem}.`);
}

/** Gives back a key that cannot leave its store or name two objects, and refuses any other. */
export function checkKey(key: string): string {
  if (/(^|[/\\])\.\.([/\\]|$)/.test(key)) throw invalidKey(key, 'name the place without ".."');
  if (/(^|\/)\.?(\/|$)/.test(key))
    throw invalidKey(key, 'write it as "folder/name", with no empty or "." part');
  if (/[\0\p{Surrogate}]/u.test(key)) throw invalidKey(key, 'remove the NUL or the half character from it');
  return key;
}

/** What the keys in a folder start with: `run/7/` for `run/7`, and nothing for the whole store. */
export function folderOf(prefix: string): string {
  return prefix === '' ? '' : `${checkKey(prefix.replace(/\/$/, ''))}/`;
}

/** Joins parts with single slashes, leaving out empty and `.` segments. Refuses `..`. */
export function joinKey(...parts: readonly (string | undefined)[]): string {
  const segments = parts.flatMap((part) => part?.split('/') ?? []);
  const key = segments.filter((segment) => segment !== '' && segment !== '.').join('/');
  return key && checkKey(key);
}

/** The key for a path: `/` for `\`, no outer or doubled slashes, no leading `./local/tmp/`. Refuses `..`. */
export function normalizeKey(path: string): string {
  return joinKey(path.replaceAll('\\', '/')).replace(/^(local\/tmp(\/|$))+/, '');
}

/** Gives back an id that is fit to be one folder's name, and refuses any other. */
export function checkSegment(name: string, id: string): string {
  if (typeof id === 'string' && !/^\.{0,2}$|[/\\\p{Cc}\p{Surrogate}]/u.test(id)) return id;
  throw new QuarrykitError(
    'INVALID_KEY',
    `The ${name} ${JSON.stringify(id)} cannot name a folder. Choose one with no slashes or control characters that is not empty, "." or "..".`,
  );
}

export interface RunIds {
  readonly app: string;
  readonly workflowId: string;
  readonly runId: string;
  /** A folder of the store to keep runs in. Default: its top. */
  readonly prefix?: string;
}

/** A run's folder: `[prefix/]artifacts/apps/{app}/workflows/{workflowId}/{runId}`. */
export function outputPath({ app, workflowId, runId, prefix = '' }: RunIds): string {
  return joinKey(
    normalizeKey(prefix),
    'artifacts/apps',
    checkSegment('app name', app),
    'workflows',
    checkSegment('workflow id', workflowId),
    checkSegment('run id', runId),
  );
}

/** Text that sorts as its key should: each number leads with its length, so that 2 comes before 10. */
export function naturalSortKey(key: string): string {
  const withLength = (_: string, digits: string): string => `0${String.fromCharCode(digits.length)}${digits}`;
  return `${key.replace(/0*(\d+)/g, withLength)}\0${key}`;
}
