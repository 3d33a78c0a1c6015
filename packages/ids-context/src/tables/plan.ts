/** Works out from a schema which tables its documents flatten to. */
import { QuarrykitError } from '@quarrykit/objectstore';
import { Bool, Field, Float64, Int32, Int64, List, Schema, Utf8, type DataType } from 'apache-arrow';
import type { IdsSchema } from '../schema/ids-schema.js';
import { isObject, type JsonObject } from '../schema/json.js';
import { constantOf, expand, nestingOf, sqlName, type SchemaNode } from '../schema/nodes.js';
import { VERSION } from '../schema/reference.js';

/** Takes a part out of a row's value. */
type Getter = (value: unknown) => unknown;

export interface Table {
  readonly name: string;
  readonly schema: Schema;
}

export interface TablePlan extends Table {
  readonly columns: readonly { readonly name: string; readonly get: Getter }[];
  readonly children: readonly { readonly plan: TablePlan; readonly get: Getter }[];
  /** For the table of datacubes: the long table of their points. */
  readonly points?: PointsPlan;
}

export interface PointsPlan extends Table {
  /** The columns of the coordinates, outermost first. */
  readonly dimensions: readonly string[];
  readonly toCoordinate: Getter;
  readonly toValue: Getter;
}

type Column = [name: string, type: DataType];

const PRIMITIVES: Partial<Record<string, DataType>> = {
  string: new Utf8(),
  number: new Float64(),
  integer: new Int64(),
  boolean: new Bool(),
};
const [text, count] = [new Utf8(), new Int32()];
const ROOT_COLUMNS: Column[] = [
  ['uuid', text],
  ['_file', text],
  ['_source_file', text],
];
const CHILD_COLUMNS: Column[] = [
  ['uuid', text],
  ['parent_uuid', text],
  ['_index', count],
];
/** These go to the table of points. */
const CUBE_DATA = ['/datacubes/*/measures/*/value', '/datacubes/*/dimensions/*/scale'];

const itself: Getter = (value) => value;
const asJson: Getter = (value) => (value == null ? null : JSON.stringify(value));
const schemaOf = (columns: readonly Column[]): Schema =>
  new Schema(columns.map(([name, type]) => new Field(name, type, true)));

function exactInteger({ path }: SchemaNode, value: unknown): unknown {
  if (value == null || Number.isSafeInteger(value)) return value;
  throw new QuarrykitError(
    'TOO_LARGE',
    `${path} is past 2^53, where JSON's integers lose digits. Store it as a string.`,
  );
}

/** A value whose type the schema leaves open is kept as JSON text. */
function columnFor(node: SchemaNode | undefined): { type: DataType; convert: Getter } {
  const item = node?.type === 'array' && PRIMITIVES[node.items?.type ?? ''];
  const type = item ? new List(new Field('item', item, true)) : PRIMITIVES[node?.type ?? ''];
  if (node?.type === 'integer') return { type: type!, convert: (value) => exactInteger(node, value) };
  if (item && node.items?.type === 'integer') {
    const { convert } = columnFor(node.items);
    return { type: type!, convert: (list) => (list as unknown[] | null | undefined)?.map(convert) };
  }
  return type ? { type, convert: itself } : { type: text, convert: asJson };
}

/** The members of an object that its schema allows without naming them. */
function undeclared(node: SchemaNode, value: unknown): unknown {
  const entries = Object.entries(isObject(value) ? value : {}).filter(([key]) => !node.properties.has(key));
  return entries.length > 0 ? JSON.stringify(Object.fromEntries(entries)) : null;
}

function pointsOf(cube: SchemaNode, table: string): PointsPlan | undefined {
  const member = (list: string, key: string): SchemaNode | undefined =>
    cube.properties.get(list)?.items?.properties.get(key);
  const { depth, leaf } = nestingOf(member('measures', 'value'));
  const scale = member('dimensions', 'scale');
  if (depth === 0 || scale?.type !== 'array') return undefined;
  const [coordinate, value] = [columnFor(scale.items), columnFor(leaf)];
  const dimensions = Array.from({ length: depth }, (_, index) => `dimension_${index}`);
  const schema = schemaOf([
    ['parent_uuid', text],
    ['measure_index', count],
    ...dimensions.map((name): Column => [name, coordinate.type]),
    ['value', value.type],
  ]);
  return {
    name: `${table}_data`,
    schema,
    dimensions,
    toCoordinate: coordinate.convert,
    toValue: value.convert,
  };
}

export function planTables(schema: IdsSchema): TablePlan {
  const root = expand(schema);
  const major = VERSION.exec(constantOf(root, '@idsVersion') ?? '')?.[1];
  const prefix = sqlName(constantOf(root, '@idsType') ?? 'ids', ...(major ? [`v${major}`] : []));
  const tables = new Map<string, string>();
  const claim = (taken: Map<string, string>, name: string, { path }: SchemaNode): string => {
    const rival = taken.get(name);
    taken.set(name, path || 'the document');
    if (rival === undefined) return name;
    throw new QuarrykitError(
      'INVALID_SCHEMA',
      `In ${schema.name}, ${path} and ${rival} both flatten to ${name}. Rename one.`,
    );
  };

  function planTable(row: SchemaNode, name: string, inCube: boolean): TablePlan {
    const fields = [...(row === root ? ROOT_COLUMNS : CHILD_COLUMNS)];
    const names = new Map(fields.map(([column]) => [column, 'a column that links the tables']));
    const columns: TablePlan['columns'][number][] = [];
    const children: TablePlan['children'][number][] = [];
    claim(tables, name, row);
    const points = row.path === '/datacubes/*' ? pointsOf(row, name) : undefined;
    if (points) claim(tables, points.name, row);

    const addColumn = (node: SchemaNode, column: string, type: DataType, get: Getter): void => {
      fields.push([claim(names, column, node), type]);
      columns.push({ name: column, get });
    };
    const visit = (node: SchemaNode, keys: readonly string[], get: Getter): void => {
      if (inCube && CUBE_DATA.includes(node.path)) return;
      const own = sqlName(...keys) || 'value';
      if (node.type === 'object' && node.properties.size > 0) {
        for (const [key, child] of node.properties) {
          visit(child, [...keys, key], (value) => {
            const parent = get(value) as JsonObject | null | undefined;
            return parent && Object.hasOwn(parent, key) ? parent[key] : undefined;
          });
        }
        if (node.keywords.additionalProperties !== false || node.keywords.patternProperties)
          addColumn(node, `${sqlName(...keys)}__other`, text, (value) => undeclared(node, get(value)));
      } else if (node.type === 'array' && (node.items?.type === 'object' || node.items?.type === 'array')) {
        children.push({
          get,
          plan: planTable(node.items, `${row === root ? prefix : name}_${own}`, points !== undefined),
        });
      } else {
        const { type, convert } = columnFor(node);
        addColumn(node, own, type, (value) => convert(get(value)));
      }
    };
    visit(row, [], itself);
    return { name, schema: schemaOf(fields), columns, children, points };
  }
  return planTable(root, `${prefix}_root`, false);
}

export function* tablesOf(plan: TablePlan): Generator<Table> {
  yield plan;
  if (plan.points) yield plan.points;
  for (const child of plan.children) yield* tablesOf(child.plan);
}
