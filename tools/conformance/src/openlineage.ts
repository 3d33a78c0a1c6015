/**
 * Usage: node dist/openlineage.js <folder>
 *
 * Exports two runs of a real database, and holds every event to OpenLineage's JSON Schemas in a folder. The event's
 * schema lets any facet through, so each facet is also held to the schema that it names.
 */
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openLineageEvents, type OpenLineageEvent } from '@quarrykit/catalog-report';
import { postgres } from '@quarrykit/connector-postgres';
import { memoryStore, outputPath } from '@quarrykit/objectstore';
import { extract } from '@quarrykit/sql-extraction';
import { startPostgres } from '@quarrykit/test-servers';
import formats from 'ajv-formats';
import { Ajv2020 } from 'ajv/dist/2020.js';

const folder = process.argv[2];
if (!folder) throw new Error("Give the folder of OpenLineage's schemas.");
const ajv = formats.default(new Ajv2020({ strict: false }));
for (const name of readdirSync(folder).filter((each) => each.endsWith('.json')))
  ajv.addSchema(JSON.parse(readFileSync(join(folder, name), 'utf8')) as object);

const used = new Set<string>();
function check(schema: string, value: unknown): void {
  assert(ajv.validate(schema, value), `${JSON.stringify(value)} breaks ${schema}: ${ajv.errorsText()}`);
  used.add(schema);
}

const stages = [
  `create table "a.b ""é""" (id int primary key, note text);
   comment on table "a.b ""é""" is E'Two\\nlines';
   comment on column "a.b ""é""".id is 'A key';
   create table empty ();
   create table events (day date) partition by range (day);
   create table events_rest partition of events default;
   create view joined as select id, day from "a.b ""é""", events;
   create view constant as select 1 as one;
   create materialized view kept as select * from joined`,
  'drop view constant; drop table empty',
];

const server = await startPostgres();
assert(server);
const store = memoryStore();
let count = 0;
try {
  for (const sql of stages) {
    server.sql('postgres', sql);
    const summary = await extract({ connector: postgres, url: server.url('postgres'), store });
    for await (const made of openLineageEvents({
      store,
      key: outputPath({ ...summary, app: 'quarrykit' }),
    })) {
      const event = JSON.parse(JSON.stringify(made)) as OpenLineageEvent;
      check(event.schemaURL.split('#')[0]!, event);
      check(event.schemaURL, event);
      for (const [key, facet] of Object.entries('dataset' in event ? event.dataset.facets : {})) {
        check(facet._schemaURL, facet);
        const file = ajv.getSchema(facet._schemaURL.split('#')[0]!)!.schema as { properties: object };
        assert.deepEqual(Object.keys(file.properties), [key]);
      }
      count++;
    }
  }
} finally {
  await server.stop();
}
assert.equal(used.size, 7, 'The whole schema, both kinds of event and all four facets must be exercised.');
console.log(`${count} OpenLineage events, and their facets, are valid.`);
