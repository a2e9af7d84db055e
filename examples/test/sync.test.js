import assert from "node:assert/strict";
import { test } from "node:test";
import { connect } from "../request.js";
import { pages, pull } from "../sync.js";
import { at, createBlog, endpoint } from "./blog.js";

const reader = connect(endpoint);

/** @param {import("../sync.js").Copy} copy */
async function assertCurrent(copy) {
  const { forest } = await reader(`query ($forest: String!, $locale: String) { forest(name: $forest, locale: $locale) {
    tree(name: "site") { root { path attributes descendants { nodes { path attributes } } } }
  } }`, { forest: copy.forest, locale: copy.locale });
  const { descendants, ...root } = forest.tree.root;
  assert.deepEqual(pages(copy, "site"), [root, ...descendants.nodes]);
  assert.equal(Object.keys(copy.nodes ?? {}).length, 1 + descendants.nodes.length);
}

test("a saved copy follows every kind of change, with the server's paths and order", async () => {
  const blog = await createBlog("sync");
  /** @type {(...edits: object[]) => () => Promise<unknown>} */
  const publishing = (...edits) => () => blog.edit(...edits).then(blog.publish);
  let copy = await pull(reader, { forest: "sync", locale: "de" }, 2);
  await assertCurrent(copy);
  for (const change of [
    publishing(...[..."abcdefghijklmnopqrstuvwxyz"].map((name) => ({ add: { parent: at("/posts"), name, after: at("/posts/frost") } }))),
    publishing({ move: { node: at("/posts/snow"), before: at("/posts/frost") } }),
    publishing({ move: { node: at("/posts"), parent: at("/team"), name: "Beiträge" } }),
    publishing({ update: { node: at("/team/Beiträge/snow"), locale: "de", set: { title: "Neuschnee" } } }),
    () => blog.unpublish("/team/Beiträge"),
    blog.publish,
    publishing({ move: { node: at("/team/Beiträge/snow"), parent: at("/") } }, { remove: { node: at("/team") } }),
  ]) {
    const saved = JSON.stringify(copy);
    await change();
    copy = await pull(reader, JSON.parse(saved), 2);
    assert.notDeepEqual(pages(copy, "site"), pages(JSON.parse(saved), "site"));
    await assertCurrent(copy);
  }
});

test("a publish between two pages is caught up with", async () => {
  const blog = await createBlog("sync-busy");
  let requests = 0;
  const copy = await pull(async (query, variables) => {
    if (++requests === 3) await blog.edit({ move: { node: at("/team"), parent: at("/posts/snow") } }, { remove: { node: at("/posts/frost") } }).then(blog.publish);
    return reader(query, variables);
  }, { forest: "sync-busy" }, 1);
  assert.deepEqual(pages(copy, "site").map(({ path }) => path), ["/", "/posts", "/posts/snow", "/posts/snow/team"]);
  await assertCurrent(copy);
});

test("a copy whose token is refused is made again", async () => {
  const blog = await createBlog("sync-refused");
  const copy = await pull(reader, { forest: "sync-refused" });
  await blog.unpublish("/posts");
  await assertCurrent(await pull(reader, { ...copy, token: "unknown" }));
});
