// The versions of one node, each with what it changed, and a way back to it.

import { PAGE_INFO } from "../client/api.js";
import { own, same } from "../client/json.js";
import { commit, may, onChange, read, work } from "../client/workspace.js";
import { fieldDiff } from "../review/diff.js";
import { fill, h } from "../ui/dom.js";
import { ask, toast } from "../ui/overlays.js";
import { button, disclosure, pagedList, when } from "../ui/widgets.js";
import { valueFields, valuesOf } from "./draft.js";

/** @import { Values } from "./draft.js" */
/** @typedef {{nodeID: string, number: number, author: string, time: string, earlier?: string}} Version */

const PAGE = 30;

/** @param {Values} before @param {Values} after */
function differences(before, after) {
  return work.locales.flatMap((locale, i) => Object.keys({ ...before[locale], ...after[locale] })
    .map((name) => ({ name, locale: i > 0 ? locale : null, before: own(before[locale], name), after: own(after[locale], name) }))
    .filter((field) => !same(field.before, field.after))
    .map(fieldDiff));
}

/** @param {string} [nodeID] */
const valuesAt = async (nodeID) => (nodeID ? valuesOf((await read(`nodeVersion(nodeID: $nodeID) { ${valueFields()} }`, { nodeID })).nodeVersion) : {});

/** @param {Version} version @param {import("./draft.js").Place} node */
async function restore({ nodeID, number }, { uuid, path }) {
  const now = await read(`revision { id } node(uuid: $uuid) { ${valueFields()} }`, { uuid });
  const body = [h("p", {}, "This makes a new version with these changes. It publishes nothing and erases nothing."), ...differences(valuesOf(now.node), await valuesAt(nodeID))];
  const submit = () => commit(`Restore version ${number} of ${path}`, [{ restore: { nodeID } }], now.revision.id);
  if (await ask({ title: `Restore version ${number}`, body, action: "Restore", style: "wide", submit })) toast(`Version ${number} is restored`);
}

/** @param {import("./draft.js").Reading} reading @param {AbortSignal} signal */
export async function render({ node }, signal) {
  const element = h("div");
  /** @param {string | null} after @param {number} first */
  const history = async (after, first) =>
    (await read(`node(uuid: $uuid) { history(first: $first, after: $after) { nodes { nodeID number author time } ${PAGE_INFO} } }`, { uuid: node.uuid, first, after })).node.history;
  /** @param {string | null} after */
  async function load(after) {
    const page = await history(after, PAGE);
    const next = page.pageInfo.hasNextPage ? (await history(page.pageInfo.endCursor, 1)).nodes : [];
    return { ...page, nodes: page.nodes.map((/** @type {Version} */ version, /** @type {number} */ i) => ({ ...version, earlier: (page.nodes[i + 1] ?? next[0])?.nodeID })) };
  }
  let newest = 0;
  /** @param {Version} version */
  const card = (version) => disclosure(`Version ${version.number}${version.number === newest ? " (current)" : ""}`, `${version.author} · ${when(version.time)}`, async () => [
    ...differences(...await Promise.all([valuesAt(version.earlier), valuesAt(version.nodeID)])),
    may("EDIT") && version.number !== newest && h("div", {}, button("Restore this version…", () => restore(version, node))),
  ]);
  async function update() {
    const [{ number }] = (await history(null, 1)).nodes;
    if (number === newest) return;
    newest = number;
    fill(element, await pagedList(load, card, null));
  }
  await update();
  onChange(signal, update);
  return element;
}
