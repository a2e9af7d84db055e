// What the draft has that readers do not or, in an editor, what it has that the draft does not.

import { CONFLICTS, failedWith, mutate, mutateOnce, query } from "../client/api.js";
import { go } from "../client/route.js";
import { keptText } from "../client/stash.js";
import { may, PUBLISHED, read, refresh, work } from "../client/workspace.js";
import { changeList, settingChanges } from "../review/changes.js";
import { settleConflicts } from "../review/conflicts.js";
import { publish } from "../review/publish.js";
import { h } from "../ui/dom.js";
import { ask, toast } from "../ui/overlays.js";
import { button, counted, emptyState, labelled, notice, pageFrame, when } from "../ui/widgets.js";
import { keepCurrent } from "./live.js";

/** @import { Editor } from "../client/workspace.js" */

/** @param {HTMLElement} main @param {AbortSignal} signal */
export const show = (main, signal) => (work.editor ? showEditor(main, signal, work.editor) : showDraft(main, signal));

/** @param {object} from @param {HTMLElement} whenEmpty */
async function differences(from, whenEmpty) {
  const view = { revision: work.revision };
  const settings = await settingChanges(from, view);
  return [...settings, await changeList("diff(from: $from", { from }, view, settings.length === 0 && whenEmpty)];
}

/** @param {HTMLElement} main @param {AbortSignal} signal */
function showDraft(main, signal) {
  const body = pageFrame(main, "Changes", "What the draft has that readers do not see yet.", may("PUBLISH") && button("Publish everything…", () => publish(), "primary"));
  const key = async () => [work.revision, await read("revision { id }", {}, PUBLISHED)];
  return keepCurrent(body, signal, key, () => differences(PUBLISHED, emptyState("check", "All is published", "The draft and the published branch are the same.")));
}

/** @param {HTMLElement} main @param {AbortSignal} signal @param {Editor} editor */
function showEditor(main, signal, editor) {
  const actions = may("EDIT") && [button("Discard…", () => discard(editor)), button("Commit…", () => commitEditor(editor), "primary")];
  const body = pageFrame(main, editor.name ?? "Editor", `Opened by ${editor.author} on ${when(editor.created)}. These changes are not in the draft yet.`, actions);
  return keepCurrent(body, signal, () => [work.revision, work.draftRevision, work.editor?.base], async () => {
    const { check, base } = (await query("editor(id: $id) { base { id } check { upToDate conflicts { key } } }", { id: editor.id })).editor;
    const clashes = check.conflicts.length;
    const text = `The draft has moved on, ${clashes ? `with ${counted(clashes, "conflict")} to settle` : "and merges cleanly"}.`;
    const catchUp = may("EDIT") && button(clashes ? "Update and settle…" : "Update", async () => (await update(editor)) && toast("The editor is up to date"));
    return [
      !check.upToDate && notice(clashes ? "warning" : "info", text, catchUp),
      ...await differences({ revision: base.id }, emptyState("branch", "No changes yet", "What you save in this editor shows here.")),
    ];
  });
}

/** Brings the draft into an editor, and asks about conflicts until none is left. @param {Editor} editor @returns {Promise<boolean>} false if the user gave up */
async function update(editor) {
  /** @type {import("../review/conflicts.js").Resolution[]} */
  let resolutions = [];
  /** @returns {Promise<import("../review/conflicts.js").Conflict[]>} */
  const merge = async () => (await mutate("mergeEditor", { editor: editor.id, resolutions }, CONFLICTS)).conflicts;
  let conflicts = await merge();
  /** One resolution can raise another conflict, so earlier ones are sent again. @param {typeof resolutions} more */
  async function apply(more) {
    const earlier = resolutions;
    resolutions = [...earlier, ...more];
    try {
      conflicts = await merge();
    } catch (error) {
      resolutions = earlier;
      if (!failedWith(error, "STALE_RESOLUTION")) throw error;
      resolutions = [];
      conflicts = await merge();
      // The new conflicts have other keys, so text that was written for the old ones is offered again.
      const written = new Map(more.map(({ value }, i) => [subject(asked[i]), value]));
      conflicts = conflicts.map((conflict) => ({ ...conflict, suggestion: written.get(subject(conflict)) }));
      toast("The draft changed again meanwhile. Please decide once more.");
    }
  }
  let asked = conflicts;
  while ((asked = conflicts).length > 0) {
    if (!(await settleConflicts(asked, "Update", apply))) return false;
  }
  await refresh();
  return true;
}

/** @param {import("../review/conflicts.js").Conflict} conflict */
const subject = ({ kind, path, field, locale }) => JSON.stringify([kind, path, field, locale]);

/** @param {Editor} editor */
function commitEditor(editor) {
  const { control, forget } = keptText("input", "message", { required: true }, editor.name ?? "");
  async function submit() {
    while ((await mutateOnce("commitEditor", { editor: editor.id, message: control.value }, CONFLICTS)).conflicts.length > 0) {
      if (!(await update(editor))) throw new Error("Nothing was committed, since conflicts remain.");
    }
    forget();
    await refresh();
    toast("Committed to the draft");
  }
  return ask({ title: "Commit to the draft", body: labelled("Message", control, "The editor stays open afterwards."), action: "Commit", submit });
}

/** @param {Editor} editor */
function discard(editor) {
  const submit = () => mutate("discardEditor", { editor: editor.id }).then(() => go({ editor: "" }));
  return ask({ title: "Discard this editor?", body: h("p", {}, "It closes, and what it has not committed is gone for good."), action: "Discard", danger: true, submit });
}
