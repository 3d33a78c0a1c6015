import { Misfit } from './misfit.js';

/** A record as a plain object. docs/values.md lists what each Arrow type is in a row. */
export type Row = Record<string, unknown>;

/** The most columns in a batch, and the most fields in a struct. */
export const MAX_COLUMNS = 10_000;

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
  for (let i = 0; i < objects.length; i++) {
    const object = objects[i];
    if (object == null) continue;
    if (!isRecord(object)) throw notAnObject(i);
    let position = 0;
    for (const key in object) {
      if (keys[position] !== key) {
        let column = byKey.get(key);
        if (!column && wanted?.has(key) !== false) {
          if (byKey.size === MAX_COLUMNS) throw tooManyKeys(i);
          // Keys that turn up late may be rare, so their columns grow only as they are filled.
          byKey.set(key, (column = i === 0 || byKey.size < 64 ? new Array<unknown>(objects.length) : []));
        }
        keys[position] = key;
        columns[position] = column;
      }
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

/**
 * Compiles an object literal, several times faster than assigning keys one by one. Names reach the source only
 * as JSON strings, and `__proto__` as a computed key, which makes it an ordinary property.
 */
export function objectsFromColumns(
  names: readonly string[],
  columns: readonly unknown[][],
  length: number,
): Row[] {
  const properties = names.map(
    (name, c) => `${name === '__proto__' ? '["__proto__"]' : JSON.stringify(name)}: c${c}[i]`,
  );
  // eslint-disable-next-line @typescript-eslint/no-implied-eval
  const zip = new Function(
    'columns',
    'length',
    `${names.map((_, c) => `const c${c} = columns[${c}];`).join('')}
    const objects = new Array(length);
    for (let i = 0; i < length; i++) objects[i] = { ${properties.join(', ')} };
    return objects;`,
  ) as (columns: readonly unknown[][], length: number) => Row[];
  return zip(columns, length);
}
