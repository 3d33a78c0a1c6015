import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { defineConnector, extract } from '@quarrykit/sql-extraction';
import { startChromium } from '@quarrykit/test-servers/chromium';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { writeReport } from '../dist/index.js';
import { awkward, extractShop, markup } from './shop.js';

const shop = await extractShop();
const browser = await startChromium();
afterAll(() => browser?.close());

async function reportOf(name, run, since) {
  return pathToFileURL((await writeReport(run, { out: join(shop.store, name), since })).output).href;
}
const report = shop && (await reportOf('second.html', shop.second));

/** Every test also fails if its page asks for anything, logs anything or throws. */
async function open(hash = '', { url = report, ...options } = {}) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(20_000);
  const noise = [];
  page.on('request', (request) => request.url().startsWith(url) || noise.push(request.url()));
  page.on('console', (message) => noise.push(message.text()));
  page.on('pageerror', (error) => noise.push(error.message));
  onTestFinished(async () => {
    await page.close();
    expect(noise).toEqual([]);
  });
  await page.goto(url + hash);
  await page.locator('h1').waitFor();
  return page;
}

async function textsOf(page, section, selector) {
  const found = page.getByRole('region', { name: section, exact: true }).locator(selector);
  await found.first().waitFor();
  return (await found.evaluateAll((all) => all.map((each) => each.innerText ?? each.textContent))).map(
    (text) => text.replace(/\s+/g, ' ').trim(),
  );
}

const heading = (page, name) => page.getByRole('heading', { level: 1, name, exact: true }).waitFor();

async function search(page, query) {
  await page.getByRole('combobox').fill(query);
  await page.locator('[role=listbox][aria-busy=false]').waitFor({ state: 'attached' });
  return page
    .getByRole('option')
    .evaluateAll((all) =>
      all.map(
        (hit) => `${hit.querySelector('.place').textContent}.${hit.querySelector('.name').textContent}`,
      ),
    );
}

describe.skipIf(!shop || !browser)('the report', () => {
  test('a table has its columns, keys, neighbours and lineage', async () => {
    const page = await open('#/shop/public/orders');
    expect(await textsOf(page, 'Columns', 'tbody tr')).toEqual([
      'id integer not nullidentity',
      'customer_id integer → customers.id',
      'replaces integer → orders.id',
      "rate text default 'EUR'::text→ shop.hidden.rates.code",
    ]);
    expect(await textsOf(page, 'Keys', 'th')).toEqual([
      'Primary',
      'Foreign',
      'Foreign',
      'Foreign',
      'Referenced',
      'Referenced',
    ]);
    expect((await textsOf(page, 'Relationships', '.name')).sort()).toEqual([
      'customers',
      'orders',
      'payments',
      'shop.hidden.rates',
    ]);
    expect((await textsOf(page, 'Lineage', '.name')).sort()).toEqual(['digest', 'orders', 'totals']);

    await page.getByRole('region', { name: 'Lineage' }).getByRole('link', { name: 'totals' }).click();
    await heading(page, 'totals');
    expect(await textsOf(page, 'Definition', 'pre')).toEqual([
      expect.stringContaining('JOIN hidden.rates r ON'),
    ]);
    expect(await textsOf(page, 'Lineage', '.absent .name')).toEqual(['shop.hidden.rates']);
    await page.goBack();
    await heading(page, 'orders');
  });

  test('search ranks names above comments, and narrows by the names above', async () => {
    const page = await open();
    expect(await search(page, 'CUSTOMER')).toEqual([
      'shop.public.customers',
      'shop.public.orders.customer_id',
    ]);
    expect(await search(page, 'personal data')).toEqual(['shop.public.customers.email']);
    expect(await search(page, 'orders.id')).toEqual([
      'shop.public.orders.id',
      'shop.public.orders.customer_id',
    ]);
    expect(await search(page, 'twice(')).toEqual(['shop.public.twice(integer)']);
    expect(await search(page, '[\\')).toEqual([]);
    expect(await search(page, 'many c')).toHaveLength(50);
    expect(await page.getByRole('status').textContent()).toBe('The first 50 of 600 results');
  });

  test('the keyboard alone reaches a column, and walks the tree', async () => {
    const page = await open();
    await page.keyboard.press('/');
    await page.keyboard.type('c300');
    await page.locator('[aria-busy=false] [role=option]').waitFor();
    await page.keyboard.press('Enter');
    expect(await textsOf(page, 'Columns', '.chosen th')).toEqual(['c300']);
    expect(new URL(page.url()).hash).toBe('#/shop/many/t300?column=c300');
    await page.getByRole('treeitem', { name: 't300' }).waitFor();
    expect(await page.getByRole('treeitem').count()).toBeLessThan(100);

    await page.getByRole('tree').focus();
    for (const key of ['ArrowLeft', 'ArrowLeft', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
    await heading(page, 'public');
  });

  test.each([markup, awkward])('the name %s is text, and its link can be shared', async (name) => {
    const page = await open();
    expect(await search(page, name)).toContain(`shop.public.${name}.${name}`);
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    await heading(page, name);
    await page.reload();
    expect(await textsOf(page, 'Columns', '.chosen th')).toEqual([name]);
    expect(await page.title()).toBe(`${name} · shop ${markup} catalog`);
    expect(await page.locator('img').count()).toBe(0);
  });

  test('its policy lets no other script run', async () => {
    const out = join(shop.store, 'edited.html');
    writeFileSync(
      out,
      readFileSync(new URL(report), 'utf8').replace('</body>', '<script>window.ran = true</script>'),
    );
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    await page.goto(pathToFileURL(out).href);
    await page.locator('h1').waitFor();
    expect(await page.evaluate('window.ran')).toBeUndefined();
  });

  test('a link to what is gone, or one cut short, says so', async () => {
    await heading(await open('#/shop/public/coupons%2'), 'Not in this run');
  });

  test('it shows the changes that the run recorded, or old and new values since another run', async () => {
    const recorded = await open('#changes');
    expect(await textsOf(recorded, 'shop.public.coupons', 'li')).toEqual(['removed Table with 2 columns']);
    expect(await textsOf(recorded, 'shop.public.customers', 'li')).toEqual([
      'removed Column fax',
      'changed Column age text',
      'added Column phone text',
    ]);
    const compared = await open('#changes', { url: await reportOf('since.html', shop.second, shop.first) });
    expect(await textsOf(compared, 'shop.public.customers', 'del, ins')).toEqual(['integer', 'text']);
    const first = await open('#changes', { url: await reportOf('first.html', shop.first) });
    expect(await first.locator('.lead').textContent()).toContain('first run');
  });

  test('it follows the system into the dark, until told otherwise', async () => {
    const page = await open('', { colorScheme: 'dark' });
    const isDark = async () =>
      Number(/\d+/.exec(await page.evaluate('getComputedStyle(document.body).backgroundColor'))) < 128;
    expect(await isDark()).toBe(true);
    await page.getByRole('button', { name: 'Switch between light and dark' }).click();
    await page.reload();
    expect(await isDark()).toBe(false);
  });

  test('on a narrow screen nothing sticks out, and the tree is a drawer', async () => {
    const page = await open('#/shop/public', { viewport: { width: 360, height: 700 } });
    for (const name of ['orders', markup, 'totals']) {
      await page.getByRole('button', { name: 'Contents' }).click();
      await page.getByRole('treeitem', { name, exact: true }).click();
      await heading(page, name);
      await textsOf(page, 'Columns', 'tbody tr');
      expect(await page.getByRole('tree').isVisible()).toBe(false);
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
    }
  });

  test('a connector that only lists columns, in any order, still gives whole tables', async () => {
    const column = (table_name, column_name, ordinal_position) => ({
      table_catalog: 'd',
      table_schema: 's',
      table_name,
      column_name,
      ordinal_position,
    });
    const connector = defineConnector({
      name: 'bare',
      connect: () => ({ query: () => [], close() {} }),
      queries: { column: () => [column('t', 'second', 2), column('u', 'x', 1), column('t', 'first', 1)] },
    });
    const { output } = await extract({ connector, url: 'bare://host', store: shop.store });
    const page = await open('#/d/s/t', { url: await reportOf('bare.html', output) });
    expect(await textsOf(page, 'Columns', 'tbody th')).toEqual(['first', 'second']);
  });

  test('a run that is damaged or unfinished leaves the last report as it was', async () => {
    const [run, out] = [join(shop.store, 'damaged'), join(shop.store, 'kept.html')];
    writeFileSync(out, 'old');
    cpSync(shop.second, run, { recursive: true });
    rmSync(join(run, 'transformed/column'), { recursive: true });
    await expect(writeReport(run, { out })).rejects.toThrow('transformed/column');
    rmSync(join(run, 'manifest.json'));
    await expect(writeReport(run, { out })).rejects.toMatchObject({ code: 'RUN_NOT_FINISHED' });
    expect(readFileSync(out, 'utf8')).toBe('old');
  });
});
