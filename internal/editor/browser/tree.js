// The tree, by mouse and by keyboard.
import assert from "node:assert/strict";
import { add, confirm, eventually, row, sees } from "./site.js";

const paths = async (site) => (await site.node("/", "descendants { nodes { path } }")).descendants.nodes.map(({ path }) => path).join(" ");
const cursor = (page) => page.getByRole("tree").evaluate((tree) => document.getElementById(tree.getAttribute("aria-activedescendant"))?.ariaLabel);
const shown = (page) => page.getByRole("treeitem").evaluateAll((rows) => rows.map((each) => each.ariaLabel + each.ariaLevel).join(" "));

export async function draggingMovesAndReorders(site) {
  await site.create(["a", "b", "c"].map((name) => add("/", name)));
  const page = await site.open("/a");
  await row(page, "c").dragTo(row(page, "a"), { targetPosition: { x: 100, y: 2 } });
  await eventually(() => shown(page), "site1 c2 a2 b2");
  await row(page, "b").dragTo(row(page, "c"));
  await eventually(() => shown(page), "site1 c2 b3 a2");
  await row(page, "c").dragTo(row(page, "b"));
  await row(page, "a").dragTo(row(page, "b"), { targetPosition: { x: 100, y: 30 } });
  await eventually(() => paths(site), "/c /c/b /c/a");
}

export async function theKeyboardDoesAllThatTheMouseDoes(site) {
  await site.create(["a", "b", "c"].map((name) => add("/", name)));
  const page = await site.open("/a");
  const keys = async (...names) => {
    for (const name of names) await page.keyboard.press(name);
  };
  const answer = async (label, text) => {
    await page.getByRole("dialog").getByLabel(label, { exact: true }).waitFor();
    await page.keyboard.insertText(text);
    await keys("Enter");
    await page.getByRole("dialog").waitFor({ state: "detached" });
  };
  await page.getByRole("tree").focus();
  await keys("Alt+ArrowDown", "Alt+ArrowDown", "Alt+ArrowRight");
  await eventually(() => shown(page), "site1 b2 c2 a3");
  await keys("Alt+ArrowLeft", "Alt+ArrowUp", "F2");
  await answer("Name", "日本語");
  assert.equal(await paths(site), "/b /日本語 /c");
  await keys("d");
  await answer("Name", "copy");
  await eventually(() => cursor(page), "copy");
  await keys("m");
  await answer("Title or path", "/b");
  await eventually(() => paths(site), "/b /b/copy /日本語 /c");
  await keys("Home", "ArrowDown", "n");
  await answer("Title", "Café au lait");
  await eventually(() => cursor(page), "Café au lait");
  await keys("ArrowLeft", "ArrowLeft", "ArrowDown", "Delete");
  await confirm(page, "Delete");
  assert.equal(await paths(site), "/b /b/copy /b/café-au-lait /c");
}

export async function aListOf100000LoadsOnlyWhatIsInSight(site) {
  await site.create([add("/", "wide")]);
  for (let start = 0; start < 100_000; start += 10_000) await site.edit(...Array.from({ length: 10_000 }, (_, i) => add("/wide", `n${start + i}`)));
  let pages = 0;
  site.context.on("request", (request) => request.postData()?.includes("childrenAt") && pages++);
  const page = await site.open("/wide");
  await page.getByRole("tree").focus();
  await page.keyboard.press("ArrowRight");
  await row(page, "n0").waitFor();
  await page.keyboard.press("End");
  await eventually(() => cursor(page), "n99999");
  await page.getByRole("tree").evaluate((tree) => (tree.scrollTop = tree.scrollHeight / 2));
  assert.equal(await row(page, "n50000").getAttribute("aria-posinset"), "50001");
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox").fill("/wide/N77777");
  await page.keyboard.press("Enter");
  await sees(page.getByRole("heading"), "n77777");
  assert.equal(await row(page, "n77777").getAttribute("aria-selected"), "true");
  assert.ok((await page.getByRole("treeitem").count()) < 60 && pages < 40, `${pages} pages were loaded`);
}
