// Deleted subtrees, and the way back for them.

import { failedWith, PAGE_INFO } from "../client/api.js";
import { go, toNode } from "../client/route.js";
import { commit, may, read, work } from "../client/workspace.js";
import { pickNode } from "../tree/picker.js";
import { h } from "../ui/dom.js";
import { ask } from "../ui/overlays.js";
import { button, counted, emptyState, entry, labelled, notice, pagedList, pageFrame, when } from "../ui/widgets.js";
import { keepCurrent } from "./live.js";

/** @typedef {{nodeID: string, uuid: string, tree: string, path: string, size: number, author: string, time: string}} Deletion */

/** Puts a subtree back where it was or, if that fails, asks where else. @param {Deletion} deletion */
async function restore({ nodeID, uuid, tree, path }) {
  /** @param {object} place */
  const restoreTo = (place) => commit(`Restore ${path}`, [{ restore: { nodeID, subtree: true, ...place } }], work.revision).then(() => go(toNode(uuid)));
  try {
    await restoreTo({});
  } catch (error) {
    if (!failedWith(error, "NAME_TAKEN", "NOT_FOUND", "INVALID", "CONFLICT")) throw error;
    const name = h("input", { required: true, value: path.split("/").at(-1) || tree });
    /** @type {{uuid: string} | undefined} */
    let parent;
    const choose = button("Choose another parent…", async () => {
      const node = await pickNode("Restore into");
      if (!node) return;
      parent = { uuid: node.uuid };
      choose.textContent = `Into ${node.tree.name}:${node.path}`;
    });
    const body = [notice("warning", error.message), labelled("Name", name), choose];
    await ask({ title: `Restore ${path}`, body, action: "Restore", submit: () => restoreTo({ name: name.value.trim(), parent }) });
  }
}

/** @param {Deletion} deletion */
function card(deletion) {
  const { tree, path, size, author, time } = deletion;
  return h("div", { class: "card" }, entry(`${tree}:${path}`, `${counted(size, "node")} · ${author} · ${when(time)}`, may("EDIT") && button("Restore", () => restore(deletion))));
}

/** @param {HTMLElement} main @param {AbortSignal} signal */
export function show(main, signal) {
  const load = async (/** @type {string | null} */ after) =>
    (await read(`deleted(first: 50, after: $after) { nodes { nodeID uuid tree path size author time } ${PAGE_INFO} }`, { after })).deleted;
  const body = pageFrame(main, "Deleted", "Restoring brings a node back with all that was below it, and publishes nothing.");
  return keepCurrent(body, signal, () => work.revision, () => pagedList(load, card, emptyState("trash", "Nothing is deleted", "Deleted nodes wait here.")));
}
