// Rendered sites, as a visitor's browser shows them.
import assert from 'node:assert/strict';
import { assertAccessible, errorsOf, withBrowser } from '../../nodetest/browser.js';

const { SERVER: baseURL, DRAWING: drawing = '', PREVIEW: preview = '' } = process.env;
const site = '/sites/f/site/';

/** @param {import('playwright-core').Page} page */
const imageWidth = (page) => page.evaluate('document.querySelector("article img").naturalWidth');

await withBrowser(async (browser) => {
  const page = await browser.newPage({ baseURL });
  const errors = errorsOf(page); // links are followed by keyboard: a click adds listeners, which the sandbox reports
  await page.goto('/');
  await page.evaluate('localStorage.token = "secret"');
  await page.getByRole('link', { name: 'f', exact: true }).press('Enter');
  await page.getByRole('main').getByRole('link', { name: '/guide' }).press('Enter');
  await page.waitForURL(site + 'guide');
  assert.equal(await imageWidth(page), 30);
  assert.equal(await page.evaluate('getComputedStyle(document.querySelector(".frame")).display'), 'grid');
  await page.getByRole('link', { name: 'Next' }).press('Enter');
  await page.waitForURL(site + 'guide/step');

  await page.goto(preview + 'new');
  assert.equal(await imageWidth(page), 30);
  await page.getByRole('link', { name: 'Away' }).press('Enter');
  await page.waitForURL(preview + 'guide');
  assert.equal(await page.evaluate('document.referrer'), '');
  assert.deepEqual(errors, []);

  // The test's own script can run in any page, and so shows what an author's could reach if it did.
  for (const path of [site + 'written', site + 'guide', drawing, preview + 'templated', site + 'templated']) {
    await page.goto(path);
    assert.equal(await page.evaluate('window.origin'), 'null', path);
    await assert.rejects(page.evaluate('localStorage.token'), /SecurityError/, path);
    assert.equal(await page.locator('[data-ran]').count(), 0, path);
  }
  assert.equal(await page.locator('script').count(), 1);
  await page.getByRole('link', { name: 'Press' }).click({ noWaitAfter: true });
  await page.goto('/');
  assert.deepEqual(await page.evaluate('({ ...localStorage })'), { token: 'secret' });

  const audited = await browser.newPage({ baseURL, bypassCSP: true });
  await audited.goto(site + 'templated');
  assert.equal(await audited.locator('[data-ran]').count(), 1, 'without the policy, the template does run its script');
  for (const [colorScheme, width] of /** @type {const} */ ([['light', 1400], ['dark', 375]])) {
    await audited.emulateMedia({ colorScheme });
    await audited.setViewportSize({ width, height: 800 });
    for (const path of ['/', site + 'guide', preview + 'guide/step', site + 'absent']) {
      await audited.goto(path);
      await assertAccessible(audited);
      assert.equal(await audited.evaluate('document.documentElement.scrollWidth <= innerWidth'), true, path);
    }
  }
});
