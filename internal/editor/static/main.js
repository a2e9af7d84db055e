// Starts the editor, and shows the page that the address names.

import { keepsDigits } from "./client/json.js";
import { follow } from "./client/live.js";
import { amend, route } from "./client/route.js";
import { enter, loadViewer, may, onChange, work } from "./client/workspace.js";
import { newForest, PAGES, Shell } from "./shell.js";
import { signIn } from "./signin.js";
import { TreeView } from "./tree/view.js";
import { fill, h, latestOnly } from "./ui/dom.js";
import { toast } from "./ui/overlays.js";
import { button, emptyState, messageOf, notice } from "./ui/widgets.js";

// Whatever fails without a better place to say so is said here.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  toast(messageOf(event.reason), "error");
});

const shell = new Shell();
const navigation = latestOnly();
let viewEnds = new AbortController();
let pageEnds = new AbortController();
/** @type {TreeView | undefined} */
let tree;

/** Opens the forest and the editor that the address names, unless they are open. @param {() => boolean} current */
async function openView(current) {
  const { forest: named = "", editor } = route();
  if (!work.forests.includes(named) && named) await loadViewer();
  const forest = work.forests.includes(named) ? named : work.forests[0];
  if (!forest || (tree && forest === work.forest && editor === work.editor?.id)) return;
  viewEnds.abort();
  tree = undefined;
  await enter(forest, editor);
  if (!current()) return;
  amend({ forest, editor: work.editor?.id });
  if (editor && !work.editor) toast("That editor has been closed. This is the draft.");
  viewEnds = new AbortController();
  tree = new TreeView(viewEnds.signal);
  fill(shell.side, tree.element);
  onChange(viewEnds.signal, () => shell.update());
  follow(forest, viewEnds.signal);
}

/** @param {() => boolean} current */
async function showPage(current) {
  pageEnds.abort();
  const { signal } = (pageEnds = new AbortController());
  const content = h("div", { class: "page" });
  try {
    await openView(current);
    if (!current()) return;
    shell.update();
    const page = PAGES.find(({ name }) => name === route().page) ?? PAGES[0];
    if (!work.forest) {
      fill(content, emptyState("tree", "No forests yet", "A forest holds the trees of one site or app.", may("ADMIN") && button("New forest", newForest, "primary")));
    } else {
      await Promise.all([page.load().then(({ show }) => show(content, signal)), page.name || tree?.show(route().node)]);
    }
  } catch (error) {
    fill(content, h("div", { class: "page-body" }, notice("error", messageOf(error), button("Try again", () => navigation(showPage)))));
  }
  if (current()) fill(shell.main, content);
}

if (keepsDigits) {
  await signIn();
  await loadViewer();
  document.body.prepend(shell.element);
  addEventListener("hashchange", () => (route().signin ? location.reload() : navigation(showPage)));
  await navigation(showPage);
} else {
  document.body.append(notice("error", "This browser would round large numbers in your content, since it lacks JSON.rawJSON. Please update it."));
}
