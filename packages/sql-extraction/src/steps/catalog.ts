import { QuarrykitError } from '@quarrykit/objectstore';
import {
  isView,
  type ColumnLinks,
  type Links,
  type TableLink,
  type TableLinks,
  type TableType,
} from '../entities/links.js';
import { dottedName, nameOf, pathOf, procedureFolder, routineSegment, segment } from '../entities/names.js';
import { isFunction } from '../entities/routine.js';
import { inputOf, parentOf, tableTypeOf, targetOf } from '../entities/table.js';
import type { Kind, RawRow } from '../raw/columns.js';
import type { PartialListing } from '../run/manifest.js';
import { TableMap, type Place } from './table-map.js';

/** Says an object's links, once every kind has been read. Null sets the object aside. */
export type Verdict<K extends Kind> = () => Links[K] | null;

/** The optional raw columns that `addTable` reads. */
export const tableColumns = [
  ...['warning', 'has_columns', 'primary_key', 'partition_key', 'foreign_keys', 'view_inputs'],
  ...['is_partition', 'parent_table_schema', 'parent_table_name', 'may_hide_columns'],
];

interface Table {
  readonly type: TableType;
  readonly hasColumns: boolean;
  readonly primaryKey?: readonly string[];
  readonly partitionKey?: readonly string[];
  readonly targets?: readonly { column: string; place: Place }[];
  readonly parent?: Place;
  readonly inputs?: readonly Place[];
  columnCount: number;
  isSetAside: boolean;
}

/** What the fetches found, checked against each other. It grows with the tables, not with their columns. */
export class Catalog {
  readonly warnings: string[] = [];
  /** What one fetch saw and another did not, by path. */
  readonly setAside = new Map<string, Place>();
  /** The paths of tables whose columns were not all listed, such as broken views. */
  readonly unreadable: string[] = [];
  /** Their parents are paths. */
  readonly partlyListed: PartialListing[] = [];
  viewCount = 0;
  readonly #kinds: ReadonlySet<Kind>;
  readonly #failed: ReadonlySet<string>;
  readonly #databases = new Map<string, { name: string; schemaCount: number; shown?: string[] }>();
  readonly #schemas = new Map<
    string,
    { place: Place; tableCount: number; viewsCount: number; shown?: string[] }
  >();
  readonly #tables = new TableMap<Table>();
  readonly #routines = new Set<string>();
  /** For each table that keys point at: the columns they name, and whether each has been seen. */
  readonly #keyTargets = new TableMap<Map<string, boolean>>();
  /** The last object that was admitted. The next is mostly in the same schema. */
  #admitted: Place = [];

  /** Add the kinds from the top down, then call `settle`, and only then ask for verdicts. */
  constructor(kinds: readonly Kind[], failedDatabases: readonly string[]) {
    this.#kinds = new Set(kinds);
    this.#failed = new Set(failedDatabases);
  }

  addDatabase({ database_name: name, may_hide_schemas }: RawRow<'database'>): Verdict<'database'> {
    if (this.#failed.has(name)) return () => null;
    const shown = may_hide_schemas ? this.#listPartly([name], 'schema') : undefined;
    const database = { name, schemaCount: 0, shown };
    this.#addOnce(this.#databases, [name], database);
    return () => (this.#kinds.has('schema') ? { schemaCount: database.schemaCount } : {});
  }

  addSchema(row: RawRow<'schema'>): Verdict<'schema'> {
    const place = [row.catalog_name, row.schema_name];
    if (!this.#admits(place)) return () => null;
    if (row.may_hide_routines) this.#listPartly(place, 'procedure');
    const shown = row.may_hide_tables ? this.#listPartly(place, 'table') : undefined;
    const schema = { place, tableCount: 0, viewsCount: 0, shown };
    this.#addOnce(this.#schemas, place, schema);
    const database = this.#databases.get(pathOf(row.catalog_name));
    if (database) database.schemaCount++;
    database?.shown?.push(row.schema_name);
    return () => ({
      inDatabase: database !== undefined,
      ...(this.#kinds.has('table') && { tableCount: schema.tableCount, viewsCount: schema.viewsCount }),
    });
  }

  addTable(row: RawRow<'table'>): Verdict<'table'> {
    const place = [row.table_catalog, row.table_schema, row.table_name];
    if (!this.#admits(place)) return () => null;
    if (row.warning) this.warnings.push(`${place.join('.')}: ${row.warning}`);
    if (row.may_hide_columns || (row.warning && row.has_columns === false))
      this.unreadable.push(pathOf(...place));
    const table: Table = {
      type: tableTypeOf(row),
      hasColumns: row.has_columns ?? true,
      primaryKey: row.primary_key ?? undefined,
      partitionKey: row.partition_key ?? undefined,
      targets: row.foreign_keys?.flatMap((key) =>
        key.columns.map((column, index) => ({
          column,
          place: [...targetOf(row, key), key.target_columns[index] ?? ''],
        })),
      ),
      parent: parentOf(row),
      inputs: row.view_inputs?.map((input) => inputOf(row, input)),
      columnCount: 0,
      isSetAside: false,
    };
    if (this.#tables.get(place)) throw duplicate(place);
    this.#tables.set(place, table);
    for (const { place: target } of table.targets ?? [])
      (this.#keyTargets.get(target) ?? this.#keyTargets.set(target, new Map())).set(target[3]!, false);
    return this.#tableVerdict(table);
  }

  /** Adds neighbouring columns of one table. Their names are asked for only if a key points at it. */
  addColumns(place: Place, count: number, nameAt: (index: number) => string): Verdict<'column'> {
    if (!this.#admits(place)) return () => null;
    if (!this.#kinds.has('table')) return () => ({});
    const table = this.#tables.get(place);
    if (!table) {
      this.setAside.set(pathOf(...place), place);
      return () => null;
    }
    table.columnCount += count;
    const wanted = this.#keyTargets.get(place);
    for (let index = 0; wanted && index < count; index++) {
      const name = nameAt(index);
      if (wanted.has(name)) wanted.set(name, true);
    }
    return this.#columnVerdict(table);
  }

  addRoutine(row: RawRow<'procedure'>): Verdict<'procedure'> {
    const place = [row.procedure_catalog, row.procedure_schema, row.procedure_name];
    if (!this.#admits(place)) return () => null;
    const last = routineSegment(row.procedure_name, row.argument_types);
    if (row.is_dropped) {
      const schema = pathOf(...place.slice(0, 2));
      this.setAside.set(
        isFunction(row) ? `${schema}/${last}` : `${schema}/${procedureFolder}/${last}`,
        place,
      );
      return () => null;
    }
    const identity = `${isFunction(row) ? 'function' : 'procedure'} ${pathOf(...place.slice(0, 2))}/${last}`;
    if (this.#routines.has(identity)) throw duplicate(place, 'overloads need their argument_types');
    this.#routines.add(identity);
    if (row.warning) this.warnings.push(`${place.join('.')}: ${row.warning}`);
    const name = nameOf(last);
    const sharesName = segment(name) === last && this.#tables.get([place[0]!, place[1]!, name]) !== undefined;
    const links = { inSchema: this.#kinds.has('schema'), sharesName };
    return () => links;
  }

  /** Sets aside the tables whose columns never came, and counts the rest into their schemas. */
  settle(): void {
    for (const [place, tables] of this.#tables.schemas()) {
      const schema = this.#schemas.get(pathOf(...place));
      for (const [name, table] of tables) {
        schema?.shown?.push(name);
        if (this.#kinds.has('column') && table.hasColumns && table.columnCount === 0) {
          table.isSetAside = true;
          this.setAside.set(pathOf(...place, name), [...place, name]);
        } else if (isView(table.type)) {
          this.viewCount++;
          if (schema) schema.viewsCount++;
        } else if (schema && table.type === 'Table') schema.tableCount++;
      }
    }
  }

  get scopes(): { database: string; schemas: string[] }[] {
    const scopes = new Map([...this.#databases.values()].map(({ name }) => [name, new Set<string>()]));
    const places = this.#kinds.has('schema')
      ? [...this.#schemas.values()].map(({ place }) => place)
      : [...this.#tables.schemas()].map(([place]) => place);
    for (const [database, schema] of places)
      scopes.set(database!, (scopes.get(database!) ?? new Set<string>()).add(schema!));
    return [...scopes].map(([database, schemas]) => ({ database, schemas: [...schemas] }));
  }

  /** Whether the database and schema above an object are in the output. If one is not, it is set aside. */
  #admits(place: Place): boolean {
    if (this.#failed.has(place[0]!)) return false;
    if (place[0] === this.#admitted[0] && place[1] === this.#admitted[1]) return true;
    for (const [depth, kind, found] of [
      [1, 'database', this.#databases],
      [2, 'schema', this.#schemas],
    ] as const) {
      const above = place.slice(0, depth);
      if (depth < place.length && this.#kinds.has(kind) && !found.has(pathOf(...above))) {
        this.setAside.set(pathOf(...above), above);
        return false;
      }
    }
    if (place.length > 2) this.#admitted = place;
    return true;
  }

  /** Gives the list that takes the names of what was shown. */
  #listPartly(place: Place, kind: PartialListing['kind']): string[] {
    const shown: string[] = [];
    this.partlyListed.push({ parent: pathOf(...place), kind, shown });
    return shown;
  }

  #addOnce<T>(found: Map<string, T>, place: Place, value: T): void {
    const size = found.size;
    if (found.set(pathOf(...place), value).size === size) throw duplicate(place);
  }

  #link(place: Place): TableLink | undefined {
    const table = this.#tables.get(place);
    return table && !table.isSetAside ? [table.type, pathOf(...place)] : undefined;
  }

  // Verdicts are made apart from the rows that they came from, so that those are not kept alive.
  #tableVerdict(table: Table): Verdict<'table'> {
    return (): TableLinks | null =>
      !table.isSetAside
        ? {
            inSchema: this.#kinds.has('schema'),
            columnCount: this.#kinds.has('column') ? table.columnCount : undefined,
            parent: table.parent && this.#link(table.parent),
            inputs: table.inputs?.map((input) => this.#link(input)).filter((link) => link !== undefined),
          }
        : null;
  }

  #columnVerdict({ type, primaryKey, partitionKey, targets }: Table): Verdict<'column'> {
    return (): ColumnLinks => ({
      tableType: type,
      primaryKey,
      partitionKey,
      targets: targets?.map(({ column, place }) => {
        const isPresent = this.#keyTargets.get(place)?.get(place[3]!);
        return { column, name: dottedName(place), path: isPresent ? pathOf(...place) : undefined };
      }),
    });
  }
}

export function duplicate(place: Place, hint = 'look for a join that multiplies rows'): QuarrykitError {
  return new QuarrykitError('INVALID_QUERY_RESULT', `The connector gave ${place.join('.')} twice; ${hint}.`);
}
