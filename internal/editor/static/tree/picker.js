// A dialog that finds a node by its title, name, path or UUID.

import { read, TITLED, titleOf } from "../client/workspace.js";
import { fill, h, latestOnly, newID, sleep } from "../ui/dom.js";
import { modal } from "../ui/overlays.js";
import { entry, messageOf } from "../ui/widgets.js";

/** @typedef {import("../client/workspace.js").Titled & {tree: {name: string}}} Found */

const TYPING_PAUSE = 120;

/** @param {string} title @param {string[]} [types] the only ones to offer @returns {Promise<Found | undefined>} */
export function pickNode(title, types) {
  const id = newID();
  const list = h("div", { id, role: "listbox", "aria-label": "Matches", class: "options" });
  const note = h("p", { class: "hint", role: "status" });
  const searches = latestOnly();
  /** @type {Found[]} */
  let found = [];
  /** @type {Found | undefined} */
  let picked;
  let active = 0;

  /** @param {number} index */
  function activate(index) {
    active = Math.max(0, Math.min(index, found.length - 1));
    [...list.children].forEach((option, i) => (option.ariaSelected = String(i === active)));
    list.children[active]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
  }

  /** @param {Found} [node] */
  function pick(node) {
    picked = node;
    if (node) dialog.close();
  }

  /** @param {number} pause */
  const search = (pause) => searches(async (current) => {
    await sleep(pause);
    if (!current()) return;
    const result = await read(`search(text: $text, types: $types) { complete nodes { ${TITLED} tree { name } } }`, { text: input.value, types })
      .catch((error) => ({ search: { nodes: [] }, problem: messageOf(error) }));
    if (!current()) return;
    found = result.search.nodes;
    fill(list, found.map((node, i) => h("div", { id: `${id}-${i}`, role: "option", onclick: () => pick(node) },
      entry(titleOf(node), `${node.tree.name}:${node.path}`, node.type && h("span", { class: "badge" }, node.type)))));
    const partial = "Only part of this large forest was searched. Type a path, such as /blog/, to look in one place.";
    note.textContent = result.problem ?? (!result.search.complete ? partial : found.length > 0 ? "" : "Nothing matches.");
    activate(0);
  });

  /** @param {KeyboardEvent} event */
  async function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || event.isComposing) return;
    event.preventDefault();
    if (step) activate(active + step);
    else await searching.then(() => pick(found[active]));
  }
  const input = h("input", {
    role: "combobox", "aria-label": "Title or path", "aria-controls": id, "aria-expanded": "true", placeholder: "A title, or a path such as /blog/hello",
    onkeydown, oninput: () => (searching = search(TYPING_PAUSE)),
  });
  const dialog = modal(title, h("div", { class: "dialog-body stack tight" }, input, list, note), "picker");
  let searching = search(0);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(picked)));
}
