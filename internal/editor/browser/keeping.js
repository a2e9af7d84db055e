// Typed text is never lost.
import assert from "node:assert/strict";
import { assertAccessible } from "../../nodetest/browser.js";
import { add, api, box, confirm, eventually, press, save, sees, TOKEN, update } from "./site.js";

const hours = () => [add("/", "page", { title: "Hours", body: "one\ntwo\nthree\nfour\n" })];

export async function twoTabsConflictAndSettle(site) {
  await site.create(hours());
  const [first, second] = [await site.open("/page"), await site.open("/page")];
  await box(second, "title").fill("Summer hours");
  await box(first, "title").fill("Opening hours");
  await box(first, "body").fill("ONE\ntwo\nthree\nfour\n");
  await save(first);
  await sees(second, /has changed since you began/);
  await press(second, "Save");
  await sees(second.getByRole("dialog"), "Opening hours");
  await assertAccessible(second);
  await box(second, "Your own value").fill("Summer opening hours");
  await second.reload();
  await press(second, "Save");
  await second.getByLabel("Write my own").check();
  await confirm(second, "Save");
  await eventually(() => site.attributes("/page"), { title: "Summer opening hours", body: "ONE\ntwo\nthree\nfour\n" });
  await eventually(() => box(first, "title").inputValue(), "Summer opening hours");
}

export async function textOutlivesAReloadAClosedTabAndADeletion(site) {
  await site.create(hours());
  const first = await site.open("/page");
  await box(first, "body").fill("one\ntwo\nthree\nFOUR\n");
  await site.edit(update("/page", { body: "ONE\ntwo\nthree\nfour\n" }));
  await first.reload();
  await sees(first, "Unsaved changes");
  await first.close();
  const second = await site.open("/page");
  await press(second, "Recover");
  await sees(second, "Unsaved changes");
  await site.edit({ remove: { node: { path: "site:/page" } } });
  assert.match(await second.getByLabel("Your unsaved body").inputValue(), /FOUR/);
  await press(second, "Restore it");
  await save(second);
  assert.equal((await site.attributes("/page")).body, "ONE\ntwo\nthree\nFOUR\n");
}

export async function aSaveWhoseAnswerIsLostAppliesOnce(site) {
  site.expected = /ERR_FAILED/;
  await site.create(hours());
  const page = await site.open("/page");
  const sent = [];
  let losing = true;
  await page.route("**/graphql", async (route) => {
    const { variables } = route.request().postDataJSON();
    if (variables.edits) sent.push(variables);
    if (!variables.edits || !losing) return route.continue();
    await route.fetch();
    await route.abort();
  });
  await box(page, "title").fill("Late hours");
  await press(page, "Save");
  await sees(page, /Not saved/);
  losing = false;
  await page.reload();
  await box(page, "title").fill("Later hours");
  await save(page);
  assert.deepEqual(await site.node("/page", 'number title: attribute(name: "title")'), { number: 3, title: "Later hours" });
  assert.ok(sent.every(({ base }) => base));
  assert.equal(new Set(sent.map(({ idempotencyKey }) => idempotencyKey)).size, 2);
}

export async function typingDuringASaveKeepsWhatWasMergedIntoIt(site) {
  await site.create(hours());
  const page = await site.open("/page");
  await box(page, "body").fill("ONE\ntwo\nthree\nfour\n");
  await site.edit(update("/page", { body: "one\ntwo\nthree\nFOUR\n" }));
  let typed = false;
  await page.route("**/graphql", async (route) => {
    if (route.request().postDataJSON().variables.edits && !typed) {
      typed = true;
      await box(page, "body").fill("ONE more\ntwo\nthree\nfour\n");
    }
    await route.continue();
  });
  await press(page, "Save");
  await sees(page.getByRole("dialog"), "FOUR");
  await sees(page.getByRole("dialog"), "ONE more");
  assert.equal((await site.attributes("/page")).body, "ONE\ntwo\nthree\nFOUR\n");
}

export async function aRevokedTokenAsksForAnotherAndSaves(site) {
  site.expected = /401/;
  await site.create(hours());
  const { createToken: { id, secret } } = await api('mutation { createToken(name: "Editorial team", role: EDIT) { id secret } }');
  const page = await site.open("/page", secret);
  assert.equal(await page.getByRole("button", { name: "Publish…" }).count(), 0);
  await box(page, "title").fill("Late hours");
  await page.route("**/graphql", async (route) => {
    if (route.request().postDataJSON().variables.edits && route.request().headers().authorization.includes(secret)) await api(`mutation { revokeToken(id: "${id}") { id } }`);
    await route.continue();
  });
  await press(page, "Save");
  await page.getByLabel("Token").fill(TOKEN);
  await confirm(page, "Sign in");
  await sees(page, "Saved");
  assert.equal((await site.attributes("/page")).title, "Late hours");
}

export async function anUploadThatOutlastsItsPageKeepsTypedText(site) {
  await site.create([add("/", "page", { title: "Hours" }, "Page")], "type Page { title: String @localized  cover: Asset }", ["en", "de"]);
  const page = await site.open("/page");
  let release;
  const slow = new Promise((resolve) => (release = resolve));
  await page.route(`**/assets/${site.name}`, (route) => slow.then(() => route.continue()));
  await page.locator("input[type=file]").setInputFiles({ name: "hours.txt", mimeType: "text/plain", buffer: Buffer.from("9 to 5") });
  await page.getByLabel("Locale", { exact: true }).selectOption("de");
  await page.locator("[lang=de] textarea").fill("Zeiten");
  release();
  await sees(page, /text\/plain/);
  await page.reload();
  await sees(page, "Unsaved changes");
  await save(page);
  const { title, cover } = await site.node("/page", 'title: storedAttributes(locale: "de") cover: attribute(name: "cover")');
  assert.deepEqual(title, { title: "Zeiten" });
  assert.ok(cover);
}

export async function textInADiscardedEditorIsOfferedInTheDraft(site) {
  await site.create(hours());
  const { openEditor: { editor: { id } } } = await api(`mutation { openEditor(forest: "${site.name}") { editor { id } } }`);
  await api("mutation($forest: String!, $id: ID, $edits: [Edit!]!) { edit(forest: $forest, editor: $id, edits: $edits) { userErrors { message } } }",
    { forest: site.name, id, edits: [update("/page", { body: "discarded" })] });
  const page = await site.open("/page");
  await page.goto(`${page.url()}&editor=${id}`);
  await eventually(() => box(page, "body").inputValue(), "discarded");
  await box(page, "title").fill("Late hours");
  await api(`mutation { discardEditor(editor: "${id}") { userErrors { message } } }`);
  await page.reload();
  await press(page, "Recover");
  await sees(page, "Unsaved changes");
  await save(page);
  assert.deepEqual(await site.attributes("/page"), { title: "Late hours", body: "one\ntwo\nthree\nfour\n" });
}
