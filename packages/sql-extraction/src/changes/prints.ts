// Known state has no old values with which to tell what has changed from what is only hidden now. So where an
// account may be shown less of an entity, its fingerprint is followed by those of its parts:
// `whole.rest.columns.definition`. A part with nothing in it is empty.

import { comparableAttributes, digest, type Described } from './comparable.js';
import { keyOf, membersOf, type Family, type FamilyKey } from './families.js';
import { definitions, followColumns } from './hidden.js';

const printOfPart = (part: readonly unknown[]): string =>
  part.length > 0 ? digest(JSON.stringify(part)) : '';

/** What known state keeps of an entity. A table needs no parts where the database never hides its columns. */
export function printOf(entity: Described & { typeName?: string }, canHideColumns = true): string {
  const all = comparableAttributes(entity);
  const whole = digest(JSON.stringify(all));
  if (!canHideColumns && entity.typeName?.startsWith('Table')) return whole;
  const rest = all.filter(([name]) => !followColumns.has(name) && !definitions.has(name));
  if (rest.length === all.length) return whole;
  const columns = all.filter(([name]) => followColumns.has(name));
  const definition = all.filter(([name, value]) => definitions.has(name) && value !== null);
  return `${whole}.${digest(JSON.stringify(rest))}.${printOfPart(columns)}.${printOfPart(definition)}`;
}

export function partsOf(print: string): Record<'whole' | 'rest' | 'columns' | 'definition', string> {
  const [whole = '', rest = whole, columns = '', definition = ''] = print.split('.');
  return { whole, rest, columns, definition };
}

const noInputs = printOf({ attributes: { input_names: [] } });

/** Whether two prints of a member may differ only because the later run was shown less of it. */
export type LessShownTest = (family: FamilyKey, segment: string, before: string, now: string) => boolean;

/** `unreadable` has the tables whose columns the run did not list in full. */
export function lessShownTest(
  seen: ReadonlyMap<string, Family>,
  unreadable: readonly string[],
): LessShownTest {
  const inPart = new Set(unreadable);
  const viewsBySchema = new Map<string, Map<string, string>>();
  function lacksDefinition(schema: string, view: string): boolean {
    if (!viewsBySchema.has(schema))
      viewsBySchema.set(schema, membersOf(seen.get(keyOf(['table', 'View', schema]))?.[3] ?? ''));
    const print = viewsBySchema.get(schema)!.get(view);
    return print !== undefined && !partsOf(print).definition;
  }

  return ([output, , parent], segment, before, now) => {
    if (output === 'process')
      return now === noInputs && lacksDefinition(parent.slice(0, parent.lastIndexOf('/')), segment);
    const [old, current] = [partsOf(before), partsOf(now)];
    return (
      old.rest === current.rest &&
      (old.columns === current.columns ||
        inPart.has(output === 'column' ? parent : `${parent}/${segment}`)) &&
      (old.definition === current.definition || !current.definition)
    );
  };
}
