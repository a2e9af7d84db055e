// Works the tree by keyboard. Keys are handled in order, each once the rows that it needs have loaded.

import { go } from "../client/route.js";
import { may } from "../client/workspace.js";
import { h } from "../ui/dom.js";
import { modal, toast } from "../ui/overlays.js";
import { messageOf } from "../ui/widgets.js";
import { moveNode, nodeMenu } from "./actions.js";

/** @import { TreeView } from "./view.js" */

const PAGE_LINES = 15;

/** The moves that a row can make among its neighbours. @param {TreeView} view @param {number} line */
export function reorderMenu(view, line) {
  const slot = view.model.slotAt(line);
  const row = view.rowAt(line);
  if (!row || !slot?.parent) return [];
  /** @param {number} step @param {string} relation */
  const beside = (step, relation) => async () => {
    const sibling = await view.model.load({ parent: slot.parent, index: slot.index + step });
    if (sibling) await moveNode(view, row, { [relation]: { uuid: sibling.uuid } });
  };
  const out = () => moveNode(view, row, { parent: { uuid: view.model.slotAt(view.model.lineOf(slot.parent))?.parent }, after: { uuid: slot.parent } });
  return [
    slot.index > 0 && { label: "Move up", keys: "Alt ↑", run: beside(-1, "before") },
    slot.index < slot.siblings - 1 && { label: "Move down", keys: "Alt ↓", run: beside(1, "after") },
    slot.index > 0 && { label: "Move into the one above", keys: "Alt →", run: beside(-1, "parent") },
    slot.depth > 1 && { label: "Move out of its parent", keys: "Alt ←", run: out },
  ];
}

/** @type {Record<string, string>} */
const KEY_NAMES = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→", Backspace: "Delete", " ": "Enter", ContextMenu: "." };
const HANDLED = /^((Alt )?[↑↓←→]|Home|End|PageUp|PageDown|Enter|F2|Delete|[NDM.])$/;

/** @param {TreeView} view @param {string} key */
async function press(view, key) {
  const { cursor, model } = view;
  const line = { "↑": cursor - 1, "↓": cursor + 1, Home: 0, End: Infinity, PageUp: cursor - PAGE_LINES, PageDown: cursor + PAGE_LINES }[key];
  if (line !== undefined) return void view.moveCursor(line);
  const slot = model.slotAt(cursor);
  const row = slot && (await model.load(slot));
  if (!row) return;
  const open = row.childCount > 0 && model.open.has(row.uuid);
  if (key === "Enter") go({ node: row.uuid });
  else if (key === "→" && open) await view.moveCursor(cursor + 1);
  else if (key === "→" || (key === "←" && open)) view.toggle(cursor, !open);
  else if (key === "←" && slot.parent) await view.moveCursor(model.lineOf(slot.parent));
  else if (key === ".") await view.moveCursor(cursor).then(() => view.showMenu(cursor));
  else if (may("EDIT")) {
    for (const item of [...nodeMenu(row), ...reorderMenu(view, cursor)]) {
      if (item && item !== "-" && item.keys === key) await item.run();
    }
  }
}

/** @param {TreeView} view */
export function enableKeys(view) {
  let queue = Promise.resolve();
  view.list.addEventListener("keydown", (event) => {
    const name = KEY_NAMES[event.key] ?? (event.key.length === 1 ? event.key.toUpperCase() : event.key);
    const key = event.altKey ? `Alt ${name}` : name;
    if (event.ctrlKey || event.metaKey || !HANDLED.test(key)) return;
    event.preventDefault();
    queue = queue.then(() => press(view, key)).catch((error) => toast(messageOf(error), "error"));
  });
}

export function showKeys() {
  const keys = [
    ["↑ ↓ Home End", "Go through the rows"], ["→ ←", "Unfold and fold"], ["Enter", "Open"], ["N", "New node inside"], ["F2", "Rename"],
    ["D", "Duplicate"], ["M", "Move to another parent"], ["Alt ↑ ↓", "Reorder"], ["Alt → ←", "Move in and out"], ["Delete", "Delete"],
    [".", "Menu"], ["Ctrl K", "Search or go to a path"], ["Ctrl S", "Save"],
  ];
  const dots = [["published", "Published"], ["changed", "Changed since it was published"], ["unpublished", "Not published"]];
  modal("Keys and symbols", h("dl", { class: "dialog-body keys", tabindex: 0 },
    keys.map(([key, text]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, text)]),
    dots.map(([status, text]) => [h("dt", {}, h("span", { class: `dot ${status}` })), h("dd", {}, text)])));
}
