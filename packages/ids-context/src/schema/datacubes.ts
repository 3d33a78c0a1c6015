import { isObject, type JsonObject } from './json.js';
import type { Violation } from './violations.js';

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const fieldOf = (value: unknown, key: string): unknown => (isObject(value) ? value[key] : undefined);

function checkNesting(
  value: unknown,
  shape: number[],
  depth: number,
  path: string,
  found: Violation[],
): void {
  const length = shape[depth]!;
  if (!Array.isArray(value)) {
    found.push({ path, message: `must be an array, for dimension ${depth}` });
    return;
  }
  if (value.length !== length)
    found.push({
      path,
      message: `has ${value.length} items, but the scale of dimension ${depth} has ${length}`,
    });
  if (depth + 1 < shape.length) {
    for (let index = 0; index < value.length; index++)
      checkNesting(value[index], shape, depth + 1, `${path}/${index}`, found);
  } else if (value.some(Array.isArray)) {
    found.push({ path, message: `is nested deeper than the cube's ${shape.length} dimensions` });
  }
}

/** Where a measure's values do not nest as its cube's scales say, which JSON Schema cannot express. */
export function datacubeViolations(document: unknown): Violation[] {
  const found: Violation[] = [];
  for (const [cubeIndex, cube] of listOf(fieldOf(document, 'datacubes')).entries()) {
    const scales = listOf(fieldOf(cube, 'dimensions')).map((dimension) => fieldOf(dimension, 'scale'));
    if (!scales.every(Array.isArray)) continue;
    const shape = scales.map(({ length }) => length);
    for (const [index, measure] of listOf(fieldOf(cube, 'measures')).entries()) {
      const { value } = Object(measure) as JsonObject;
      const path = `/datacubes/${cubeIndex}/measures/${index}/value`;
      if (value === undefined) continue;
      if (shape.length > 0) checkNesting(value, shape, 0, path, found);
      else if (listOf(value).length > 0)
        found.push({ path, message: 'has values, but the cube has no dimensions' });
    }
  }
  return found;
}
