import type { ByteSource, Row } from '@quarrykit/io-core';
import { messageOf, QuarrykitError } from '@quarrykit/objectstore';
import { MAX_DEPTH } from '../limits.js';
import { parseExactly, restoreIntegers } from './exact-numbers.js';
import { malformed, placeOf, type Records } from './records.js';
import { splitRecords } from './split.js';

/** Rows, each beside its text and line. */
export interface Parsed extends Records {
  readonly rows: Row[];
  /** The rows that hold the string `NaN`, `Infinity` or `-Infinity`. */
  readonly withFloatWords: Row[];
}

const ROUNDED = 1;
const FLOAT_WORD = 2;
const TOO_DEEP = 4;

export function isFloatWord(text: string): boolean {
  return text.length === 3
    ? text === 'NaN'
    : text.length < 10 && (text === 'Infinity' || text === '-Infinity');
}

/** Looking at what `JSON.parse` made costs far less than searching the text, and most rows need no more. */
function inspect(value: unknown, depth: number): number {
  if (typeof value === 'string') return isFloatWord(value) ? FLOAT_WORD : 0;
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER ? ROUNDED : 0;
  return typeof value === 'object' && value !== null ? inspectParts(value, depth + 1) : 0;
}

function inspectParts(parent: object, depth: number): number {
  if (depth > MAX_DEPTH) return TOO_DEEP;
  let found = 0;
  if (Array.isArray(parent)) for (let i = 0; i < parent.length; i++) found |= inspect(parent[i], depth);
  else for (const key in parent) found |= inspect((parent as Row)[key], depth);
  return found;
}

/** Parses a file's records, but for the first `skip`. */
export async function* parseRecords(
  source: ByteSource,
  signal?: AbortSignal,
  skip = 0,
): AsyncGenerator<Parsed> {
  for await (const { texts, lines } of splitRecords(source, signal)) {
    if (texts.length > skip) yield parse({ texts: texts.slice(skip), lines: lines.slice(skip) }, source.name);
    skip = Math.max(0, skip - texts.length);
  }
}

export function parse({ texts, lines }: Records, file: string): Parsed {
  const rows: Row[] = [];
  const withFloatWords: Row[] = [];
  // A thrown error is slow, so after one bare NaN the rest of these records are searched for it first.
  let expectBareWords = false;
  for (let i = 0; i < texts.length; i++) {
    const text = texts[i]!;
    let row: unknown;
    let exact = expectBareWords && /NaN|Infinity/.test(text);
    try {
      row = exact ? parseExactly(text) : JSON.parse(text);
    } catch {
      row = parseOrExplain(text, file, lines[i]!);
      exact = expectBareWords = true;
    }
    if (typeof row !== 'object' || row === null || Array.isArray(row)) {
      throw malformed(file, lines[i]!, `each row must be a JSON object, not ${excerpt(text)}.`);
    }
    const found = inspectParts(row, 1);
    if (found & TOO_DEEP) {
      const message = `Cannot read ${placeOf(file, lines[i]!)}: it is nested over ${MAX_DEPTH} deep. Flatten it.`;
      throw new QuarrykitError('LIMIT_EXCEEDED', message);
    }
    if (found & ROUNDED && !exact && !restoreIntegers(row, text)) row = parseExactly(text);
    if (found & FLOAT_WORD) withFloatWords.push(row as Row);
    rows.push(row as Row);
  }
  return { texts, lines, rows, withFloatWords };
}

function parseOrExplain(text: string, file: string, line: number): unknown {
  try {
    // Parsed first with its bare words blanked out, so that an error speaks of the text as it was written.
    JSON.parse(text.replace(/\b(?:NaN|Infinity)\b/g, (word) => '0'.padEnd(word.length)));
    return parseExactly(text);
  } catch (cause) {
    const position = Number(/at position (\d+)/.exec(messageOf(cause))?.[1] ?? 0);
    const linesBefore = text.slice(0, position).split('\n').length - 1;
    const reason = `it is not valid JSON (${messageOf(cause).replace(/\s+/g, ' ')}). Correct or remove the record that starts ${excerpt(text)}.`;
    throw malformed(file, line + linesBefore, reason, cause);
  }
}

function excerpt(text: string): string {
  return `\`${text.slice(0, 40).replace(/[\s\p{Cc}]+/gu, ' ')}${text.length > 40 ? '…' : ''}\``;
}
