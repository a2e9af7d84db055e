// The open node: its heading, its tabs, and the buttons that save and publish it.

import { ApiError } from "../client/api.js";
import { asText } from "../client/json.js";
import { amend, link, route, toNode } from "../client/route.js";
import { commit, may, onChange, read, refresh, titleOf, work } from "../client/workspace.js";
import { openPreview, openPublished } from "../review/preview.js";
import { publish, unpublish } from "../review/publish.js";
import { addTree, nodeMenu } from "../tree/actions.js";
import { fill, h, latestOnly } from "../ui/dom.js";
import { ask, menu, toast } from "../ui/overlays.js";
import { badge, button, emptyState, iconButton, labelled, messageOf, notice, select, words } from "../ui/widgets.js";
import { icon } from "../ui/icons.js";
import { openDraft, readNode } from "./draft.js";
import { NodeForm } from "./form.js";
import { save } from "./save.js";

/** @import { Reading } from "./draft.js" */

/** @type {Record<string, {label: string, load?: () => Promise<{render(reading: Reading, signal: AbortSignal): Promise<Node>}>}>} */
const TABS = {
  "": { label: "Content" },
  history: { label: "Versions", load: () => import("./versions.js") },
  api: { label: "API", load: () => import("./query.js") },
};

/** @param {HTMLElement} main @param {AbortSignal} signal */
export async function show(main, signal) {
  const uuid = route().node;
  if (!uuid) return showStart(main);
  const reading = await readNode(uuid);
  const ends = new AbortController();
  const alive = AbortSignal.any([signal, ends.signal]);
  const again = () => {
    ends.abort();
    return show(main, signal);
  };
  if (signal.aborted) return;
  if (reading) await new NodePage(main, reading, alive, again).start();
  else await showMissing(main, uuid, again);
}

/** @param {HTMLElement} main */
async function showStart(main) {
  const { trees } = await read("trees { name }");
  document.title = `${work.forest} · TreeCMS`;
  fill(main, h("h1", { class: "hidden" }, work.forest), trees.length > 0
    ? emptyState("page", "Choose a node", "Pick one in the tree, or press Ctrl K to search.")
    : emptyState("tree", "No trees yet", "A tree is a hierarchy of nodes, such as the pages of a site.", may("EDIT") && button("New tree", addTree, "primary")));
}

/** @param {HTMLElement} main @param {string} uuid @param {() => Promise<void>} again */
async function showMissing(main, uuid, again) {
  const { latest } = await read("latest(uuid: $uuid) { nodeID }", { uuid });
  const restore = () => commit("Restore a deleted node", [{ restore: { nodeID: latest.nodeID, subtree: true } }], work.revision).then(again);
  const draft = openDraft(uuid);
  const unsaved = draft.changes.map(({ name, value }) => labelled(`Your unsaved ${words(name).toLowerCase()}`, h("textarea", { readonly: true }, asText(value))));
  fill(main, h("h1", { class: "hidden" }, "Missing node"),
    emptyState("trash", "This node is not here", "It has been deleted, or was never in this view.", latest && may("EDIT") && button("Restore it", restore, "primary")),
    h("div", { class: "page-body stack" }, draft.offers(again), unsaved));
}

class NodePage {
  #crumbs = h("nav", { class: "crumbs", "aria-label": "Path" });
  #title = h("h1", { dir: "auto" });
  #status = h("span");
  #notices = h("div", { class: "stack tight" });
  #state = h("span", { class: "hint save-state", role: "status" });
  #save = button("Save", () => this.save());
  #publish = button("Publish…", () => this.#saved().then((saved) => saved && publish(this.reading.node)), "primary");
  #readings = latestOnly();
  /** @type {Promise<boolean> | undefined} */
  #saving;

  /** @param {HTMLElement} main @param {Reading} reading @param {AbortSignal} signal @param {() => Promise<void>} again starts the page afresh */
  constructor(main, reading, signal, again) {
    Object.assign(this.#save, { title: "Ctrl S", hidden: !may("EDIT") });
    this.#publish.hidden = !may("PUBLISH") || Boolean(work.editor);
    this.main = main;
    this.reading = reading;
    this.signal = signal;
    this.again = again;
    this.draft = openDraft(reading.node.uuid, reading);
    this.form = new NodeForm(this.draft, () => this.#changed());
  }

  async start() {
    const tab = TABS[route().tab ?? ""] ?? TABS[""];
    const content = tab.load ? await (await tab.load()).render(this.reading, this.signal) : this.form.element;
    const tabs = Object.entries(TABS).map(([name, each]) => h("a", { href: link({ tab: name }), "aria-current": each === tab && "page" }, each.label));
    const locale = select(work.locales.map((tag) => [tag, tag]), this.form.locale, (tag) => {
      amend({ locale: tag });
      return this.again().then(refresh);
    });
    locale.ariaLabel = "Locale";
    const back = h("a", { class: "back", href: link(toNode("")), "aria-label": "Back to the tree" }, icon("left"));
    const preview = button("Preview", () => openPreview(this.reading.node, this.#saved()));
    const actions = h("div", { class: "bar actions" }, this.#state, preview, this.#save, this.#publish, iconButton("more", "More", (anchor) => this.#menu(anchor)));
    fill(this.main,
      h("div", { class: "page-head with-tabs" },
        h("div", { class: "bar wrap" }, h("div", { class: "grow heading" }, h("div", { class: "bar" }, back, this.#crumbs), h("div", { class: "bar" }, this.#title, this.#status)), actions),
        h("div", { class: "bar" }, h("nav", { class: "tabs grow", "aria-label": "Node" }, tabs), work.locales.length > 1 && locale)),
      h("div", { class: "page-body stack" }, ...this.draft.offers(this.again), this.#notices, content));
    this.#show(this.reading);
    onChange(this.signal, () => this.#reload());
    addEventListener("latechange", () => {
      this.form.sync();
      this.#showState();
    }, { signal: this.signal });
    addEventListener("keydown", (event) => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      if (!document.querySelector("dialog")) this.save();
    }, { signal: this.signal });
  }

  #reload() {
    return this.#readings(async (current) => {
      const reading = await readNode(this.draft.uuid);
      if (!current() || this.signal.aborted || this.#saving) return;
      if (reading) this.#show(reading);
      else await this.again();
    });
  }

  /** @param {Reading} reading */
  #show(reading) {
    const { node } = (this.reading = reading);
    if (!this.draft.dirty) this.draft.rebase(reading);
    this.form.sync();
    const crumb = (/** @type {import("../client/workspace.js").Titled} */ { uuid, name }) => h("a", { href: link({ node: uuid }) }, name);
    fill(this.#crumbs, node.ancestors.map(crumb), h("span", {}, node.name));
    this.#title.textContent = titleOf(node);
    document.title = `${titleOf(node)} · TreeCMS`;
    fill(this.#status, badge(node.status));
    fill(this.#notices, this.draft.isBehind(reading) && notice("info", "This node has changed since you began. Saving merges both sets of changes."));
    this.#showState();
  }

  /** An upload or a save may end after this page has. The page that is open then may show the same draft. */
  #changed() {
    if (this.signal.aborted) dispatchEvent(new Event("latechange"));
    else this.#showState();
  }

  #showState() {
    const text = this.#saving ? "Saving…" : this.draft.dirty ? "Unsaved changes" : "Saved";
    if (this.#state.textContent !== text) this.#state.textContent = text;
    this.#save.className = this.draft.dirty ? "primary" : "";
    this.#publish.className = this.draft.dirty || this.reading.node.status === "PUBLISHED" ? "" : "primary";
  }

  /** Saves if there is anything to save, and tells whether all is saved. */
  async #saved() {
    return !this.draft.dirty || this.save();
  }

  save() {
    this.#saving ??= this.#trySave().then(async (saved) => {
      this.#saving = undefined;
      this.form.sync();
      this.#changed();
      if (saved) await refresh();
      return saved;
    });
    this.#showState();
    return this.#saving;
  }

  async #trySave() {
    this.form.clearErrors();
    this.#readings(async () => {}); // a reading that is under way is older than this save
    try {
      if (!this.form.element.reportValidity()) return false;
      const saved = await save(this.draft, this.reading.node.path);
      fill(this.#notices);
      return saved;
    } catch (error) {
      const shown = error instanceof ApiError && this.form.showError(error);
      if (this.signal.aborted) toast(`${titleOf(this.reading.node)} was not saved. ${messageOf(error)}`, "error");
      else if (!shown) fill(this.#notices, notice("error", ["Not saved, but your changes are kept in this browser. ", messageOf(error)]));
      if (!shown) this.#notices.scrollIntoView({ block: "center" });
      return false;
    }
  }

  #discard() {
    const submit = () => {
      this.draft.rebase(this.reading, []);
      this.form.clearErrors();
      this.#show(this.reading);
    };
    return ask({ title: "Discard your changes?", body: h("p", {}, "What you have not saved here will be gone."), action: "Discard", danger: true, submit });
  }

  /** @param {HTMLElement} anchor */
  #menu(anchor) {
    const { node } = this.reading;
    const live = node.status !== "UNPUBLISHED";
    menu(anchor, [
      this.draft.dirty && { label: "Discard unsaved changes…", run: () => this.#discard() },
      live && work.public && { label: "View the published page", run: () => openPublished(node) },
      live && !this.#publish.hidden && { label: "Unpublish…", run: () => unpublish(node) },
      ...(may("EDIT") ? nodeMenu(node).map((item) => (item && item !== "-" ? { ...item, keys: "" } : false)) : []),
    ]);
  }
}
