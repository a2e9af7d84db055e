// Forms: every kind of field, locales, errors, and hostile text.
import assert from "node:assert/strict";
import { assertAccessible } from "../../nodetest/browser.js";
import { add, box, confirm, eventually, press, request, row, save, section, sees } from "./site.js";

const TYPES = `type Page {
  title: String! @localized  count: Int @check(max: 10)  big: Long  ratio: Float  open: Boolean  day: Date  starts: DateTime  data: JSON
  mood: Mood  tags: [String!]  cover: Asset  author: Author  blocks: [Block!]  body: Markdown @localized
}
type Author { name: String! }
enum Mood { CALM BUSY }
type Quote @embedded { words: String }
type Rule @embedded { width: Int }
union Block = Quote | Rule`;

const SCRIPT = "<script>window.ran = true</script><img src=x onerror='window.ran = true'>";
const drawing = { name: "drawing.svg", mimeType: "image/svg+xml", buffer: Buffer.from(`<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20"><script>top.ran = true</script></svg>`) };

export async function everyKindOfFieldIsSavedAsTyped(site) {
  await site.create([add("/", "page", { title: "Hours" }, "Page"), add("/", "team", { name: "Editorial team" }, "Author")], TYPES, ["en", "ja"]);
  const page = await site.open("/page");
  const typed = { Count: "11", Big: "9007199254740993", Ratio: "0.5", Day: "2026-03-01", Starts: "2026-03-01T09:30", Data: '{"a": ', Body: "A **bold** word" };
  for (const [label, text] of Object.entries(typed)) await page.getByLabel(label, { exact: true }).fill(text);
  await sees(page.locator(".prose strong"), "bold");
  await page.getByLabel("Open", { exact: true }).selectOption("No");
  await page.getByLabel("Mood").selectOption("BUSY");
  for (const tag of ["second", "first"]) {
    await press(page, "Add to Tags");
    await page.keyboard.insertText(tag);
  }
  await press(page, "Move Tags 2 up");
  await press(page, "Add to Blocks");
  await page.getByRole("menuitem", { name: "Quote" }).click();
  await box(page, "Words").fill("Open late");
  await page.locator("[data-field=cover] input").setInputFiles(drawing);
  await sees(page, /30 × 20/);
  await press(page, "Choose…");
  await page.keyboard.insertText("editorial");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Editorial team" }).waitFor();

  await press(page, "Save");
  await sees(page.locator("[data-field=data]"), /not valid JSON/);
  await box(page, "Data").fill('{"a": [1]}');
  await press(page, "Save");
  await sees(page.locator("[data-field=count] [role=alert]"), /at most 10/);
  await assertAccessible(page);
  await box(page, "Count").fill("7");
  await page.getByLabel("Locale", { exact: true }).selectOption("ja");
  await page.getByPlaceholder("Hours").fill("営業時間");
  await save(page);

  const { attributes: { cover, ...rest }, japanese } = await site.node("/page", 'attributes japanese: storedAttributes(locale: "ja")');
  assert.match(cover, /^[0-9a-f]{40}$/);
  assert.deepEqual(japanese, { title: "営業時間" });
  assert.deepEqual(rest, {
    title: "Hours", count: 7, big: "9007199254740993", ratio: 0.5, open: false, day: "2026-03-01", starts: "2026-03-01T09:30:00+09:00", data: { a: [1] },
    mood: "BUSY", tags: ["first", "second"], author: (await site.node("/team", "uuid")).uuid, blocks: [{ _type: "Quote", words: "Open late" }], body: "A **bold** word",
  });
  await page.getByRole("link", { name: "API" }).click();
  await eventually(async () => (await page.getByLabel("Answer").inputValue()).includes("営業時間"), true);
}

export async function digitsAndLineEndsSurviveAnEdit(site) {
  await site.create([add("/", "page", { body: "one\r\ntwo\r\n" })]);
  await request(`mutation { edit(forest: "${site.name}", edits: [{update: {node: {path: "site:/page"}, set: {data: {id: 123456789012345678901, v: 3.10, n: 1}}}}]) { userErrors { code } } }`);
  const page = await site.open("/page");
  await box(page, "data").fill((await box(page, "data").inputValue()).replace('"n": 1', '"n": 2'));
  await box(page, "body").fill("one\ntwo\nthree\n");
  await save(page);
  const stored = await request(`{ forest(name: "${site.name}", at: {branch: DRAFT}) { tree(name: "site") { node(path: "/page") { attributes } } } }`);
  assert.ok(stored.includes(String.raw`{"body":"one\r\ntwo\r\nthree\r\n","data":{"id":123456789012345678901,"n":2,"v":3.10}}`), stored);
}

export async function scriptInContentStaysText(site) {
  const name = "<img src=x onerror='window.ran = true'>";
  await site.create([add("/", name, { title: SCRIPT, body: `${SCRIPT}\n\n[link](javascript:window.ran=true) ![far](https://example.org/a.png)\n\n` })]);
  const page = await site.open(`/${name}`);
  await row(page, SCRIPT).waitFor();
  await sees(page.getByRole("navigation", { name: "Path" }), name);
  await page.locator(".prose").getByText("link").click();
  await box(page, "body").press("Control+End");
  await page.locator(".markdown input").setInputFiles(drawing);
  await eventually(() => page.locator(".prose img").evaluateAll((images) => images.map(({ naturalWidth, src }) => [naturalWidth, src.slice(0, 5)])), [[30, "data:"]]);
  await save(page);
  await section(page, "Changes");
  await page.locator("summary", { hasText: SCRIPT }).click();
  await sees(page.locator("ins"), SCRIPT);
  assert.equal(await page.evaluate("window.ran"), undefined);
}

export async function aChangeOfTypesShowsWhatItDrops(site) {
  await site.create([add("/", "page", { title: "Hours", note: "Old" }, "Page")], "type Page { title: String note: String }");
  const page = await site.open("/page");
  await section(page, "Types");
  await box(page, "Content types").fill("type Page { title: Strung }");
  await press(page, "Save");
  await sees(page.getByRole("alert"), /Strung/);
  await box(page, "Content types").fill("type Page { title: String }");
  await page.reload();
  await press(page, "Save");
  await sees(page, "note in site:/page");
  await confirm(page, "Drop and save");
  assert.deepEqual(await site.attributes("/page"), { title: "Hours" });
  await assertAccessible(page);
}
