// The playground on the demo, with the CDN's files taken from node_modules.
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { assertAccessible, errorsOf, withBrowser } from '../../nodetest/browser.js';

const { SERVER: baseURL, TOKEN: token } = process.env;
const cdn = 'https://cdn.jsdelivr.net/**';
const headers = { Authorization: `Bearer ${token}` };

/** @param {import('playwright-core').Route} route */
function fromPackage(route) {
  const file = new URL(route.request().url()).pathname.replace(/^\/npm\/([^@]+)@[^/]+/, '$1');
  return route.fulfill({ path: fileURLToPath(new URL(`../../../node_modules/${file}`, import.meta.url)), headers: { 'Access-Control-Allow-Origin': '*' } });
}

/**
 * @param {import('playwright-core').Page} page
 * @param {string} tab
 */
async function run(page, tab) {
  await page.locator('.graphiql-tab-button', { hasText: tab }).click();
  await page.locator('.graphiql-query-editor', { hasText: tab }).waitFor();
  if (['Edit', 'History', 'Publish'].includes(tab)) {
    await page.getByRole('button', { name: 'Headers' }).click();
    await page.locator('.graphiql-editor-tool .CodeMirror:visible').evaluate(
      (editor, text) => /** @type {any} */ (editor).CodeMirror.setValue(text), JSON.stringify(headers));
  }
  // GraphiQL learns a tab's operation name from a timer of 100 ms. A longer one in the page fires after it, however busy that is.
  await page.waitForFunction(() => new Promise((resolve) => setTimeout(() => resolve(true), 300)));
  await page.locator('.graphiql-execute-button').click();
}

/**
 * @param {import('playwright-core').Page} page
 * @param {string} text
 */
const result = (page, text) => page.locator('.result-window', { hasText: text });

await withBrowser(async (browser) => {
  const page = await browser.newPage({ baseURL, viewport: { width: 1600, height: 900 } });
  const errors = errorsOf(page);
  await page.route(cdn, fromPackage);
  await page.goto('/playground');
  const examples = { Page: 'nodeID', SiteMap: 'totalCount', Edit: '/guides/compost', History: 'six months', Publish: '"publish"', Forests: 'demo' };
  for (const [tab, text] of Object.entries(examples)) {
    await run(page, tab);
    await result(page, text).waitFor();
    assert.doesNotMatch(await result(page, text).innerText(), /"errors"|"code"/, tab);
  }
  assert.equal(await page.getByText('has not loaded').count(), 0);
  for (const colorScheme of /** @type {const} */ (['dark', 'light'])) {
    await page.emulateMedia({ colorScheme });
    await assertAccessible(page);
  }

  await run(page, 'Watch');
  // Nothing shows when the subscription has begun, so publish until it tells.
  for (let n = 0; !(await result(page, 'revisions').count()); n++) {
    assert.ok(n < 100, 'the subscription shows no event');
    const query = `mutation { createTree(forest: "demo", name: "t${n}") { __typename } publish(forest: "demo") { __typename } }`;
    await page.request.post('/graphql', { headers, data: { query } });
    await page.waitForTimeout(100);
  }
  assert.doesNotMatch(await result(page, 'revisions').innerText(), /"errors"/);

  await page.getByLabel('Typed schema of').fill('demo');
  await page.getByRole('button', { name: 'Open', exact: true }).click();
  await run(page, 'Root');
  await result(page, '/guides').waitFor();
  assert.deepEqual(errors, []);

  for (const refuse of [true, false]) { // a CDN that refuses, and one that never answers
    const offline = await browser.newPage({ baseURL });
    const failures = errorsOf(offline);
    await offline.route(cdn, (route) => refuse && route.abort());
    await offline.goto('/playground', { waitUntil: refuse ? 'load' : 'commit' });
    await offline.locator('#unreachable a[href="/editor"]').waitFor();
    assert.deepEqual(failures.filter((text) => !text.includes('net::ERR_FAILED')), []);
    if (refuse) await assertAccessible(offline);
  }
});
