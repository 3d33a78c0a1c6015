/** Finds the header among a file's first rows, and refuses a file in which more than one row could be it. */
import { declaredTypes, MAX_COLUMNS } from '@quarrykit/io-core';
import { holdsText } from '../column-types.js';
import { unescapeFormula } from '../formulas.js';
import { invalidCsv, type Settings } from '../options.js';
import type { Layout } from './layout.js';
import { FLOAT_OR_TEXT, INTEGER, spellingOf, TEXT } from './numbers.js';
import { isUsualName } from './usual-names.js';

/** A row that is not empty. */
export interface SampleRow {
  readonly index: number;
  readonly line: number;
  readonly values: readonly string[];
  /** How many cells it has, up to its last value. */
  readonly extent: number;
  readonly followsGap: boolean;
  /** Whether a space follows a comma in it, as in a sentence. */
  readonly hasProseComma: boolean;
}

type Rows = readonly SampleRow[];

/** The most rows of a title that is as wide as a table of text. */
const TITLE_ROWS = 5;
const DATE = /^\d{1,4}[-/.]\d\d?[-/.]\d{2,4}(?:$|[ T])|^\d\d?:\d\d/;
/** What people and spreadsheets put in a column of numbers where there is none. */
const NO_VALUE =
  /^(?:|[-–—.?*]+|#?n[./]?[ad]\.?|#[A-Z/0]+[!?]|null|none|nan|unknown|missing|absent|pending|tb[acd]|error)$/i;
/** Such as `<0.1`, `$5` or `12 kg`, but not `1/s`. */
const AMOUNT = /^[<>≤≥~\p{Sc}+-]* ?\d[\d.,]*(?![\d.,/])/u;
/** An e-mail address, a URL or a UUID: text that is a value, and hardly a name. */
const ADDRESS = /^(?:[\w.+'-]+@[\w-]+\.[\w.-]+|https?:\/\/\S+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i;
export const UNIT =
  /^(?:\[.+\]|\(.+\)|[%°$€£].*|[kmcµμun]?(?:[gmlsVAWJ]|L|Hz|Pa|mol)(?:\/\S+)?|min|h|EUR|USD|GBP|units?)$/;

/** What sets data apart from a name: undefined for words. */
function kindOf(value = ''): string | undefined {
  if (DATE.test(value)) return 'date';
  const spelling = spellingOf(value);
  return spelling & (TEXT | FLOAT_OR_TEXT) ? undefined : spelling === INTEGER ? 'integer' : 'number';
}

/** The columns that hold only numbers, dates or booleans in these rows. */
export function typedColumns(rows: readonly Pick<SampleRow, 'values'>[]): number[] {
  const columns = rows[0]?.values.map((_, c) => c) ?? [];
  return columns.filter((c) => {
    const values = rows
      .slice(0, 30)
      .map((row) => row.values[c] ?? '')
      .filter((value) => !NO_VALUE.test(value));
    return values.length > 0 && values.every(kindOf);
  });
}

export const isWord = (value = ''): boolean => !NO_VALUE.test(value) && !kindOf(value);

/** The words that a row has above columns of numbers or dates, as a header does. */
const wordsAbove = ({ values }: SampleRow, below: Rows): string[] =>
  typedColumns(below).flatMap((c) => (isWord(values[c]) && !AMOUNT.test(values[c]!) ? [values[c]!] : []));

/** Those words, in a row that has no number or date itself. */
const namesIn = (row: SampleRow, below: Rows): string[] =>
  row.values.some(kindOf) ? [] : wordsAbove(row, below);

const filledIn = ({ values }: SampleRow): number => values.filter(Boolean).length;

export function shown({ values }: Pick<SampleRow, 'values'>): string {
  const text = values.filter(Boolean).join(', ');
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}

/** The first row, or the one below a title and notes. */
function belowTitle(rows: Rows, file: string): number {
  // A comment may be as wide as the table, and so may be its header.
  const plain = rows.findIndex(({ values }) => !values[0]!.startsWith('# '));
  const isNamed = (row: SampleRow): boolean =>
    namesIn(row, rows.slice(plain + 1)).length > 0 || row.values.every(isUsualName);
  if (plain > 0 && isNamed(rows[plain]!)) return plain;
  const extents = rows.map(({ extent }) => extent).sort((a, b) => a - b);
  const full = extents[Math.floor(extents.length * 0.9)]!;
  const isNote = (row: SampleRow): boolean => row.extent < full && filledIn(row) <= Math.max(2, full / 2);
  const at = rows.findIndex((row) => !isNote(row));
  const [first, candidate, below] = [rows[0]!, rows[at]!, rows.slice(at + 1)];
  if (at === 0) return 0;
  const isPadded = first.values.length >= full;
  const isFarWider = rows.slice(0, at).every(({ extent }) => 3 * extent <= filledIn(candidate));
  const isTable = below.filter(isNote).length * 2 < below.length || (isFarWider && candidate.followsGap);
  const areComments = rows.slice(0, at).every(({ values }) => values[0]!.startsWith('#'));
  // One word is as likely the only name of a header.
  const isPhrase = filledIn(first) === 1 && first.values.some((value) => value.includes(' '));
  const isSetOff = candidate.followsGap || areComments || (isPadded && full > 2 && isPhrase);
  const hasNames = isWord(candidate.values.find(Boolean)) || candidate.values[0] === '';
  if (wordsAbove(candidate, below).length > 0 || (isTable && isSetOff && hasNames)) return at;
  // A header may leave columns unnamed. A row that is too long is reported when it is read.
  const isAllWords = candidate.values.slice(0, candidate.extent).every(isWord);
  if (!isTable || (isPadded ? !isAllWords : filledIn(first) > 1)) return 0;
  throw titleOrHeader(first, candidate, file, isPadded ? '' : ', with a delimiter that the file lacks');
}

function titleOrHeader(row: SampleRow, next: SampleRow, file: string, proviso = ''): Error {
  return invalidCsv(
    file,
    row.line,
    `${shown(row)} may be a title, or the header. Set the option headerLine to ${next.line} for a title, or else to ${row.line}${proviso}.`,
  );
}

/** One name for several columns of text is as likely a padded title, however sparse the rows below. */
function refuseLoneName(header: SampleRow, body: Rows, file: string): void {
  const { values, extent } = header;
  // As pandas writes a series, beside its unnamed index.
  const isSeriesName = values.length === 2 && extent === 2;
  if (filledIn(header) > 1 || isSeriesName || typedColumns(body).length > 0) return;
  // A list, with a remark beside some of its items.
  if (/^\S+$/.test(values[0]!) && isUsualName(values[0]!)) return;
  const fuller = body.slice(0, TITLE_ROWS).find((row) => filledIn(row) > 1 && row.extent <= values.length);
  if (fuller) throw titleOrHeader(header, fuller, file);
}

/** Years, and 0, 1, 2 or other even steps, are usual as names. */
function isSeries(values: readonly string[]): boolean {
  const numbers = values.map(Number);
  if (numbers.every((it) => Number.isInteger(it) && it >= 1900 && it <= 2100)) return true;
  const step = numbers.length > 2 ? numbers[1]! - numbers[0]! : 1;
  const isEven = numbers.every((it, i) => Math.abs(it - numbers[0]! - i * step) < 1e-6);
  return (
    isEven && step > 0 && (numbers.length > 2 || (numbers[0]! <= 1 && numbers.length > 1) || numbers[0] === 0)
  );
}

function hasNumbersLikeData(header: SampleRow, body: Rows): boolean {
  const typed = typedColumns(body);
  const isLikeData = (c: number): boolean =>
    body.some((row) => kindOf(row.values[c]) === kindOf(header.values[c]) && kindOf(row.values[c]));
  if (typed.length === 0 || !typed.every(isLikeData)) return false;
  const values = typed.map((c) => header.values[c]!);
  // Above columns that all hold numbers, 1, 2, 3 is as likely the first row.
  const isLabelled = typed.length < header.extent && typed[0] !== 0;
  return !(isSeries(values) && (isLabelled || values[0] === '0' || values[0]!.length === 4));
}

/** Linked data names its columns by URL, but then some such name, or a word, stands above values of another kind. */
function hasAddressesLikeData(header: SampleRow, body: Rows): boolean {
  const columns = header.values.flatMap((value, c) =>
    ADDRESS.test(value) ? [body.map((row) => row.values[c] ?? '').filter((it) => !NO_VALUE.test(it))] : [],
  );
  const filled = columns.filter((values) => values.length > 0);
  const isAlike = filled.length > 0 && filled.every((values) => values.some((it) => ADDRESS.test(it)));
  return isAlike && namesIn(header, body).length === 0;
}

function refuseDataAsHeader(header: SampleRow, body: Rows, file: string): void {
  if (!hasAddressesLikeData(header, body) && !hasNumbersLikeData(header, body)) return;
  throw invalidCsv(
    file,
    header.line,
    `${shown(header)} looks like data, not like column names. Set the option headerLine to 0 if the file has no header, or to ${header.line} if this is it.`,
  );
}

/** Whether the words of the first row, above numbers, are more than an odd value, as in `host,localhost` or `Ann,A1`. */
function areNames(words: readonly string[], row: SampleRow, header: SampleRow, body: Rows): boolean {
  const [word, other] = words;
  if (word === undefined) return false;
  if (other !== undefined || UNIT.test(word)) return true;
  if (/\d/.test(word) || /^value$/i.test(header.values[row.values.indexOf(word)] ?? '')) return false;
  return body.length > 3 || row.values[0] === '' || header.values.slice(1, header.extent).includes('');
}

/** Whether a row of a table of text has more to mark it as the header than the row that was taken for it. */
function outdoes({ values, extent, followsGap }: SampleRow, header: SampleRow, below: Rows): boolean {
  if (below.length === 0 || !values.slice(0, extent).every(isWord)) return false;
  const isCode = (value = ''): boolean => /[\d@]|:\/\//.test(value);
  const names = values.filter((value, c) => {
    const column = below.map((row) => row.values[c] ?? '').filter(Boolean);
    if (isUsualName(value)) return !column.some(isUsualName);
    return !isCode(value) && column.length > 2 && column.every(isCode);
  });
  const rivals = header.values.filter(isUsualName).length;
  const least = followsGap && header.extent === 1 ? 1 : 2;
  return names.length >= Math.max(least, extent / 3, rivals + 1) && 2 * rivals <= header.extent;
}

function refuseSecondHeader(header: SampleRow, body: Rows, file: string): void {
  for (const [i, row] of body.entries()) {
    if (!row.followsGap && i > 0) continue;
    const words = namesIn(row, body.slice(i + 1));
    const isRule = row.extent > 1 && row.values.slice(0, row.extent).every((value) => /^-{2,}$/.test(value));
    const isHeading = row.followsGap && words.length > 0 && filledIn(row) === row.extent;
    const isBelowProse =
      header.hasProseComma && (row.followsGap || words.length > 0) && !body.some((it) => it.hasProseComma);
    const isBelowHeader = i === 0 && (isRule || isBelowProse || areNames(words, row, header, body));
    if (!isHeading && !isBelowHeader && !(i < TITLE_ROWS && outdoes(row, header, body.slice(i + 1))))
      continue;
    const problem =
      i === 0
        ? `may be a row of units, the header below a title, or data. Set the option skipRows to 1 for units, or headerLine to ${row.line} for the header or to ${header.line} for data.`
        : `looks like a second header, below the one on line ${header.line}. Keep one table in a file, or set the option headerLine to the line of the column names.`;
    throw invalidCsv(file, row.line, `${shown(row)} ${problem}`);
  }
}

export function findHeader(rows: Rows, file: string, settings: Settings): SampleRow | undefined {
  const { headerLine, skipRows } = settings;
  if (headerLine !== undefined) return headerLine > 0 ? rows[0] : undefined;
  const declared = declaredTypes(settings.schema);
  const [first] = rows as [SampleRow];
  if (first.values.every((name) => declared.has(unescapeFormula(name)))) return first;
  const at = belowTitle(rows, file);
  const body = rows.slice(at + 1 + (skipRows ?? 0));
  refuseDataAsHeader(rows[at]!, body, file);
  if (skipRows === undefined) refuseSecondHeader(rows[at]!, body, file);
  refuseLoneName(rows[at]!, body, file);
  return rows[at];
}

/** Gives every column a name of its own. One that `schema` or `columns` has in another letter case is spelled so. */
export function columnNamesOf(
  header: SampleRow | undefined,
  body: Rows,
  file: string,
  settings: Settings,
): Pick<Layout, 'names' | 'leastWidth' | 'keepsBareRows'> {
  const { values, line, extent } = header ?? { ...body[0]!, values: body[0]!.values.map(() => '') };
  const declared = declaredTypes(settings.schema);
  const used =
    header && !declared.has('') ? Math.max(extent, ...body.map((row) => row.extent)) : values.length;
  const given =
    settings.columnNames ??
    values.slice(0, used).map(settings.escapeFormulas === false ? String : unescapeFormula);
  if (given.length > MAX_COLUMNS) throw invalidCsv(file, line, `it has over ${MAX_COLUMNS} columns.`);

  const written = new Set(given);
  const wanted = [...declared.keys(), ...(settings.columns ?? [])].filter((name) => !written.has(name));
  const spellings = new Map(wanted.map((name) => [name.toLowerCase(), name]));
  const names = new Set<string>();
  for (const [c, name] of given.entries()) {
    const base = declared.has(name)
      ? name
      : (spellings.get(name.toLowerCase()) ?? (name || `column_${c + 1}`));
    let unique = base;
    for (let n = 2; names.has(unique) || (unique !== name && written.has(unique)); n++)
      unique = `${base}_${n}`;
    names.add(unique);
  }
  // A table of nothing but text has no other way to write a row of nulls.
  const isAllText = [...names].every((name) => declared.has(name) && holdsText(declared.get(name)!));
  return {
    names: [...names],
    leastWidth: header && !settings.columnNames ? extent : names.size,
    keepsBareRows: isAllText || settings.isOwn === true,
  };
}
