import { randomUUID } from 'node:crypto';

/** Strings are matched only to be stepped over. An unclosed one runs to the end, which keeps the search linear. */
const STRING_OR_NUMBER = /"[^"]*"?|NaN|-?Infinity|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
const LONG_INTEGER = /^-?\d{16,}$/;
let wrapperKey: string | undefined;

/**
 * `JSON.parse`, but `convert` is given the text of each number that `wanted` picks. Node 20 has no such hook, so
 * those numbers are first wrapped in an object, under a key that no file can hold.
 */
function parseNumbersWith(
  text: string,
  wanted: (token: string) => boolean,
  convert: (token: string) => unknown,
): unknown {
  const key = (wrapperKey ??= randomUUID());
  // With these two escapes respelled, every quote starts or ends a string.
  const simple = text.replaceAll('\\\\', '\\u005c').replaceAll('\\"', '\\u0022');
  const wrapped = simple.replace(STRING_OR_NUMBER, (token) =>
    !token.startsWith('"') && wanted(token) ? `{"${key}":"${token}"}` : token,
  );
  const root = { value: JSON.parse(wrapped) as unknown };
  const pending: Record<string, unknown>[] = [root];
  for (let parent; (parent = pending.pop());) {
    for (const name of Object.keys(parent)) {
      const child = parent[name] as Record<string, unknown> | null;
      if (typeof child !== 'object' || child === null) continue;
      if (key in child) parent[name] = convert(child[key] as string);
      else pending.push(child);
    }
  }
  return root.value;
}

function exactNumber(token: string): number | bigint {
  const number = Number(token);
  return Number.isSafeInteger(number) || !LONG_INTEGER.test(token) ? number : BigInt(token);
}

/** Gives large integers as bigints, and reads the bare `NaN` and `Infinity` that Python writes. */
export function parseExactly(text: string): unknown {
  return parseNumbersWith(text, (token) => LONG_INTEGER.test(token) || /[Ny]$/.test(token), exactNumber);
}

/** Gives every number as a string, as it is spelled in the text. */
export function parseNumbersAsText(text: string): unknown {
  return parseNumbersWith(text, () => true, String);
}

/** Every number that could be past 2⁵³, and anything in a string that looks like one. */
const LARGE_NUMBER = /[:,[]\s*(-?(?:\d{16,}(?:\.\d+)?|\d+(?:\.\d+)?(?=[eE]))(?:[eE][+-]?\d+)?)/g;

/**
 * A shortcut to `parseExactly`, for the common row with a few large ids: puts the digits of `text` in place of each
 * rounded number in `parsed`. False, with nothing changed, if two spellings there round to the same number.
 */
export function restoreIntegers(parsed: object, text: string): boolean {
  const spellings = new Map<number, string>();
  LARGE_NUMBER.lastIndex = 0;
  for (let match; (match = LARGE_NUMBER.exec(text));) {
    const token = match[1]!;
    const rounded = Number(token);
    if ((spellings.get(rounded) ?? token) !== token) return false;
    spellings.set(rounded, token);
  }
  replaceRounded(parsed as Record<string, unknown>, spellings);
  return true;
}

function replaceRounded(parent: Record<string, unknown>, spellings: ReadonlyMap<number, string>): void {
  for (const key in parent) {
    const value = parent[key];
    if (typeof value === 'object' && value !== null) replaceRounded(value as typeof parent, spellings);
    else if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
      const token = spellings.get(value)!;
      if (LONG_INTEGER.test(token)) parent[key] = BigInt(token);
    }
  }
}
