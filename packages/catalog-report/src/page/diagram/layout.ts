import { Graph, layout, type EdgeLabel, type GraphLabel, type Point } from '@dagrejs/dagre';
import type { Target } from '../../report/format.js';
import type { Connection } from './graphs.js';

// Sizes in pixels.
export const headHeight = 46;
export const rowHeight = 22;
const loopWidth = 26;

export interface Box {
  readonly target: Target;
  /** The columns that its keys use. */
  rows: readonly string[];
  readonly width: number;
  readonly height: number;
  /** Its centre. */
  x: number;
  y: number;
}

export interface Drawing {
  readonly width: number;
  readonly height: number;
  readonly boxes: readonly Box[];
  readonly lines: readonly { readonly connection: Connection; readonly path: string }[];
}

/** Each box's columns: those that others point at, and then those that point at others. */
function rowsOf(connections: readonly Connection[]): Map<Target, string[]> {
  const rows = new Map<Target, string[]>();
  const add = (target: Target, columns: readonly string[] = []): unknown =>
    rows.set(target, [...new Set([...(rows.get(target) ?? []), ...columns])]);
  for (const { from, key } of connections) add(from, key?.targetColumns);
  for (const { to, key } of connections) add(to, key?.columns);
  return rows;
}

/** A point on a box's left (-1) or right (1) edge, beside a column if one is named. */
function port({ x, y, width, height, rows }: Box, side: number, column: string | undefined): Point {
  const down = column === undefined ? height / 2 : headHeight + 4 + (rows.indexOf(column) + 0.5) * rowHeight;
  return { x: x + (side * width) / 2, y: y - height / 2 + down };
}

/** Level at each point, with a straight stretch at each end for the markers. */
function curve(points: readonly Point[], side: number): string {
  const [start, end] = [points[0]!, points.at(-1)!];
  const inner = [
    { ...start, x: start.x + 6 * side },
    ...points.slice(1, -1),
    { ...end, x: end.x - 12 * side },
  ];
  const bends = inner.slice(1).map(({ x, y }, index) => {
    const middle = (inner[index]!.x + x) / 2;
    return `C${middle} ${inner[index]!.y} ${middle} ${y} ${x} ${y}`;
  });
  return `M${start.x} ${start.y}h${6 * side}${bends.join('')}H${end.x}`;
}

/** Dagre places the boxes and finds lanes for the lines; each line is then joined to its columns. */
export function draw(
  connections: readonly Connection[],
  widthOf: (target: Target, rows: string[]) => number,
): Drawing {
  const boxes = new Map<Target, Box>();
  for (const [target, rows] of rowsOf(connections)) {
    const height = headHeight + (rows.length > 0 ? rows.length * rowHeight + 8 : 0);
    boxes.set(target, { target, rows, width: widthOf(target, rows), height, x: 0, y: 0 });
  }
  const names = new Map([...boxes.keys()].map((target, index) => [target, `box${index}`]));
  const graph = new Graph<GraphLabel, Box, EdgeLabel>();
  graph.setGraph({ rankdir: 'LR', nodesep: 18, edgesep: 14, ranksep: 64, marginx: loopWidth, marginy: 20 });
  for (const [target, box] of boxes) graph.setNode(names.get(target)!, box);
  for (const { from, to } of connections)
    if (from !== to) graph.setEdge(names.get(from)!, names.get(to)!, {});
  layout(graph);

  // With each box's columns in the order of the boxes that they point at, its lines do not cross as they enter.
  const fromTheTop = connections.toSorted((a, b) => boxes.get(a.from)!.y - boxes.get(b.from)!.y);
  for (const [target, rows] of rowsOf(fromTheTop)) boxes.get(target)!.rows = rows;

  function pathOf({ from, to, key }: Connection): string {
    const [source, sink] = [boxes.get(from)!, boxes.get(to)!];
    const side = source.x < sink.x ? 1 : -1;
    const start = port(source, side, key?.targetColumns[0]);
    if (from === to) {
      const end = port(sink, side, key?.columns[0]);
      const far = start.x - loopWidth;
      return `M${start.x} ${start.y}h-10C${far} ${start.y} ${far} ${end.y} ${end.x - 10} ${end.y}h10`;
    }
    // Dagre's points alternate between the gaps and the ranks that a line crosses. The lane is level across a rank.
    const crossed = graph
      .edge(names.get(from)!, names.get(to)!)
      .points!.slice(2, -2)
      .filter((_, index) => index % 2 === 0);
    const lane = crossed.flatMap(({ x, y }) => {
      const reach = Math.max(
        0,
        ...[...boxes.values()].filter((box) => Math.abs(box.x - x) < 1).map(({ width }) => width / 2),
      );
      return [-side, side].map((direction) => ({ x: x + direction * reach, y }));
    });
    return curve([start, ...lane, port(sink, -side, key?.columns[0])], side);
  }

  const { width = 0, height = 0 } = graph.graph();
  const lines = connections.map((connection) => ({ connection, path: pathOf(connection) }));
  return { width, height, boxes: [...boxes.values()], lines };
}
