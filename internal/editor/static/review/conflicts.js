// The dialog in which conflicts are settled, with the two sides next to each other.

import { asText, parse } from "../client/json.js";
import { keptText } from "../client/stash.js";
import { h, newID } from "../ui/dom.js";
import { ask } from "../ui/overlays.js";
import { counted } from "../ui/widgets.js";
import { fieldName, valueDiff } from "./diff.js";

/** @typedef {{key: string, kind: string, path: string, field: string | null, locale: string | null, base: unknown, mine: unknown, theirs: unknown, suggestion?: unknown}} Conflict */
/** @typedef {{conflict: string, take?: string, value?: unknown}} Resolution */

/** @type {Record<string, string>} */
const CAUSES = {
  FIELD: "Both sides changed this.",
  EDIT_DELETE: "One side deleted this node, and the other changed it.",
  MOVE_MOVE: "The sides gave this node different places.",
  PARENT_DELETED: "One side put this node under one that the other deleted.",
  NAME_TAKEN: "Two nodes were given this name. Give yours another to keep both.",
  CYCLE: "Together, the two moves would put this node inside itself.",
  CONTENT_TYPES: "Both sides changed the forest's settings.",
};

/** @param {Conflict} conflict */
function chooser({ key, kind, path, field, locale, base, mine, theirs, suggestion }) {
  const group = newID();
  const radio = (/** @type {string} */ value) => h("input", { type: "radio", name: group, value, required: true });
  /** @param {string} take @param {string} label @param {unknown} value */
  const side = (take, label, value) => h("div", { class: "side" },
    h("label", { class: "choice" }, radio(take), label), value == null && h("p", { class: "hint" }, "Removed"), valueDiff(base, value));
  const renames = kind === "NAME_TAKEN" || (kind === "MOVE_MOVE" && field === "name");
  const textual = renames || typeof (mine ?? theirs) === "string";
  const other = radio("");
  const initial = asText(suggestion ?? (kind === "NAME_TAKEN" ? `${path.split("/").at(-1)}-2` : mine));
  const { control, forget } = keptText("textarea", `conflict:${key}`, { "aria-label": "Your own value", dir: "auto" }, initial);
  control.addEventListener("input", () => (other.checked = true));
  const element = h("fieldset", { class: "stack tight conflict" },
    h("legend", {}, h("strong", {}, field ? fieldName(field, locale) : "Node"), ` in ${path}`), h("p", { class: "hint" }, CAUSES[kind]),
    h("div", { class: "columns" }, side("MINE", "Keep mine", mine), side("THEIRS", "Take theirs", theirs)),
    (renames || ["FIELD", "CONTENT_TYPES"].includes(kind)) && h("div", { class: "side" }, h("label", { class: "choice" }, other, renames ? "Use another name" : "Write my own"), control));
  /** @returns {Resolution} */
  function resolution() {
    const take = /** @type {HTMLInputElement} */ (element.querySelector("input:checked")).value;
    return take ? { conflict: key, take } : { conflict: key, value: textual ? control.value : parse(control.value) };
  }
  return { element, resolution, forget };
}

/** @param {Conflict[]} conflicts @param {string} action @param {(resolutions: Resolution[]) => unknown} apply gets one for each conflict, in order */
export function settleConflicts(conflicts, action, apply) {
  const choosers = conflicts.map(chooser);
  async function submit() {
    await apply(choosers.map(({ resolution }) => resolution()));
    choosers.forEach(({ forget }) => forget());
  }
  return ask({ title: `Settle ${counted(conflicts.length, "conflict")}`, body: choosers.map(({ element }) => element), action, style: "wide", submit });
}
