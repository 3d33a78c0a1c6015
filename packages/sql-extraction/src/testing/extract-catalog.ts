import assert from 'node:assert/strict';
import { memoryStore, outputPath } from '@quarrykit/objectstore';
import type { Entity, Reference } from '../entities/entity.js';
import type { RunSummary } from '../run/contract.js';
import { extract, type ExtractOptions } from '../run/extract.js';
import { readManifest, type Manifest } from '../run/manifest.js';
import { readEntities } from '../run/read-entities.js';
import { defaultApp } from '../run/stored-args.js';

/** A run's entities, for assertions. A path is a qualified name without its connection: `shop/public/orders`. */
export interface ExtractedCatalog {
  readonly summary: RunSummary;
  readonly manifest: Manifest;
  readonly entities: readonly Entity[];
  /** Throws when there is no such entity. */
  readonly at: (path: string) => Entity;
  /** The sorted paths of the entities of a type. */
  readonly paths: (typeName: string) => string[];
  /** The path that a reference points at. */
  readonly target: (reference: unknown) => string;
}

function referencesOf({ attributes }: Entity): Reference[] {
  return Object.values(attributes)
    .flat()
    .filter((value): value is Reference => value instanceof Object && 'uniqueAttributes' in value);
}

/** Extracts into memory, and asserts what holds of every run: unique names, and no reference to anything missing. */
export async function extractCatalog(
  options: Omit<ExtractOptions, 'store' | 'app' | 'outputPrefix'>,
): Promise<ExtractedCatalog> {
  const store = memoryStore();
  const summary = await extract({ ...options, store });
  const run = { store, key: outputPath({ ...summary, app: defaultApp }) };
  const manifest = await readManifest(run);
  const prefix = `${manifest.connectionQualifiedName}/`;

  const byName = new Map<string, Entity>();
  for await (const entities of readEntities(run)) {
    for (const entity of entities) {
      const { qualifiedName } = entity.attributes;
      assert(!byName.has(qualifiedName), `Two entities share the qualified name ${qualifiedName}`);
      byName.set(qualifiedName, entity);
    }
  }
  for (const [name, entity] of byName) {
    for (const { typeName, uniqueAttributes } of referencesOf(entity)) {
      const found = byName.get(uniqueAttributes.qualifiedName)?.typeName;
      assert(
        found === typeName,
        `${name} refers to a missing ${typeName}, ${uniqueAttributes.qualifiedName}`,
      );
    }
  }

  return {
    summary,
    manifest,
    entities: [...byName.values()],
    at: (path) => byName.get(prefix + path) ?? assert.fail(`There is no entity ${path}`),
    paths: (type) =>
      [...byName]
        .flatMap(([name, { typeName }]) => (typeName === type ? [name.slice(prefix.length)] : []))
        .sort(),
    target: (reference) => (reference as Reference).uniqueAttributes.qualifiedName.slice(prefix.length),
  };
}
