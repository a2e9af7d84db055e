// Lists the nodes that differ between two views.

import { PAGE_INFO } from "../client/api.js";
import { link, toNode } from "../client/route.js";
import { read, TITLED, titleOf } from "../client/workspace.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { badge, entry, pagedList } from "../ui/widgets.js";
import { fieldDiff } from "./diff.js";

/** @typedef {import("../client/workspace.js").Titled & {tree: {name: string}}} Side */
/** @typedef {{uuid: string, kinds: string[], before: Side | null, after: Side | null, fields: Parameters<typeof fieldDiff>[0][]}} Change */

const SIDE = `{ ${TITLED} tree { name } }`;
const CHANGES = `{ nodes { uuid kinds before ${SIDE} after ${SIDE} fields { name locale before after } } ${PAGE_INFO} }`;

/** @param {Change} change @param {boolean} linked */
function card({ uuid, kinds, before, after, fields }, linked) {
  const places = new Set([before, after].flatMap((side) => (side ? [`${side.tree.name}:${side.path}`] : [])));
  const body = h("div", { class: "card-body stack" });
  const ontoggle = () => body.hasChildNodes() || body.append(...fields.map(fieldDiff), linked && after ? h("a", { href: link(toNode(uuid)) }, "Open this node") : "");
  const summary = h("summary", {}, icon("right"), entry(titleOf(/** @type {Side} */ (after ?? before)), [...places].join(" → "), kinds.map(badge)));
  return h("details", { class: "card", open: kinds.includes("UPDATED"), ontoggle }, summary, body);
}

/**
 * @param {string} field of Forest that gives changes, with its arguments but for paging, as in "diff(from: $from"
 * @param {Record<string, unknown>} variables @param {object} view @param {import("../ui/dom.js").Child} whenEmpty
 */
export function changeList(field, variables, view, whenEmpty, linked = true) {
  const load = async (/** @type {string | null} */ after) => (await read(`changes: ${field}, first: 25, after: $after) ${CHANGES}`, { ...variables, after }, view)).changes;
  return pagedList(load, (change) => card(change, linked), whenEmpty);
}

/** Shows how the content types, locales and templates differ, which belong to no node. @param {object} from @param {object} to */
export async function settingChanges(from, to) {
  const [before, after] = await Promise.all([from, to].map(async (view) => {
    const { contentTypes, locales, templates } = await read("contentTypes locales templates { name source }", {}, view);
    /** @type {[string, string][]} */
    const sources = templates.map((/** @type {{name: string, source: string}} */ { name, source }) => [`Template ${name}`, source]);
    return new Map([["Content types", contentTypes || null], ["Locales", locales.join(", ")], ...sources]);
  }));
  return [...new Set([...before.keys(), ...after.keys()])].filter((name) => before.get(name) !== after.get(name))
    .map((name) => h("div", { class: "card card-body" }, fieldDiff({ name, before: before.get(name), after: after.get(name) })));
}
