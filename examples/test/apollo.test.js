import assert from "node:assert/strict";
import { test } from "node:test";
import { gql } from "@apollo/client";
import { createApollo } from "../apollo.js";
import { admin, at, createBlog, endpoint, token } from "./blog.js";

const blog = await createBlog("apollo");
await blog.edit(
  { update: { node: at("/posts/snow"), set: { title: "Draft snow" } } },
  { update: { node: at("/posts/snow"), locale: "de", set: { title: "Schnee im Entwurf" } } },
);

/**
 * Runs queries on one client, and then asserts that its cache still holds what the server answered to each.
 * @param {import("@apollo/client").ApolloClient} client
 * @param {string} text
 * @param {Record<string, unknown>[]} runs the variables of each
 * @returns {Promise<any[]>} the answers
 */
async function cached(client, text, ...runs) {
  const query = gql(text);
  const answers = [];
  for (const variables of runs) {
    answers.push((await client.query({ query, variables, fetchPolicy: "no-cache" })).data);
    await client.query({ query, variables });
  }
  assert.deepEqual(runs.map((variables) => client.readQuery({ query, variables })), answers);
  return answers;
}

test("the default cache keeps the locales of a typed schema apart", async () => {
  const query = `query ($locale: String) { post(path: "/posts/snow", locale: $locale) {
    id title _parent { id _children { nodes { id ... on Post { title } } } }
  } }`;
  const published = await cached(createApollo(blog.typed), query, { locale: "en" }, { locale: "de" });
  const draft = await cached(createApollo(`${blog.typed}?at=draft`, token), query, { locale: "en" }, { locale: "de" });
  const posts = [...published, ...draft].map(({ post }) => post);
  assert.deepEqual(posts.map(({ title }) => title), ["Snow", "Schnee", "Draft snow", "Schnee im Entwurf"]);
  assert.equal(new Set(posts.map(({ id }) => id)).size, 4);
});

const snow = `query ($at: At, $locale: String) { forest(name: "apollo", at: $at, locale: $locale) {
  id revision { id } tree(name: "site") { id node(path: "/posts/snow") { id title: attribute(name: "title") } }
} }`;

test("the default cache keeps the views and locales of the fixed schema apart", async () => {
  const { openEditor } = await admin(`mutation { openEditor(forest: "apollo") { editor { id } } }`);
  const editor = openEditor.editor.id;
  await admin(`mutation ($editor: ID, $edit: Edit!) { edit(forest: "apollo", editor: $editor, edits: [$edit]) { userErrors { message } } }`,
    { editor, edit: { update: { node: at("/posts/snow"), set: { title: "Private snow" } } } });
  const views = [{ branch: "PUBLISHED" }, { branch: "DRAFT" }, { editor }, { revision: blog.published }];
  const client = createApollo(endpoint, token);
  const answers = await cached(client, snow, ...views.flatMap((at) => [{ at, locale: "en" }, { at, locale: "de" }]));
  assert.deepEqual(answers.map(({ forest }) => forest.tree.node.title),
    ["Snow", "Schnee", "Draft snow", "Schnee im Entwurf", "Private snow", "Schnee im Entwurf", "Snow", "Schnee"]);

  const changes = "nodes { before { id attributes } after { id attributes } }";
  await cached(client, `query ($editor: ID!) {
    editor(id: $editor) { id changes { ${changes} } }
    forest(name: "apollo", at: {branch: DRAFT}) { id diff(from: {branch: PUBLISHED}) { ${changes} } }
  }`, { editor });
});

test("a preview of a publish does not overwrite the cached draft", async () => {
  const { edit } = await createBlog("apollo-preview");
  await edit({ update: { node: at("/posts/snow"), set: { title: "Sleet" } } }, { move: { node: at("/posts"), name: "news" } });
  const [{ forest }] = await cached(createApollo(endpoint, token), `{ forest(name: "apollo-preview", at: {branch: DRAFT}) {
    id
    tree(name: "site") { id node(path: "/news/snow") { id path } }
    one: publishPreview(nodes: [{path: "site:/news/snow"}]) { nodes { after { id path } } }
    all: publishPreview { nodes { after { id path } } }
  } }`, {});
  assert.deepEqual([forest.tree.node.path, forest.one.nodes[0].after.path], ["/news/snow", "/posts/snow"]);
});

test("a mutation's answer updates the cached draft, and not the published page", async () => {
  const client = createApollo(endpoint, token);
  const runs = [{ at: { branch: "DRAFT" } }, { at: { branch: "PUBLISHED" } }];
  await cached(client, snow, ...runs);
  await client.mutate({ mutation: gql`mutation {
    edit(forest: "apollo", edits: [{update: {node: {path: "site:/posts/snow"}, set: {title: "Sleet"}}}]) {
      nodes { id title: attribute(name: "title") }
    }
  }` });
  /** @type {any[]} */
  const answers = runs.map((variables) => client.readQuery({ query: gql(snow), variables }));
  assert.deepEqual(answers.map(({ forest }) => forest.tree.node.title), ["Sleet", "Snow"]);
});

for (const { url, text } of [
  { url: endpoint, text: `{ found: forest(name: "apollo") { name } }` },
  { url: `${blog.typed}?at=draft`, text: `{ found: post(path: "/posts/frost") { title } }` },
]) {
  test(`a query to ${new URL(url).pathname} is sent once, and then only its hash`, async (t) => {
    const { mock } = t.mock.method(globalThis, "fetch");
    const ask = () => createApollo(url, token).query({ query: gql(text) });
    const [first, second] = [await ask(), await ask()];
    assert.match(JSON.stringify(first.data), /apollo|Frost/);
    assert.deepEqual(second.data, first.data);
    const sent = mock.calls.map(({ arguments: [address, init] }) => `${init?.method} ${`${address}${init?.body}`.includes("found") ? "query" : "hash"}`);
    assert.deepEqual(sent, ["GET hash", "POST query", "GET hash"]);
  });
}
