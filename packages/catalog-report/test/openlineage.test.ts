import { describe, expect, test } from 'vitest';
import { openLineageEvents } from '../dist/index.js';
import { awkward, extractShop } from './shop.js';

const shop = await extractShop();

async function eventsOf(run, options) {
  const events = [];
  for await (const event of openLineageEvents(run, options)) events.push(event);
  return events;
}

describe.skipIf(!shop)('OpenLineage events', async () => {
  const events = shop ? await eventsOf(shop.second) : [];
  const dataset = (name) => events.find((event) => event.dataset?.name === name).dataset;

  test('each table and view is one dataset, named after its server, with its columns and comments', () => {
    const names = events.flatMap((event) => event.dataset?.name ?? []);
    expect([names.length, new Set(names).size]).toEqual([309, 309]);
    expect(names).toContain(`shop.public."${awkward}"`);
    expect(dataset('shop.public.customers')).toMatchObject({
      namespace: `postgres://${shop.host}`,
      facets: {
        documentation: { description: 'People who buy' },
        datasetType: { datasetType: 'TABLE' },
        schema: {
          fields: [
            { name: 'id', type: 'integer', ordinal_position: 1 },
            { name: 'email', description: 'Personal data' },
            { name: 'age', type: 'text' },
            { name: 'phone', ordinal_position: 4 },
          ],
        },
      },
    });
    expect(dataset('shop.public.digest').facets.datasetType).toMatchObject({
      datasetType: 'VIEW',
      subType: 'MATERIALIZED',
    });
  });

  test('each view is a job, whose inputs include those that the filter left out', () => {
    const names = (datasets) => datasets.map(({ name }) => name);
    expect(
      events.filter(({ job }) => job).map(({ inputs, outputs }) => [names(inputs), names(outputs)]),
    ).toEqual([
      [['shop.public.orders', 'shop.hidden.rates'], ['shop.public.totals']],
      [['shop.public.totals', 'shop.hidden."v1.0"'], ['shop.public.digest']],
    ]);
  });

  test('only a removed table is dropped', () => {
    const dropped = events.filter(
      (event) => event.dataset?.facets.lifecycleStateChange?.lifecycleStateChange === 'DROP',
    );
    expect(dropped.map((event) => event.dataset.name)).toEqual(['shop.public.coupons']);
  });

  test('a namespace can be given', async () => {
    const given = await eventsOf(shop.first, { namespace: 'postgres://primary:5432' });
    expect(new Set(given.map((event) => (event.dataset ?? event.job).namespace))).toEqual(
      new Set(['postgres://primary:5432']),
    );
  });
});
