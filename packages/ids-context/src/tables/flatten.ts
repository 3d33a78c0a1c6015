import { randomUUID } from 'node:crypto';
import type { Row } from '@quarrykit/io-core';
import type { PointsPlan, Table, TablePlan } from './plan.js';

/** Some rows of one table. */
export type Rows = Generator<[Table, Row[]]>;

interface Cube {
  readonly measures?: readonly { readonly value?: unknown[] }[];
  readonly dimensions?: readonly { readonly scale?: unknown[] }[];
}

const POINTS_AT_ONCE = 10_000;

/** A row for each measure at each point, with those whose value is null. */
function* points(plan: PointsPlan, { measures, dimensions }: Cube, parent: string): Rows {
  const last = plan.dimensions.length - 1;
  function* level(values: unknown[], depth: number, place: Row): Rows {
    const column = plan.dimensions[depth]!;
    const scale = dimensions?.[depth]?.scale ?? [];
    let rows: Row[] = [];
    for (let index = 0; index < values.length; index++) {
      const point = { ...place };
      point[column] = plan.toCoordinate(scale[index]);
      if (depth < last) {
        yield* level((values[index] ?? []) as unknown[], depth + 1, point);
        continue;
      }
      point.value = plan.toValue(values[index]);
      if (rows.push(point) < POINTS_AT_ONCE) continue;
      yield [plan, rows];
      rows = [];
    }
    yield [plan, rows];
  }
  // Every point has every key from the start, so that all rows share one shape.
  const blank = Object.fromEntries(plan.schema.fields.map(({ name }) => [name, null]));
  for (const [index, { value }] of (measures ?? []).entries())
    yield* level(value ?? [], 0, { ...blank, parent_uuid: parent, measure_index: index });
}

/** The row for a value, which starts with `links`, and the rows of all the tables below. */
export function* flatten(plan: TablePlan, value: unknown, links: Row): Rows {
  const uuid = randomUUID();
  const row: Row = { uuid, ...links };
  for (const { name, get } of plan.columns) row[name] = get(value);
  yield [plan, [row]];
  if (plan.points && value) yield* points(plan.points, value, uuid);
  for (const child of plan.children) {
    const items = (child.get(value) ?? []) as unknown[];
    for (const [index, item] of items.entries())
      yield* flatten(child.plan, item, { parent_uuid: uuid, _index: index });
  }
}
