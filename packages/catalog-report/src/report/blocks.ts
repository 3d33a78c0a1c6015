import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { RunLocation } from '@quarrykit/sql-extraction';
import type { CatalogObject } from '../catalog/objects.js';
import { withColumns, type Catalog } from '../catalog/read-catalog.js';
import type { Column, Details, DetailsBlock, SearchBlock } from './format.js';
import type { Placed } from './index-block.js';

/** A page unpacks one block of details, and search unpacks its blocks one at a time between keystrokes. */
const columnsInDetails = 2_000;
const columnsInSearch = 100_000;

/** Base64 has no `<`, so nothing in a catalog can end the element. */
export async function element(id: string, value: object): Promise<string> {
  const packed = await promisify(gzip)(JSON.stringify(value));
  return `<script type="text/plain" id="${id}">${packed.toString('base64')}</script>\n`;
}

const factLabels = {
  sourceCreatedBy: 'Owner',
  source_created_by: 'Owner',
  engine: 'Engine',
  partitionStrategy: 'Partitioning',
  partition_key: 'Partition key',
  constraint: 'Bounds',
  functionLanguage: 'Language',
  functionArguments: 'Arguments',
  arguments: 'Arguments',
  functionReturnType: 'Returns',
};

function detailsOf({ traits }: CatalogObject, columns: readonly Column[]): Details {
  const facts = Object.entries(factLabels).map(
    ([name, label]) => [label, [traits[name]].flat().join(', ')] as const,
  );
  return {
    facts: facts.filter(([, value]) => value),
    sizeBytes: traits.sizeBytes,
    definition: traits.definition ?? traits.functionDefinition,
    primaryKey: traits.primary_key,
    uniqueKeys: traits.unique_keys,
    columns,
  };
}

class SearchBuilder {
  readonly #places = new Map([['', 0]]);
  readonly #columns: number[] = [];

  get size(): number {
    return this.#columns.length / 3;
  }

  add(table: number, { name, description = '' }: Column): void {
    this.#columns.push(table, this.#placeOf(name), this.#placeOf(description));
  }

  finish(): SearchBlock {
    return { texts: [...this.#places.keys()], columns: this.#columns };
  }

  #placeOf(text: string): number {
    return this.#places.get(text) ?? this.#places.set(text, this.#places.size).size - 1;
  }
}

/** Streams the blocks of details and of search, and then says what went where. */
export async function* contentBlocks(
  run: RunLocation,
  catalog: Catalog,
  signal?: AbortSignal,
): AsyncGenerator<string, { placed: Map<string, Placed>; searchBlocks: number }> {
  const placed = new Map<string, Placed>();
  let [block, size, searchBlocks] = [0, 0, 0];
  let details: DetailsBlock = {};
  let search = new SearchBuilder();
  for await (const batch of withColumns(run, catalog, signal)) {
    for (const [object, columns] of batch) {
      const id = placed.size;
      placed.set(object.path, { id, block, columnCount: columns.length });
      details[id] = detailsOf(object, columns);
      for (const column of columns) search.add(id, column);
      size += columns.length + 1;
      if (size >= columnsInDetails) {
        yield element(`details-${block++}`, details);
        [details, size] = [{}, 0];
      }
      if (search.size >= columnsInSearch) {
        yield element(`search-${searchBlocks++}`, search.finish());
        search = new SearchBuilder();
      }
    }
  }
  yield element(`details-${block}`, details);
  yield element(`search-${searchBlocks++}`, search.finish());
  return { placed, searchBlocks };
}
