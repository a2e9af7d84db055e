// The API tab: the query that reads the open node, to change and to run.

import { credentials, post } from "../client/api.js";
import { route } from "../client/route.js";
import { keptText } from "../client/stash.js";
import { typeNamed, work } from "../client/workspace.js";
import { fill, h } from "../ui/dom.js";
import { button, labelled, messageOf, select } from "../ui/widgets.js";

/** @import { Place } from "./draft.js" */

const quoted = JSON.stringify;
const localeArgument = () => (route().locale ? `, locale: ${quoted(route().locale)}` : "");

/** @param {Place} node @param {boolean} published */
function fixedExample(node, published) {
  const at = published ? "" : `, at: ${work.editor ? `{editor: ${quoted(work.editor.id)}}` : "{branch: DRAFT}"}`;
  const text = `{
  forest(name: ${quoted(work.forest)}${at}${localeArgument()}) {
    tree(name: ${quoted(node.tree.name)}) {
      node(path: ${quoted(node.path)}) {
        uuid
        path
        type
        attributes
        children(first: 10) { nodes { name path } }
      }
    }
  }
}`;
  return { path: "/graphql", text };
}

/** @param {Place} node @param {boolean} published */
function typedExample(node, published) {
  /** @type {Record<string, string>} */
  const selections = { REFERENCE: " { ... on Content { _path } }", EMBEDDED: " { __typename }", ASSET: " { url }" };
  const fields = typeNamed(node.type)?.fields.map(({ name, kind }) => `      ${name}${selections[kind] ?? ""}\n`) ?? [];
  const text = `{
  content(tree: ${quoted(node.tree.name)}, path: ${quoted(node.path)}${localeArgument()}) {
    _path
    ... on ${node.type} {
${fields.join("")}    }
  }
}`;
  const at = published ? "" : `?at=${work.editor ? `editor:${work.editor.id}` : "draft"}`;
  return { path: `/graphql/${encodeURIComponent(work.forest)}${at}`, text };
}

/** @param {import("./draft.js").Reading} reading */
export async function render({ node }) {
  const typed = Boolean(typeNamed(node.type));
  const panes = h("div", { class: "stack" });
  const schema = select([["typed", "Typed schema"], ["fixed", "Fixed schema"]], typed ? "typed" : "fixed", showExample);
  const view = select([["", work.editor ? "This editor" : "Draft"], ["published", "Published"]], "", showExample);

  async function showExample() {
    const { path, text } = (schema.value === "typed" ? typedExample : fixedExample)(node, Boolean(view.value));
    const onkeydown = (/** @type {KeyboardEvent} */ event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run();
    const { control, forget } = keptText("textarea", `query:${node.uuid}:${schema.value}:${view.value}`, { class: "code tall", spellcheck: "false", onkeydown }, text);
    const answer = h("textarea", { class: "code tall", readonly: true });
    async function run() {
      answer.value = await post(path, { query: control.value }, credentials.get()).then((result) => JSON.stringify(result, null, 2), messageOf);
    }
    const reset = () => {
      forget();
      return showExample();
    };
    fill(panes,
      h("div", { class: "bar" }, h("code", { class: "grow" }, `POST ${location.origin}${path}`), button("Reset", reset), button("Run", run, "primary")),
      h("div", { class: "columns" }, labelled("Query", control), labelled("Answer", answer)));
    if (control.value === text) await run(); // a query of the user's may be a mutation
  }
  await showExample();
  return h("div", { class: "stack" }, h("div", { class: "bar" }, typed && labelled("Schema", schema), labelled("View", view)), panes);
}
