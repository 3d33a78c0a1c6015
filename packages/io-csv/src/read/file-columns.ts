import { batchFromRows, batchOf, castBatch, declaredTypes, readColumn } from '@quarrykit/io-core';
import { QuarrykitError } from '@quarrykit/objectstore';
import { type Data, DataType, Field, Precision, type RecordBatch, Schema } from 'apache-arrow';
import { isNumeric, isText } from '../column-types.js';
import { invalidCsv, type Settings } from '../options.js';
import { textColumn, typedColumn } from './arrays.js';
import { parserFor, UnknownDateOrder } from './declared.js';
import {
  hintsAtComma,
  isNumbers,
  look,
  type Looks,
  provesComma,
  type Reading,
  readingOf,
} from './inference.js';
import type { Layout } from './layout.js';
import {
  COMMA,
  COMMA_OR_GROUP,
  MARKED,
  type Mark,
  POINT_OR_GROUP,
  spellingOf,
  TEXT,
  VERBATIM,
  WHOLE_OR_CODE,
} from './numbers.js';
import { type Block, columnOf } from './rows.js';

export interface Column {
  readonly name: string;
  readonly index: number;
  readonly declared: DataType | undefined;
  /** Whether it is given, and not only looked at for what its numbers show. */
  readonly isWanted: boolean;
  flags: number;
  /** The first number that could be read two ways. */
  unsure?: { readonly line: number; readonly value: string };
  /** The type that other files have made it. */
  type?: Reading['type'];
  /** The readings that its blocks were built with. */
  readonly used: Set<string>;
}

function batchNamed(names: readonly string[], columns: Data[], length: number): RecordBatch {
  const fields = names.map((name, c) => new Field(name, columns[c]!.type, true));
  return batchOf(new Schema(fields), length, columns);
}

/** What one file's columns have shown so far, and the batches that follow from it. */
export class FileColumns {
  readonly columns: readonly Column[];
  readonly #file: string;
  readonly #delimiter: string;
  readonly #settings: Settings;

  constructor(file: string, { names, syntax }: Layout, settings: Settings) {
    const declared = declaredTypes(settings.schema);
    // Where a wanted column is missing, the reader's message lists all that there are.
    const known = new Set([...names, ...declared.keys()]);
    const wanted = settings.columns?.every((name) => known.has(name)) ? new Set(settings.columns) : undefined;
    this.#file = file;
    this.#delimiter = syntax.delimiter;
    this.#settings = settings;
    this.columns = names.map((name, index) => ({
      name,
      index,
      declared: declared.get(name),
      isWanted: wanted?.has(name) ?? true,
      flags: 0,
      used: new Set(),
    }));
  }

  get wanted(): Column[] {
    return this.columns.filter(({ isWanted }) => isWanted);
  }

  get #decimal(): Mark | undefined {
    const { decimal, hasPlainNumbers } = this.#settings;
    if (!hasPlainNumbers)
      return decimal ?? (provesComma(this.columns.map(({ flags }) => flags)) ? ',' : undefined);
    return this.columns.some(({ declared, flags }) => declared && flags & (COMMA | COMMA_OR_GROUP))
      ? ','
      : '.';
  }

  /** Whether nothing further down can change how a block is read. */
  get isSettled(): boolean {
    const knowsMark = this.#settings.decimal !== undefined || this.#settings.hasPlainNumbers === true;
    return this.wanted.every(({ declared }) => declared && (knowsMark || !isNumeric(declared)));
  }

  readings(): Reading[] {
    const style = {
      delimiter: this.#delimiter,
      decimal: this.#decimal,
      hintsAtComma: this.columns.some(({ flags }) => hintsAtComma(flags)),
    };
    const numbers = this.columns.reduce(
      (all, { flags, declared }) =>
        isNumbers(declared ? flags & ~(VERBATIM | WHOLE_OR_CODE) : flags, style) ? all | flags : all,
      0,
    );
    return this.columns.map(({ flags, type }) => {
      const own = readingOf(flags, { ...style, numbers });
      return { type: type ?? own.type, mark: own.mark };
    });
  }

  /** Takes in what a block shows. */
  see(block: Block): (Looks | undefined)[] {
    return this.columns.map((column) => {
      const enough = column.declared ? TEXT : TEXT | VERBATIM;
      if (column.flags & enough || (column.declared && !isNumeric(column.declared))) return undefined;
      const places = columnOf(block, column.index);
      const looks = look(block.cells, places, enough);
      column.flags |= looks.flags;
      if (looks.flags & (POINT_OR_GROUP | COMMA_OR_GROUP) && !column.unsure) {
        const isUnsure = (cell: number): boolean =>
          cell >= 0 && (spellingOf(block.cells.valueAt(cell)) & (POINT_OR_GROUP | COMMA_OR_GROUP)) !== 0;
        const i = places.findIndex(isUnsure);
        column.unsure = { line: block.cells.lineOf(block.rows[i]!), value: block.cells.valueAt(places[i]!) };
      }
      return looks;
    });
  }

  /** Whether the blocks built so far hold the values that they would if they were built now. */
  get stillHolds(): boolean {
    const readings = this.readings();
    return this.wanted.every(({ index, declared, used }) => {
      const { type, mark = '' } = readings[index]!;
      const fits = declared ? ['declared'] : ['null', type, ...(type === 'float' ? ['integer'] : [])];
      return [...used].every((it) => fits.some((fit) => it === fit || it === fit + mark));
    });
  }

  /** Refuses a column whose numbers depend on a decimal mark that nothing has shown. */
  checkMarks(): void {
    const readings = this.readings();
    for (const { index, name, declared, unsure } of this.wanted) {
      const { type, mark } = readings[index]!;
      if (mark || !unsure || (type === 'text' && !declared)) continue;
      throw invalidCsv(
        this.#file,
        unsure.line,
        `${unsure.value} in the column ${JSON.stringify(name)} could be a fraction or a number in the thousands. Set the option decimal to "." or ",", or declare the column as text.`,
      );
    }
  }

  /** Sees a block, and builds it by what is known now. */
  build(block: Block): RecordBatch {
    const seen = this.see(block);
    const readings = this.readings();
    const { wanted } = this;
    const built = wanted.map((column) => {
      const [looks, reading] = [seen[column.index], readings[column.index]!];
      const places = columnOf(block, column.index);
      const asText = column.declared ? false : reading.type === 'text';
      const mark = !asText && looks && looks.flags & MARKED ? (reading.mark ?? '?') : '';
      column.used.add((column.declared ? 'declared' : reading.type) + mark);
      if (column.declared) return this.#declared(block, column, places, looks, reading);
      return asText ? this.#text(block, places) : typedColumn(block.cells, places, looks!, reading);
    });
    return batchNamed(
      wanted.map(({ name }) => name),
      built,
      block.rows.length,
    );
  }

  #text({ cells }: Block, places: Int32Array): Data {
    return textColumn(cells, places, this.#settings.escapeFormulas ?? true);
  }

  #declared(
    block: Block,
    column: Column,
    places: Int32Array,
    looks: Looks | undefined,
    reading: Reading,
  ): Data {
    const { name } = column;
    const type = column.declared!;
    const locate = (i: number): string => `${this.#file}, line ${block.cells.lineOf(block.rows[i]!)}`;
    const isDouble = DataType.isFloat(type) && type.precision === Precision.DOUBLE;
    const isInferred =
      reading.type === 'integer' ? isDouble || DataType.isInt(type) : isDouble && reading.type === 'float';
    if (!isText(type) && !(isInferred && looks))
      return this.#parsed(this.#text(block, places), column, reading.mark, locate);
    const data = isText(type)
      ? this.#text(block, places)
      : typedColumn(block.cells, places, looks!, isDouble ? { ...reading, type: 'float' } : reading);
    const schema = new Schema([new Field(name, type, true)]);
    return castBatch(batchNamed([name], [data], data.length), schema, { locate }).data.children[0]!;
  }

  #parsed(
    texts: Data,
    { name, declared }: Column,
    mark: Mark | undefined,
    locate: (i: number) => string,
  ): Data {
    const parse = parserFor(declared!, mark ?? '.', this.#settings);
    const rows = (readColumn(texts) as (string | null)[]).map((text, i) => {
      try {
        return { [name]: text === null ? null : parse(text) };
      } catch (error) {
        if (!(error instanceof UnknownDateOrder)) throw error;
        const message = `Cannot read ${locate(i)}: the date ${text!} in the column ${JSON.stringify(name)} does not say whether the day or the month comes first. Set the option dateOrder to dmy or mdy.`;
        throw new QuarrykitError('INVALID_CSV', message);
      }
    });
    return batchFromRows(rows, { schema: { [name]: declared! }, locate }).data.children[0]!;
  }
}
