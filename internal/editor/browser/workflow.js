// From signing in to a published page, and back through history.
import assert from "node:assert/strict";
import { assertAccessible } from "../../nodetest/browser.js";
import { add, box, confirm, eventually, press, row, save, section, sees, SERVER, SIGN_IN, update } from "./site.js";

const choose = (page, name) => page.getByRole("menuitem", { name }).click();

async function newTab(site, action) {
  const [tab] = await Promise.all([site.context.waitForEvent("page"), action()]);
  return tab;
}

export async function aNewUserSignsInWritesAndPublishes(site) {
  await site.create([]);
  const page = await site.context.newPage();
  await page.goto(`${SERVER}/editor#signin=${SIGN_IN}`);
  await page.locator(".switcher").first().click();
  assert.doesNotMatch(page.url(), /signin/);
  await choose(page, "New forest…");
  await page.getByLabel("Name").fill((site.name += "-new"));
  await page.getByLabel("Anyone may read").check();
  await confirm(page, "Create");
  await press(page, "New tree");
  await page.getByLabel("Name").fill("site");
  await confirm(page, "Create");
  await row(page, "site").click({ button: "right" });
  await choose(page, "New node inside…");
  await page.getByLabel("Title").fill("Opening hours");
  await confirm(page, "Create");
  await box(page, "title").waitFor();
  await press(page, "Add attribute");
  await page.getByLabel("Name").fill("body");
  await confirm(page, "Add");
  await box(page, "body").fill("Closed on Sundays");
  await sees(await newTab(site, () => press(page.locator(".actions"), "Preview")), "Closed on Sundays");

  await press(page, "Publish…");
  await sees(page.getByRole("dialog"), "site:/opening-hours");
  await assertAccessible(page);
  await site.edit(update("/opening-hours", { body: "Not reviewed" }));
  await confirm(page, "Publish");
  await eventually(() => row(page, "Opening hours").getAttribute("aria-description"), "Changed");
  await press(page, "More");
  await sees(await newTab(site, () => choose(page, "View the published page")), "Closed on Sundays");

  await section(page, "Tokens");
  await press(page, "New token");
  await page.getByLabel("Name").fill("Editorial team");
  await press(page, "Create");
  const secret = await page.getByLabel("Secret").inputValue();
  await page.keyboard.press("Escape");
  await press(page, "Account");
  await choose(page, "Sign out");
  await sees(page, "Sign in to TreeCMS");
  await page.goto(`${SERVER}/editor?again#signin=${SIGN_IN}`);
  await sees(page, /has been used/);
  await assertAccessible(page);
  await page.getByLabel("Token").fill(secret);
  await press(page, "Sign in");
  await row(page, "Opening hours").waitFor();
}

export async function anEditorIsUpdatedSettledAndCommitted(site) {
  await site.create([add("/", "page", { title: "Hours", note: "None" })]);
  const page = await site.open("/page");
  await press(page, "Draft");
  await choose(page, "Open an editor…");
  await page.getByLabel("Name").fill("Summer");
  await confirm(page, "Open");
  await page.getByRole("button", { name: "Publish…" }).waitFor({ state: "hidden" });
  await box(page, "title").fill("Summer hours");
  await save(page);
  assert.equal((await site.attributes("/page")).title, "Hours");
  await site.edit(update("/page", { title: "Opening hours", note: "Ring first" }));
  await page.getByRole("link", { name: "The draft has moved on" }).click();
  await sees(page.locator("ins"), "Summer hours");
  await page.emulateMedia({ colorScheme: "dark" });
  await assertAccessible(page);
  await press(page, "Update and settle…");
  await page.getByLabel("Keep mine").check();
  await confirm(page, "Update");
  await press(page, "Commit…");
  await confirm(page, "Commit");
  await sees(page, "No changes yet");
  assert.deepEqual(await site.attributes("/page"), { title: "Summer hours", note: "Ring first" });
  await press(page, "Discard…");
  await confirm(page, "Discard");
  await page.getByRole("button", { name: "Draft" }).waitFor();
}

export async function versionsCommitsAndDeletionsCanBeUndone(site) {
  await site.create([add("/", "page", { title: "First" }), add("/", "gone")]);
  await site.edit(update("/page", { title: "Second" }));
  await site.edit({ remove: { node: { path: "site:/gone" } } });
  const page = await site.open("/page");
  await page.getByRole("link", { name: "Versions" }).click();
  await page.getByText("Version 1").click();
  await press(page, "Restore this version…");
  await sees(page.getByRole("dialog").locator("del"), "Second");
  await confirm(page, "Restore");
  assert.deepEqual(await site.attributes("/page"), { title: "First" });
  await section(page, "History");
  await page.getByText("Restore version 1 of /page").click();
  await press(page, "Revert…");
  await confirm(page, "Revert");
  assert.deepEqual(await site.attributes("/page"), { title: "Second" });
  await site.edit(add("/", "gone"));
  await section(page, "Deleted");
  await press(page, "Restore");
  await page.getByLabel("Name").fill("back");
  await confirm(page, "Restore");
  await row(page, "back").waitFor();
}

export async function publishingIsScheduledCancelledAndUndone(site) {
  await site.create([add("/", "page", {}, "Page")], "type Page { title: String! }");
  const page = await site.open("/page");
  await press(page, "Publish…");
  await sees(page, /cannot be published yet.*title/);
  await confirm(page, "Cancel");
  await box(page, "Title").fill("Hours");
  await press(page, "Publish…");
  await page.getByLabel("Schedule it for later").check();
  await page.getByLabel("When").fill("2999-01-01T09:00");
  await confirm(page, "Schedule");
  await section(page, "Schedule");
  await sees(page, /1 Jan 2999, 09:00/);
  await press(page, "Cancel");
  await sees(page, "Cancelled");
  await section(page, "Changes");
  await press(page, "Publish everything…");
  await confirm(page, "Publish");
  await sees(page, "All is published");
  await section(page, "Content");
  await press(page, "More");
  await choose(page, "Unpublish…");
  await sees(page.getByRole("dialog"), "/page");
  await confirm(page, "Unpublish");
  assert.equal(await site.node("/page", "uuid", "PUBLISHED"), null);
}

export async function aTemplateIsSavedAndItsScriptStaysInert(site) {
  site.expected = /sandbox|Content Security Policy/;
  await site.create([add("/", "page", { title: "Hours" })]);
  const page = await site.open("/page");
  await section(page, "Templates");
  await box(page, "Template default").fill("<p>Our own page</p><script>document.body.textContent = localStorage['treecms.token']</script>");
  await save(page);
  await section(page, "Content");
  await sees(await newTab(site, () => press(page, "Preview")), "Our own page");
}
