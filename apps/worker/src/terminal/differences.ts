import { distinctChanges, type Difference } from '@quarrykit/sql-extraction';
import { diffArrays } from 'diff';
import { colors, printable } from './output.js';

const styles = {
  added: ['+', colors.green],
  changed: ['~', colors.yellow],
  removed: ['-', colors.red],
} as const;

const shown = (value: unknown): string =>
  value === null ? '(none)' : printable(typeof value === 'string' && value ? value : JSON.stringify(value));

/** A definition as its lines, or a list as its items. */
function itemsOf(value: unknown): string[] {
  const items: unknown[] = typeof value === 'string' ? value.split('\n') : [value ?? []].flat();
  return items.map((item) =>
    typeof item === 'string' ? printable(item.replaceAll('\t', '  ')) : shown(item),
  );
}

const isLong = (value: unknown): boolean =>
  typeof value === 'string' ? value.includes('\n') : Array.isArray(value) && shown(value).length > 60;

function* attributeLines(name: string, old: unknown, now: unknown): Generator<string> {
  const label = colors.dim(`${printable(name)}:`);
  if (!isLong(old) && !isLong(now)) {
    yield `${label} ${colors.red(shown(old))} → ${colors.green(shown(now))}`;
    return;
  }
  yield label;
  const [before, after] = [itemsOf(old), itemsOf(now)];
  const stretches = diffArrays(before, after, { maxEditLength: 2000 }) ?? [
    { added: false, removed: true, value: before },
    { added: true, removed: false, value: after },
  ];
  for (const { added, removed, value } of stretches) {
    const [sign, paint] = added ? styles.added : removed ? styles.removed : [' ', colors.dim];
    const lines =
      added || removed || value.length < 6 ? value : [...value.slice(0, 2), '…', ...value.slice(-2)];
    for (const line of lines) yield paint(`  ${sign} ${line}`);
  }
}

/** Differences under the name of their table, with old and new values. */
export function* differenceLines(differences: Iterable<Difference>): Generator<string> {
  let heading: string | undefined;
  for (const { change, typeName, place, values, attributes = {} } of differences) {
    if (place.owner !== heading) {
      if (heading !== undefined) yield '';
      yield colors.bold(printable(place.names.join('.')));
      heading = place.owner;
    }
    const [sign, paint] = styles[change];
    const name = place.part === undefined ? '' : ` ${place.part}`;
    const type = change !== 'changed' && typeof values.dataType === 'string' ? ` ${values.dataType}` : '';
    yield `  ${paint(printable(`${sign} ${typeName}${name}`))}${type && colors.dim(printable(type))}`;
    for (const [attribute, { old, new: now }] of distinctChanges(attributes)) {
      for (const line of attributeLines(attribute, old, now)) yield `      ${line}`;
    }
  }
}
