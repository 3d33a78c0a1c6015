import { batchFromRows, type Row, type Scan, scanOf } from '@quarrykit/io-core';
import { type Entity, readEntities, readManifest, type Reference } from '@quarrykit/sql-extraction';
import { type RecordBatch, Utf8 } from 'apache-arrow';

/** Each table, and the types of entity in it. */
const typesByTable: Record<string, readonly string[]> = {
  databases: ['Database'],
  schemas: ['Schema'],
  tables: ['Table', 'TablePartition', 'View', 'MaterialisedView'],
  views: ['View', 'MaterialisedView'],
  columns: ['Column'],
  routines: ['Function', 'Procedure'],
  processes: ['Process'],
};

/** These columns exist even where no entity has a value for them. */
const always = Object.fromEntries(
  ['typeName', 'name', 'qualifiedName', 'description', 'customAttributes'].map((name) => [name, new Utf8()]),
);

/** A reference is its target's qualified name, which is what a join needs. */
function flat(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(flat);
  return (value as Partial<Reference> | null)?.uniqueAttributes?.qualifiedName ?? value;
}

function rowOf({ typeName, attributes, customAttributes }: Entity): Row {
  const row: Row = { typeName };
  for (const name in attributes) row[name] = flat(attributes[name]);
  row.customAttributes = customAttributes && JSON.stringify(customAttributes);
  return row;
}

/** A finished run's entities as tables, with a column for each attribute. Each is read only if it is queried. */
export async function runTables(run: string): Promise<Map<string, Scan>> {
  const { outputs } = await readManifest(run);
  const tableOf = (types?: readonly string[]): Scan =>
    scanOf(async function* (): AsyncGenerator<RecordBatch> {
      // Columns are most of a run, and have a folder of their own.
      const folders = Object.keys(outputs).filter(
        (it) => !types || types.includes('Column') === (it === 'column'),
      );
      let isEmpty = true;
      for await (const entities of readEntities(run, folders)) {
        const rows = entities.filter(({ typeName }) => types?.includes(typeName) ?? true).map(rowOf);
        if (rows.length > 0) yield batchFromRows(rows, { schema: always });
        isEmpty &&= rows.length === 0;
      }
      if (isEmpty) yield batchFromRows([], { schema: always });
    });
  const tables = Object.entries(typesByTable).map(([name, types]) => [name, tableOf(types)] as const);
  return new Map([['entities', tableOf()], ...tables]);
}
