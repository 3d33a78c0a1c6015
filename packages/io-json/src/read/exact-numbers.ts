import { randomUUID } from 'node:crypto';

/** Strings are matched only to be stepped over. An unclosed one runs to the end, which keeps the search linear. */
const STRING_OR_NUMBER =
  /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
const LONG_INTEGER = /^-?\d{16,}$/;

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
  const wrapped = text.replace(STRING_OR_NUMBER, (token) =>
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

let wrapperKey: string | undefined;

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
