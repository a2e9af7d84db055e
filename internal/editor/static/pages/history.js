// The draft's commits, each with its changes and a way to undo it.

import { CONFLICTS, mutateOnce, PAGE_INFO } from "../client/api.js";
import { DRAFT, may, read, refresh, work } from "../client/workspace.js";
import { changeList, settingChanges } from "../review/changes.js";
import { fieldName } from "../review/diff.js";
import { h } from "../ui/dom.js";
import { ask, toast } from "../ui/overlays.js";
import { button, disclosure, pagedList, pageFrame, when } from "../ui/widgets.js";
import { keepCurrent } from "./live.js";

/** @typedef {{id: string, time: string, author: string, message: string | null, parents: {id: string}[]}} Revision */

/** @param {Revision} revision */
function revert({ id, message }) {
  async function submit() {
    const { conflicts: [conflict] } = await mutateOnce("revert", { forest: work.forest, revision: id }, CONFLICTS);
    if (conflict) {
      const what = conflict.field ? `${fieldName(conflict.field, conflict.locale)} in ${conflict.path}` : conflict.path;
      throw new Error(`${what} has been changed again since, so nothing was reverted. Restore one of that node's versions instead.`);
    }
    await refresh();
    toast("Reverted in the draft");
  }
  return ask({ title: "Revert this commit?", body: h("p", {}, `A new commit undoes “${message ?? id}” and keeps all that came after it.`), action: "Revert", submit });
}

/** @param {Revision} revision */
function card(revision) {
  const title = revision.message?.replace(/\b([0-9a-f]{8})[0-9a-f]{32}\b/, "$1") ?? "No message";
  return disclosure(title, `${revision.author} · ${when(revision.time)} · ${revision.id.slice(0, 8)}`, async () => {
    if (revision.parents.length === 0) return h("p", { class: "hint" }, "The forest began here.");
    const [from, view] = [{ revision: revision.parents[0].id }, { revision: revision.id }];
    return [
      may("EDIT") && h("div", {}, button("Revert…", () => revert(revision))),
      ...await settingChanges(from, view), await changeList("diff(from: $from", { from }, view, null),
    ];
  });
}

/** @param {HTMLElement} main @param {AbortSignal} signal */
export function show(main, signal) {
  const load = async (/** @type {string | null} */ after) =>
    (await read(`history(first: 30, after: $after) { nodes { id time author message parents { id } } ${PAGE_INFO} }`, { after }, DRAFT)).history;
  return keepCurrent(pageFrame(main, "History", "Every commit to the draft, newest first."), signal, () => work.draftRevision, () => pagedList(load, card, null));
}
