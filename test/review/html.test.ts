import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium, type Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { tool } from '../../scripts/tools.js';
import type { FleetDiff } from '../../src/review/format.js';
import { renderHtml } from '../../src/review/render/html.js';
import { describeWith } from '../support/needs.js';
import { tempFolder } from '../support/project.js';
import { asDiff, compare, configMap, object, one, release } from './trees.js';

describeWith(['chromium'], 'the page in Chromium', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: tool('chromium') });
  });
  afterAll(() => browser?.close());

  async function open(fleet: FleetDiff) {
    const file = join(tempFolder(), 'diff.html');
    writeFileSync(file, renderHtml(asDiff(fleet)));
    const page = await browser.newPage({ offline: true });
    const troubles: string[] = [];
    page.on('pageerror', (error) => troubles.push(error.message));
    page.on('console', (message) => troubles.push(message.text()));
    page.on('request', (request) => request.isNavigationRequest() || troubles.push(request.url()));
    await page.goto(pathToFileURL(file).href);
    return { page, troubles, headings: () => page.locator('h3:visible').allTextContents() };
  }

  test('maps, filters and searches 1,000 clusters', async () => {
    const { page, troubles, headings } = await open(compare(...release()));
    const dots = () => page.locator('.dots i:visible').count();
    const everything = await headings();
    expect(await dots()).toBe(1000);
    expect(await page.locator('thead th').allTextContents()).toEqual(['Clusters', 'edge', 'web']);

    await page.getByLabel('Clusters').fill('env in (dev, staging),region!=us');
    expect([await dots(), await headings()]).toEqual([294, ['On 50 clusters (env=dev,region=eu)']]);
    expect(await page.locator('.dangers li').isVisible()).toBe(true);

    await page.getByText('Clear').click();
    await page.getByLabel('Search').fill('RC1');
    expect(await headings()).toEqual(['On c0007']);
    expect(await page.locator('output').textContent()).toBe('1 of 6 match');

    await page.getByText('Clear').click();
    await page.getByLabel('Unit').fill('edge');
    expect(await headings()).toEqual(['On 50 clusters (env=dev,region=eu)']);

    await page
      .locator('tr', { hasText: /^c0003/ })
      .getByRole('button')
      .click();
    expect(await headings()).toEqual([
      'On 412 clusters (env=prod)',
      'On 411 clusters (env=prod, except c0007)',
      'On c0003',
    ]);

    await page.getByText('Clear').click();
    await page.getByTitle('c0007').click();
    expect([await dots(), await headings()]).toEqual([1, ['On 412 clusters (env=prod)', 'On c0007']]);

    await page.getByText('Clear').click();
    expect([await dots(), await headings(), troubles]).toEqual([1000, everything, []]);
  });

  test('shows markup from manifests as text', async () => {
    const odd = `</pre></script>"'><img src=x><u>&amp;`;
    const base = one(object('v1', 'PersistentVolumeClaim', odd));
    const { page, troubles } = await open(compare(base, one(configMap(odd, { [odd]: `${odd}\n${odd}\n` }))));
    expect(await page.locator('img, u').count()).toBe(0);
    expect(await page.locator('.dangers b').textContent()).toBe(`PersistentVolumeClaim shop/${odd}`);
    expect(await page.locator('pre').first().textContent()).toContain(`+     ${odd}\n`);
    expect(troubles).toEqual([]);
  });
});
