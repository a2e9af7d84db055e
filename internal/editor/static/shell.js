// The frame around every page: the top bar, the navigation and the place for the tree.

import { mutate } from "./client/api.js";
import { go, link, route, toNode } from "./client/route.js";
import { may, work } from "./client/workspace.js";
import { signOut } from "./signin.js";
import { pickNode } from "./tree/picker.js";
import { fill, h } from "./ui/dom.js";
import { icon } from "./ui/icons.js";
import { ask, menu } from "./ui/overlays.js";
import { button, checkbox, labelled, words } from "./ui/widgets.js";

/** @typedef {{show(main: HTMLElement, signal: AbortSignal): Promise<unknown>}} PageModule */

/** Each page's code is loaded when it is first shown. @type {{name: string, label: string, icon: import("./ui/icons.js").IconName, role?: string, load(): Promise<PageModule>}[]} */
export const PAGES = [
  { name: "", label: "Content", icon: "tree", load: () => import("./node/page.js") },
  { name: "changes", label: "Changes", icon: "changes", load: () => import("./pages/changes.js") },
  { name: "history", label: "History", icon: "history", load: () => import("./pages/history.js") },
  { name: "schedule", label: "Schedule", icon: "clock", load: () => import("./pages/schedule.js") },
  { name: "deleted", label: "Deleted", icon: "trash", load: () => import("./pages/deleted.js") },
  { name: "types", label: "Types", icon: "types", load: () => import("./pages/types.js") },
  { name: "templates", label: "Templates", icon: "code", load: () => import("./pages/templates.js") },
  { name: "tokens", label: "Tokens", icon: "key", role: "ADMIN", load: () => import("./pages/tokens.js") },
];

/** @param {string} forest */
const toForest = (forest) => go({ forest, editor: "", page: "", node: "", tab: "", locale: "", template: "" });

export function newForest() {
  const name = h("input", { required: true });
  const locales = h("input", { required: true, value: "en" });
  let open = false;
  const body = [
    labelled("Name", name),
    labelled("Locales", locales, "Language tags, such as en, de-CH. The first is the default."),
    checkbox("Anyone may read what is published", (checked) => (open = checked)),
  ];
  async function submit() {
    const { forest } = await mutate("createForest", { name: name.value.trim(), public: open, locales: locales.value.match(/[^\s,]+/g) ?? [] }, "forest { name }");
    toForest(forest.name);
  }
  return ask({ title: "New forest", body, action: "Create", submit });
}

function newEditor() {
  const name = h("input", { required: true, placeholder: "Spring campaign" });
  const body = labelled("Name", name, "An editor keeps your changes out of the draft until you commit them together.");
  async function submit() {
    const { editor } = await mutate("openEditor", { forest: work.forest, name: name.value }, "editor { id }");
    go({ editor: editor.id });
  }
  return ask({ title: "Open an editor", body, action: "Open", submit });
}

async function jump() {
  const node = work.forest && !document.querySelector("dialog") && (await pickNode("Go to"));
  if (node) go(toNode(node.uuid));
}

/** @param {HTMLElement} anchor */
const forestMenu = (anchor) => menu(anchor, [
  ...work.forests.map((name) => ({ label: name, checked: name === work.forest, run: () => toForest(name) })),
  may("ADMIN") && !work.viewer.forest && { label: "New forest…", run: newForest },
]);

/** @param {HTMLElement} anchor */
const viewMenu = (anchor) => menu(anchor, [
  { label: "Draft", checked: !work.editor, run: () => go({ editor: "" }) },
  ...work.editors.map(({ id, name, author }) => ({ label: `${name ?? "Editor"} (${author})`, checked: id === work.editor?.id, run: () => go({ editor: id }) })),
  may("EDIT") && { label: "Open an editor…", run: newEditor },
]);

/** @param {HTMLElement} anchor */
const accountMenu = (anchor) => menu(anchor, [
  { label: "Playground", run: () => open("/playground", "_blank", "noopener") },
  { label: `Sign out ${work.viewer.name} (${words(work.viewer.role)})`, run: signOut },
]);

export class Shell {
  side = h("aside", { "aria-label": "Trees" });
  main = h("main");
  #forest = h("span");
  #view = h("span");
  #movedOn = h("a", { class: "badge changed" }, "The draft has moved on");
  #links = PAGES.map((page) => h("a", {}, icon(page.icon), page.label));
  #viewButton = button([icon("branch"), this.#view, icon("down")], viewMenu, "switcher view");
  element = h("div", { class: "shell" });

  constructor() {
    const search = button([icon("search"), h("span", { class: "grow" }, "Search or go to a path"), h("kbd", {}, "Ctrl K")], jump, "search");
    const account = button(icon("user"), accountMenu, "quiet square");
    account.ariaLabel = "Account";
    const header = h("header", { class: "bar" },
      h("img", { src: "/editor/icon.svg", alt: "TreeCMS", width: 28, height: 28 }),
      button([this.#forest, icon("down")], forestMenu, "quiet switcher"),
      this.#viewButton, h("span", { role: "status" }, this.#movedOn), h("span", { class: "grow" }), search, account);
    this.#movedOn.hidden = true;
    fill(this.element, header, h("nav", { "aria-label": "Sections" }, this.#links), this.side, this.main);
    addEventListener("keydown", (event) => {
      if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      jump();
    });
  }

  update() {
    const { page = "", node } = route();
    this.element.dataset.shows = page || !work.forest ? "page" : node ? "node" : "tree";
    this.#forest.textContent = work.forest || "No forest";
    this.#view.textContent = work.editor ? (work.editor.name ?? "Editor") : "Draft";
    this.#viewButton.hidden = !work.forest;
    this.#viewButton.classList.toggle("private", Boolean(work.editor));
    this.#movedOn.hidden = !work.editor || work.editor.base.id === work.draftRevision;
    this.#movedOn.href = link({ page: "changes" });
    PAGES.forEach(({ name, role }, i) => {
      Object.assign(this.#links[i], { href: link({ page: name }), hidden: !may(role ?? "PREVIEW"), ariaCurrent: name === page ? "page" : null });
    });
  }
}
