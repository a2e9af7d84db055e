// A forest to test in, reached both through the API and through the editor.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { errorsOf } from "../../nodetest/browser.js";

export const { SERVER, TOKEN, SIGN_IN } = process.env;

/** Returns the answer's text. */
export async function request(query, variables = {}) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${TOKEN}` };
  const text = await (await fetch(`${SERVER}/graphql`, { method: "POST", headers, body: JSON.stringify({ query, variables }) })).text();
  assert.doesNotMatch(text, /"errors"|"userErrors":\[\{/);
  return text;
}

export const api = async (query, variables) => JSON.parse(await request(query, variables)).data;

export const add = (parent, name, attributes = {}, type = undefined) => ({ add: { parent: { path: `site:${parent}` }, name, attributes, type } });
export const update = (path, set) => ({ update: { node: { path: `site:${path}` }, set } });

export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
export const box = (scope, name) => scope.getByRole("textbox", { name, exact: true });
export const row = (page, name) => page.getByRole("treeitem", { name, exact: true });
export const section = (page, name) => page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name }).click();
export const sees = (scope, text) => scope.getByText(text, { exact: typeof text === "string" }).first().waitFor();

/** Presses the open dialog's main button, and waits until the dialog has gone. */
export async function confirm(page, name) {
  await press(page.getByRole("dialog"), name);
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

export async function save(page) {
  await press(page, "Save");
  await sees(page, "Saved");
}

/** Waits until read gives the expected value. */
export async function eventually(read, expected) {
  for (const deadline = Date.now() + 30_000; ; await new Promise((resolve) => setTimeout(resolve, 50))) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export class Site {
  name = randomUUID().slice(0, 8);
  /** The console errors that the scenario causes on purpose. */
  expected = /^$/;
  #errors = [];

  constructor(context) {
    this.context = context;
    context.on("page", (page) => this.#errors.push(errorsOf(page)));
  }

  errors() {
    return this.#errors.flat().filter((error) => !this.expected.test(error));
  }

  async create(edits, sdl = "", locales = ["en"]) {
    await api(`mutation($forest: String!, $sdl: String!, $locales: [String!]) {
      createForest(name: $forest, public: true, locales: $locales) { userErrors { message } }
      createTree(forest: $forest, name: "site") { userErrors { message } }
      setContentTypes(forest: $forest, sdl: $sdl) { userErrors { message } } }`, { forest: this.name, sdl, locales });
    await this.edit(...edits);
  }

  edit(...edits) {
    return api("mutation($forest: String!, $edits: [Edit!]!) { edit(forest: $forest, edits: $edits) { userErrors { message } } }", { forest: this.name, edits });
  }

  async node(path, fields = "attributes", branch = "DRAFT") {
    return (await api(`{ forest(name: "${this.name}", at: {branch: ${branch}}) { tree(name: "site") { node(path: "${path}") { ${fields} } } } }`)).forest.tree?.node;
  }

  async attributes(path) {
    return (await this.node(path)).attributes;
  }

  /** Opens a signed-in tab on a node. */
  async open(path, token = TOKEN) {
    const page = await this.context.newPage();
    await page.addInitScript((secret) => localStorage.getItem("treecms.token") ?? localStorage.setItem("treecms.token", secret), token);
    await page.goto(`${SERVER}/editor#forest=${this.name}&node=${(await this.node(path, "uuid")).uuid}`);
    await sees(page, "Saved");
    return page;
  }
}
