import { QuarrykitError } from '@quarrykit/objectstore';
import { Field, Null, type RecordBatch, Schema } from 'apache-arrow';
import { castBatch, columnValues, type Row, takeRows } from '../arrow/index.js';
import type { ColumnBounds, Filter } from '../filter.js';
import { fieldOf } from '../schemas.js';
import { type Predicate, predicateOf } from './predicate.js';

const NAMES_IN_MESSAGE = 30;

function valueIn(row: Row, column: string): unknown {
  return Object.hasOwn(row, column) ? row[column] : null;
}

function pick(schema: Schema, names: readonly string[]): Schema {
  return new Schema(names.map((name) => fieldOf(schema, name) ?? new Field(name, new Null(), true)));
}

/** A reader's `columns` and `filter`. */
export class Selection {
  /** The columns to give and those to filter by, or undefined for all. */
  readonly needed?: readonly string[];
  /** Every column that the options name. */
  readonly named: readonly string[];
  readonly #columns?: readonly string[];
  readonly #filter: Filter;
  #prepared?: { readonly schema?: Schema; readonly predicates: readonly (readonly [string, Predicate])[] };

  constructor({ columns, filter = [] }: { readonly columns?: readonly string[]; readonly filter?: Filter }) {
    this.#columns = columns;
    this.#filter = filter;
    this.named = [...new Set([...(columns ?? []), ...filter.map(([column]) => column)])];
    this.needed = columns && this.named;
  }

  get filters(): boolean {
    return this.#filter.length > 0;
  }

  /** Refuses a name that is not among those found. */
  check(found: readonly string[], place: string): void {
    const unknown = this.named.find((name) => !found.includes(name));
    if (unknown === undefined) return;
    const list = found.slice(0, NAMES_IN_MESSAGE).join(', ') + (found.length > NAMES_IN_MESSAGE ? ', …' : '');
    const message = `There is no column "${unknown}" in ${place}${list && `, which has ${list}`}. Check its spelling, or declare it in \`schema\` to read it as null.`;
    throw new QuarrykitError('COLUMN_NOT_FOUND', message);
  }

  /** The part of a schema that reading needs. */
  narrow(schema: Schema): Schema {
    const { needed } = this;
    return needed ? new Schema(schema.fields.filter(({ name }) => needed.includes(name))) : schema;
  }

  /** The schema of what is given. */
  project(schema: Schema): Schema {
    return this.#columns ? pick(schema, this.#columns) : schema;
  }

  mayMatch(schema: Schema, boundsOf: (column: string) => ColumnBounds | undefined): boolean {
    return this.#predicates(schema).every(([column, predicate]) => predicate.mayPass(boundsOf(column) ?? {}));
  }

  /** The batch has the columns of `schema`, some of them perhaps as dictionaries. */
  applyToBatch(whole: RecordBatch, schema: Schema): RecordBatch {
    const projected = castBatch(whole, this.project(whole.schema));
    if (!this.filters) return projected;
    let kept = Array.from({ length: whole.numRows }, (_, row) => row);
    for (const [column, predicate] of this.#predicates(schema)) {
      const values = fieldOf(schema, column) ? columnValues(whole, column) : [];
      kept = kept.filter((row) => predicate.passes(values[row]));
    }
    return kept.length === whole.numRows ? projected : takeRows(projected, kept);
  }

  applyToRows(rows: Row[]): Row[] {
    const [columns, predicates] = [this.#columns, this.#predicates(undefined)];
    const passes = (row: Row): boolean => predicates.every(([column, it]) => it.passes(valueIn(row, column)));
    const kept = this.filters ? rows.filter(passes) : rows;
    return columns
      ? kept.map((row) => Object.fromEntries(columns.map((name) => [name, valueIn(row, name)])))
      : kept;
  }

  #predicates(schema: Schema | undefined): readonly (readonly [string, Predicate])[] {
    if (!this.#prepared || this.#prepared.schema !== schema) {
      const predicates = this.#filter.map(
        (it) => [it[0], predicateOf(it, schema && fieldOf(schema, it[0])?.type)] as const,
      );
      this.#prepared = { schema, predicates };
    }
    return this.#prepared.predicates;
  }
}
