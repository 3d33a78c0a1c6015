import { Misfit } from './misfit.js';

/** A record as a plain object. docs/values.md lists what each Arrow type is in a row. */
export type Row = Record<string, unknown>;

/** The most columns in a batch, and the most fields in a struct. */
export const MAX_COLUMNS = 10_000;

/** From this many keys on, V8 makes a literal or a parsed object a hash table, which is far larger and slower. */
const WIDE = 128;
/** Past this many, an object is a hash table however it is built. */
const MAX_UNHASHED_KEYS = 1020;

/** Whether a value is an object whose data is its keys: not an array, `Date`, `Map`, `Set` or the like. */
export function isRecord(value: unknown): value is Row {
  if (typeof value !== 'object' || value === null) return false;
  return value.constructor === Object || Object.prototype.toString.call(value) === '[object Object]';
}

/** A column for each key, in the order first seen. A column may be short or have holes where its key was absent. */
export function columnsFromObjects(
  objects: readonly unknown[],
  notAnObject: (index: number) => Misfit,
  wanted?: ReadonlySet<string>,
): Map<string, unknown[]> {
  const byKey = new Map<string, unknown[]>();
  // The keys of the last object, by position: most objects repeat them, and so need no look-up.
  const keys: string[] = [];
  const columns: (unknown[] | undefined)[] = [];
  const lookUp = (key: string, position: number, i: number): void => {
    let column = byKey.get(key);
    if (!column && wanted?.has(key) !== false) {
      if (byKey.size === MAX_COLUMNS) throw tooManyKeys(i);
      // Keys that turn up late may be rare, so their columns grow only as they are filled.
      byKey.set(key, (column = i === 0 || byKey.size < 64 ? new Array<unknown>(objects.length) : []));
    }
    keys[position] = key;
    columns[position] = column;
  };
  for (let i = 0; i < objects.length; i++) {
    const object = objects[i];
    if (object == null) continue;
    if (!isRecord(object)) throw notAnObject(i);
    let position = 0;
    for (const key in object) {
      if (keys[position] !== key) lookUp(key, position, i);
      const column = columns[position++];
      if (column) column[i] = object[key];
    }
  }
  return byKey;
}

function tooManyKeys(index: number): Misfit {
  return new Misfit(
    index,
    `there are over ${MAX_COLUMNS} different keys. If the keys are data, put them in a column declared as a Map in \`schema\`.`,
    'LIMIT_EXCEEDED',
  );
}

type Columns = readonly unknown[][];
type Zip = (columns: Columns, length: number) => Row[];

/** V8 optimises small functions sooner. */
const KEYS_PER_SETTER = 16;

/** Names reach the source only as JSON strings. */
function compile(parameters: string, body: string): unknown {
  // eslint-disable-next-line @typescript-eslint/no-implied-eval
  return new Function(parameters, body);
}

/** `__proto__` is a computed key, which makes it an ordinary property. */
function literalZip(names: readonly string[]): Zip {
  const properties = names.map(
    (name, c) => `${name === '__proto__' ? '["__proto__"]' : JSON.stringify(name)}: c${c}[i]`,
  );
  return compile(
    'columns, length',
    `${names.map((_, c) => `const c${c} = columns[${c}];`).join('')}
    const objects = new Array(length);
    for (let i = 0; i < length; i++) objects[i] = { ${properties.join(', ')} };
    return objects;`,
  ) as Zip;
}

/** Copies a blank object that was built key by key, and so is no hash table, and then fills the copies in. */
function wideZip(names: readonly string[]): Zip {
  const keys = names.map((name) => JSON.stringify(name));
  const makeBlank = compile('', `const o = {}; ${keys.map((key) => `o[${key}] = null;`).join('')} return o;`);
  const blank = (makeBlank as () => Row)();
  const setters: ((columns: Columns, objects: Row[]) => void)[] = [];
  for (let first = 0; first < keys.length; first += KEYS_PER_SETTER) {
    const some = keys.slice(first, first + KEYS_PER_SETTER);
    const body = `${some.map((_, c) => `const c${c} = columns[${first + c}];`).join('')}
      objects.forEach((o, i) => { ${some.map((key, c) => `o[${key}] = c${c}[i];`).join('')} });`;
    setters.push(compile('columns, objects', body) as (typeof setters)[number]);
  }
  return (columns, length) => {
    const objects = Array.from({ length }, () => ({ ...blank }));
    for (const set of setters) set(columns, objects);
    return objects;
  };
}

let lastWide: { readonly key: string; readonly zip: Zip } | undefined;

/** By compiled code, which is several times faster than assigning keys one by one. */
export function objectsFromColumns(names: readonly string[], columns: Columns, length: number): Row[] {
  const isWide = names.length >= WIDE && names.length <= MAX_UNHASHED_KEYS;
  if (!isWide || names.includes('__proto__')) return literalZip(names)(columns, length);
  const key = JSON.stringify(names);
  if (lastWide?.key !== key) lastWide = { key, zip: wideZip(names) };
  return lastWide.zip(columns, length);
}
