import fc from 'fast-check';
import { expect, test } from 'vitest';
import { extractCatalog } from '../dist/testing/index.js';
import { column, fixedSource, table } from './fixed-connector.js';

const run = {
  workflowId: 'w',
  runId: 'r',
  connection: { connection_name: 'n', connection_qualified_name: 't/c/1' },
};

test('a column has the published shape', async () => {
  const { at } = await extractCatalog({
    ...run,
    ...fixedSource({
      table: [table('t', { primary_key: ['id'] })],
      column: [
        column('t', 'id', {
          ordinal_position: '1',
          DATA_TYPE: Buffer.from('int'),
          is_nullable: 'NO',
          remarks: ' <b>  x ',
        }),
      ],
    }),
  });
  expect(at('d/s/t/id')).toEqual({
    typeName: 'Column',
    status: 'ACTIVE',
    attributes: {
      name: 'id',
      qualifiedName: 't/c/1/d/s/t/id',
      description: ' <b>  x ',
      order: 1,
      dataType: 'int',
      isNullable: false,
      numericScale: 0,
      isPrimary: true,
      isForeign: false,
      isPartition: false,
      table: { typeName: 'Table', attributes: {}, uniqueAttributes: { qualifiedName: 't/c/1/d/s/t' } },
      tableName: 't',
      tableQualifiedName: 't/c/1/d/s/t',
      schemaName: 's',
      schemaQualifiedName: 't/c/1/d/s',
      databaseName: 'd',
      databaseQualifiedName: 't/c/1/d',
      connectionName: 'n',
      connectionQualifiedName: 't/c/1',
      connectorName: 'c',
      tenantId: 't',
      lastSyncWorkflowName: 'w',
      lastSyncRun: 'r',
      lastSyncRunAt: expect.any(Number),
    },
    customAttributes: { ordinal_position: 1, type_name: 'int' },
  });
});

test('entities serialised the fast way equal those made one at a time', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab_ /%"\\\né📦'), maxLength: 3 });
  const details = fc.record({
    ordinal_position: fc.option(fc.nat(2000)),
    data_type: fc.option(text),
    is_nullable: fc.option(fc.boolean()),
    numeric_scale: fc.option(fc.nat(2)),
    is_identity: fc.option(fc.boolean()),
    remarks: fc.option(text),
  });
  const columns = fc.uniqueArray(fc.tuple(text, details), { selector: ([name]) => name, minLength: 1 });
  const tables = fc.uniqueArray(fc.tuple(text, fc.constantFrom('TABLE', 'VIEW'), columns), {
    selector: ([name]) => name,
    minLength: 1,
  });

  const property = fc.asyncProperty(
    tables,
    fc.uniqueArray(text, { minLength: 1, maxLength: 2 }),
    async (made, schemas) => {
      const [[target, , [[targetColumn]]]] = made;
      const places = schemas.map((table_schema) => ({ table_schema }));
      const inEachSchema = (rows) => places.flatMap((place) => rows.map((row) => ({ ...row, ...place })));
      const results = {
        schema: schemas.map((schema_name) => ({ catalog_name: 'd', schema_name })),
        table: inEachSchema(
          made.map(([name, table_type, own]) =>
            table(name, {
              table_type,
              primary_key: [own[0][0]],
              foreign_keys: [
                { columns: [own.at(-1)[0]], target_table: target, target_columns: [targetColumn] },
              ],
            }),
          ),
        ),
        column: inEachSchema(
          made.flatMap(([name, , own]) => own.map(([columnName, more]) => column(name, columnName, more))),
        ),
      };
      const entitiesWith = async (more) => {
        const { entities } = await extractCatalog({ ...run, ...fixedSource(results, more) });
        return entities.map((entity) => ({
          ...entity,
          attributes: { ...entity.attributes, lastSyncRunAt: 0 },
        }));
      };
      const same = (entity) => entity;
      const plain = await entitiesWith({
        entities: { database: same, schema: same, table: same, column: same },
      });
      expect(plain.filter(({ typeName }) => typeName === 'Column')).toHaveLength(results.column.length);
      expect(await entitiesWith({})).toEqual(plain);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test('a description may be longer than a block of lines, and six times that once escaped', async () => {
  const descriptions = ['é', '\x01'].map((character) => character.repeat(300_000));
  const columns = descriptions.map((remarks, index) => column('t', `c${index}`, { remarks }));
  const { at } = await extractCatalog(fixedSource({ table: [table('t')], column: columns }));
  expect(['c0', 'c1'].map((name) => at(`d/s/t/${name}`).attributes.description)).toEqual(descriptions);
});

test('routines, lineage and tables never share a qualified name', async () => {
  const routine = (procedure_type) => ({
    procedure_catalog: 'd',
    procedure_schema: 's',
    procedure_name: 'x',
    procedure_type,
  });
  const names = ['x', '_procedures_', '_functions_', '_processes_'];
  const { paths } = await extractCatalog(
    fixedSource({
      table: names.map((name) => table(name, { table_type: 'VIEW' })),
      column: names.map((name) => column(name, 'x')),
      procedure: [routine('FUNCTION'), routine('PROCEDURE')],
    }),
  );
  expect([...paths('Function'), ...paths('Procedure')]).toEqual(['d/s/_functions_/x', 'd/s/_procedures_/x']);
  expect(paths('Column')).toHaveLength(4);
});

test('kinds that a connector leaves out are skipped, and nothing refers to them', async () => {
  const { summary } = await extractCatalog(
    fixedSource({ database: null, schema: null, table: [table('t')], procedure: [] }),
  );
  expect(summary.counts).toEqual({ Table: 1 });
});

test("a mapping sees the connector's own columns", async () => {
  const entities = { table: (entity, row) => ({ ...entity, customAttributes: { tier: row.tier } }) };
  const { at } = await extractCatalog(fixedSource({ table: [table('t', { tier: 'gold' })] }, { entities }));
  expect(at('d/s/t').customAttributes).toEqual({ tier: 'gold' });
});

test('a table whose columns straddle chunks, or come apart, stays whole', async () => {
  const columns = Array.from({ length: 50_010 }, (_, index) =>
    column(index % 20_000 === 5 ? 'b' : 'a', `c${index}`),
  );
  const { at, summary } = await extractCatalog(
    fixedSource({ table: [table('a'), table('b')], column: columns }),
  );
  expect([at('d/s/a').attributes.columnCount, at('d/s/b').attributes.columnCount]).toEqual([50_007, 3]);
  expect(summary.counts.Column).toBe(50_010);
});

test.for([
  ['character varying(40)', { maxLength: 40 }],
  ['bit varying(5)', { maxLength: 5 }],
  ['NVARCHAR ( 8 ) COLLATE binary', { maxLength: 8 }],
  ['DECIMAL(6, 2)', { precision: 6, numericScale: 2 }],
  ['numeric(5,-2)', { precision: 5, numericScale: -2 }],
  ['NUMBER(9)', { precision: 9 }],
  ['character varying(40)[]', {}],
  ['timestamp(3) with time zone', {}],
  ['"char(1)"', {}],
])('a query with no sizes gets those that %s states', async ([data_type, sizes]) => {
  const { at } = await extractCatalog(fixedSource({ column: [column('t', 'c', { data_type })] }));
  const { maxLength, precision, numericScale } = at('d/s/t/c').attributes;
  expect({ maxLength, precision, numericScale }).toEqual({ numericScale: 0, ...sizes });
});
