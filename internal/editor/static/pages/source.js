// Edits one of a forest's source texts. What is typed is stashed, and a save first settles any change that somebody else has made.

import { Stash } from "../client/stash.js";
import { may, refresh } from "../client/workspace.js";
import { settleConflicts } from "../review/conflicts.js";
import { fill, h } from "../ui/dom.js";
import { toast } from "../ui/overlays.js";
import { button, messageOf, notice } from "../ui/widgets.js";

/**
 * @param {{name: string, placeholder: string, signal: AbortSignal, load(): Promise<{text: string, revision: string}>, store(text: string, revision: string): Promise<boolean>}} source
 *   store is given the revision that was loaded last, and tells whether it went ahead
 */
export async function sourceEditor({ name, placeholder, signal, load, store }) {
  /** @type {Stash<{base: string, text: string}>} */
  const stash = new Stash(`source:${name}`);
  let base = (await load()).text;
  const state = h("span", { class: "hint", role: "status" });
  const problem = h("div", { class: "stack tight" });
  const area = h("textarea", { class: "code tall", "aria-label": name, placeholder, spellcheck: "false", readonly: !may("EDIT"), oninput: keep });

  function keep() {
    const dirty = area.value !== base.replaceAll("\r\n", "\n");
    if (dirty) stash.set({ base, text: area.value });
    else stash.clear();
    state.textContent = dirty ? "Unsaved changes" : "Saved";
  }

  function recover() {
    ({ base, text: area.value } = stash.get() ?? { base, text: base });
    fill(problem);
    keep();
  }

  /** @param {string} theirs */
  const settle = (theirs) => settleConflicts([{ key: name, kind: "FIELD", path: "the forest", field: name, locale: null, base, mine: area.value, theirs }], "Continue", ([{ take, value }]) => {
    if (take !== "MINE") area.value = take ? theirs : String(value);
    base = theirs;
    keep();
  });

  const save = button("Save", async () => {
    fill(problem);
    try {
      const { text: theirs, revision } = await load();
      if (theirs !== base && theirs !== area.value && !(await settle(theirs))) return;
      const text = area.value;
      if (!(await store(text, revision))) return;
      base = text;
      keep();
      await refresh();
      toast("Saved");
    } catch (error) {
      fill(problem, notice("error", messageOf(error)));
    }
  }, "primary");
  save.hidden = !may("EDIT");
  addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    save.click();
  }, { signal });
  recover();
  fill(problem, stash.offers(recover));
  return { actions: [state, save], element: h("div", { class: "stack tight" }, problem, area) };
}
