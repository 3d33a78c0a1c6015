// Known state has no old values with which to tell what has changed from what is only hidden now. So where an
// account may be shown less of an entity, its fingerprint is followed by those of its parts:
// `whole.rest.columns.definition`. A part with nothing in it is empty. A table that was itself seen in part ends in `.p`.

import { comparableAttributes, digestOf, type Described } from './comparable.js';
import { keyOf, membersOf, type Family, type FamilyKey } from './families.js';
import { definitions, followColumns } from './hidden.js';

const printOfPart = (part: readonly unknown[]): string => (part.length > 0 ? digestOf(part) : '');

const IN_PART = '.p';

/** What known state keeps of an entity. A table needs no parts where its row never says that columns may be hidden. */
export function printOf(entity: Described & { typeName?: string }, mayHideColumns?: unknown): string {
  const all = comparableAttributes(entity);
  const whole = digestOf(all);
  if (mayHideColumns === undefined && entity.typeName?.startsWith('Table')) return whole;
  const rest = all.filter(([name]) => !followColumns.has(name) && !definitions.has(name));
  if (rest.length === all.length && !mayHideColumns) return whole;
  const columns = all.filter(([name, value]) => followColumns.has(name) && value !== false);
  const definition = all.filter(([name, value]) => definitions.has(name) && value !== null);
  const parts = `${digestOf(rest)}.${printOfPart(columns)}.${printOfPart(definition)}`;
  return `${whole}.${parts}${mayHideColumns ? IN_PART : ''}`;
}

export function partsOf(print: string): Record<'whole' | 'rest' | 'columns' | 'definition', string> {
  const [whole = '', rest = whole, columns = '', definition = ''] = print.split('.');
  return { whole, rest, columns, definition };
}

const noInputs = printOf({ attributes: { input_names: [] } });

/** Whether two prints of a member may differ only because the later run was shown less of it. */
export type LessShownTest = (family: FamilyKey, segment: string, before: string, now: string) => boolean;

/** Of the tables whose columns a run did not list in full, those that were known in full. */
function narrowedTables(known: ReadonlyMap<string, Family>, unreadable: readonly string[]): Set<string> {
  const tables = new Set(unreadable);
  for (const [output, , schema, members] of tables.size > 0 ? known.values() : []) {
    if (output !== 'table') continue;
    for (const [table, print] of membersOf(members))
      if (print.endsWith(IN_PART)) tables.delete(`${schema}/${table}`);
  }
  return tables;
}

/** `unreadable` has the tables whose columns the run did not list in full. */
export function lessShownTest(
  known: ReadonlyMap<string, Family>,
  seen: ReadonlyMap<string, Family>,
  unreadable: readonly string[],
): LessShownTest {
  const narrowed = narrowedTables(known, unreadable);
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
    const table = output === 'column' ? parent : `${parent}/${segment}`;
    return (
      old.rest === current.rest &&
      // Hiding cannot put a column in a key.
      (old.columns === current.columns || (old.columns !== '' && narrowed.has(table))) &&
      (old.definition === current.definition || !current.definition)
    );
  };
}
