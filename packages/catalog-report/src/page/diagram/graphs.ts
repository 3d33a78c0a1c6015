import type { KeyLink, Target } from '../../report/format.js';
import type { Lookup, Model } from '../model.js';

/** From a referenced table to the one that refers to it, or from an input to its view. */
export interface Connection {
  readonly from: Target;
  readonly to: Target;
  readonly key?: KeyLink;
}

export interface Graph {
  readonly connections: readonly Connection[];
  /** How many connections were left out, to keep the picture readable. */
  readonly omitted: number;
}

const mostEachSide = 10;
const mostInLineage = 20;
const mostInSchema = 40;

const connectionOf = (key: KeyLink): Connection => ({ from: key.to, to: key.from, key });

export function neighboursOf(model: Model, id: number): Graph {
  const sides = [model.keysFrom(id), model.keysTo(id).filter(({ from }) => from !== id)];
  const keys = sides.flatMap((side) => side.slice(0, mostEachSide));
  return { connections: keys.map(connectionOf), omitted: sides.flat().length - keys.length };
}

/** The keys that point at or from some tables. Empty when they are too many to draw. */
export function keysAmong(model: Model, ids: readonly number[]): Graph {
  const keys = new Set(ids.flatMap((id) => [...model.keysFrom(id), ...model.keysTo(id)]));
  return { connections: keys.size > mostInSchema ? [] : [...keys].map(connectionOf), omitted: 0 };
}

/** Every step that leads away from an item, nearest first. */
function walk(start: Target, next: Lookup<Target, Target>): [near: Target, far: Target][] {
  const steps: [Target, Target][] = [];
  const reached = new Set([start]);
  for (const near of reached) {
    for (const far of next(near)) {
      steps.push([near, far]);
      reached.add(far);
    }
  }
  return steps;
}

export function lineageOf(model: Model, id: number): Graph {
  const sides = [
    walk(id, model.inputsOf).map(([to, from]) => ({ from, to })),
    walk(id, model.readersOf).map(([from, to]) => ({ from, to })),
  ];
  const connections = sides.flatMap((side) => side.slice(0, mostInLineage));
  return { connections, omitted: sides.flat().length - connections.length };
}
