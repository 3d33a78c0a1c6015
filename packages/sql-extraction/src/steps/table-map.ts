/** The names of a database, a schema and a table, as far down as an object goes. */
export type Place = readonly string[];

/** Values by table. Nested maps spare making and hashing a path for each of a million look-ups. */
export class TableMap<T> {
  readonly #databases = new Map<string, Map<string, Map<string, T>>>();

  get([database, schema, table]: Place): T | undefined {
    return this.#databases.get(database!)?.get(schema!)?.get(table!);
  }

  set([database, schema, table]: Place, value: T): T {
    const schemas = this.#databases.get(database!) ?? new Map<string, Map<string, T>>();
    const tables = schemas.get(schema!) ?? new Map<string, T>();
    this.#databases.set(database!, schemas.set(schema!, tables.set(table!, value)));
    return value;
  }

  /** Each schema's place, and its tables by name. */
  *schemas(): Generator<[place: Place, tables: Map<string, T>]> {
    for (const [database, schemas] of this.#databases)
      for (const [schema, tables] of schemas) yield [[database, schema], tables];
  }
}
