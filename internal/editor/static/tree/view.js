// Shows the tree. Only the rows in sight are in the document, and the keyboard's cursor is the active descendant.

import { go, route } from "../client/route.js";
import { isStashed } from "../client/stash.js";
import { may, onChange, titleOf } from "../client/workspace.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { menu } from "../ui/overlays.js";
import { iconButton, words } from "../ui/widgets.js";
import { addNode, addTree, nodeMenu } from "./actions.js";
import { enableDragging } from "./drag.js";
import { enableKeys, reorderMenu, showKeys } from "./keys.js";
import { TreeModel } from "./model.js";

/** @import { Row, Slot } from "./model.js" */

const ROW_HEIGHT = 32;
const SPARE_ROWS = 8;
/** Browsers cap an element's height. Past this, a pixel of scrolling stands for more than a pixel of rows. */
const MAX_HEIGHT = 8_000_000;

export class TreeView {
  model = new TreeModel();
  /** The line that the keyboard is on. */
  cursor = 0;
  #rows = h("div", { class: "rows", role: "presentation" });
  list = h("div", { class: "tree", role: "tree", "aria-label": "Content", tabindex: 0, onscroll: () => this.#scrolled() }, this.#rows);
  /** The elements on show, by all that they were made from. @type {Map<string, HTMLElement>} */
  #shown = new Map();
  #queue = Promise.resolve();
  #loadTimer = 0;
  /** @type {Promise<unknown> | undefined} */
  #started;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    /** @param {HTMLElement} anchor */
    const add = (anchor) => {
      const row = this.rowAt(this.cursor);
      menu(anchor, [row ? { label: `New node in ${titleOf(row)}…`, keys: "N", run: () => addNode(row) } : false, { label: "New tree…", run: addTree }]);
    };
    const head = h("div", { class: "bar tree-head" }, h("h2", { class: "grow" }, "Content"), iconButton("help", "Keys and symbols", showKeys), may("EDIT") && iconButton("plus", "Add", add));
    this.element = h("div", { class: "tree-panel" }, head, this.list);
    const resizes = new ResizeObserver(() => this.#scrolled());
    resizes.observe(this.list);
    signal.addEventListener("abort", () => resizes.disconnect());
    addEventListener("stashed", () => this.#draw(), { signal });
    onChange(signal, () => this.#reload());
    enableKeys(this);
    enableDragging(this);
  }

  /** @param {number} line */
  rowAt(line) {
    const slot = this.model.slotAt(line);
    return slot && this.model.peek(slot);
  }

  /** Reads the tree again. The cursor goes to a node if one is given, and otherwise stays with its own. @param {string} [uuid] */
  #reload(uuid) {
    const done = this.#queue.then(async () => {
      const from = this.cursor;
      const followed = uuid ?? this.rowAt(from)?.uuid;
      if (uuid) await this.model.openTo(uuid);
      await this.model.refresh(followed);
      const line = followed && (uuid || this.cursor === from) ? this.model.lineOf(followed) : -1;
      this.cursor = line >= 0 ? line : Math.max(0, Math.min(this.cursor, this.model.length - 1));
      if (uuid) this.#scrollTo(this.cursor, true);
      await this.#load();
    });
    this.#queue = done.catch(() => {});
    return done;
  }

  /** Brings the open node into sight. The first time, it opens the first tree too. @param {string} [uuid] */
  async show(uuid) {
    await (this.#started ??= this.model.refresh().then(() => this.model.roots.slice(0, 1).forEach((root) => this.toggle(0, true, root))).catch((error) => {
      this.#started = undefined;
      throw error;
    }));
    await (uuid && uuid !== this.rowAt(this.cursor)?.uuid ? this.reveal(uuid) : this.#load());
  }

  /** @param {string} uuid */
  reveal(uuid) {
    return this.#reload(uuid);
  }

  /** @param {number} line */
  moveCursor(line) {
    this.cursor = Math.max(0, Math.min(line, this.model.length - 1));
    this.#scrollTo(this.cursor, false);
    this.#draw();
    return this.#load();
  }

  /** @param {number} line @param {boolean} open */
  toggle(line, open, row = this.rowAt(line)) {
    const slot = this.model.slotAt(line);
    if (row && slot) this.model.setOpen(row, slot, open);
    this.cursor = line;
    this.#scrolled();
  }

  /** @param {number} line */
  showMenu(line) {
    const row = this.rowAt(line);
    const anchor = this.#rows.querySelector(`#line-${line} .more`);
    if (row && anchor && may("EDIT")) menu(anchor, [...nodeMenu(row), ...reorderMenu(this, line)]);
  }

  /** Sizes the list, and returns how many pixels of rows one pixel of scrolling stands for. */
  #scale() {
    const full = this.model.length * ROW_HEIGHT;
    this.#rows.style.height = `${Math.min(full, MAX_HEIGHT)}px`;
    return full > MAX_HEIGHT ? (full - this.list.clientHeight) / (MAX_HEIGHT - this.list.clientHeight) : 1;
  }

  /** @param {number} line @param {boolean} centre if it has to move at all */
  #scrollTo(line, centre) {
    const scale = this.#scale();
    const top = line * ROW_HEIGHT;
    const room = Math.max(0, this.list.clientHeight - ROW_HEIGHT);
    const offset = this.list.scrollTop * scale;
    if (top >= offset && top <= offset + room) return;
    this.list.scrollTop = (centre ? top - room / 2 : top < offset ? top : top - room) / scale;
  }

  #inSight() {
    const offset = this.#scale() * this.list.scrollTop;
    const first = Math.max(0, Math.floor(offset / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(this.model.length, Math.ceil((offset + this.list.clientHeight) / ROW_HEIGHT) + SPARE_ROWS);
    const lines = Array.from({ length: Math.max(0, end - first) }, (_, i) => first + i);
    return { shift: this.list.scrollTop - offset, lines: lines.map((line) => ({ line, slot: /** @type {Slot} */ (this.model.slotAt(line)) })) };
  }

  /** Draws at once, but loads only a few times a second, so that dragging the scroll bar does not ask for all it passes. */
  #scrolled() {
    this.#draw();
    if (this.#loadTimer) return;
    this.#loadTimer = setTimeout(() => {
      this.#loadTimer = 0;
      this.#load();
    }, 40);
  }

  async #load() {
    await Promise.all(this.#inSight().lines.map(({ slot }) => this.model.load(slot)));
    this.#draw();
  }

  #draw() {
    const { shift, lines } = this.#inSight();
    const before = this.#shown;
    const selected = route().node;
    this.#shown = new Map();
    for (const { line, slot } of lines) {
      const row = this.model.peek(slot);
      const key = JSON.stringify([line, slot, row, row && [this.model.open.has(row.uuid), isStashed(row.uuid)]]);
      const element = before.get(key) ?? this.#row(line, slot, row);
      element.style.top = `${line * ROW_HEIGHT + shift}px`;
      element.ariaSelected = String(Boolean(row) && row?.uuid === selected);
      element.classList.toggle("cursor", line === this.cursor);
      this.#shown.set(key, element);
    }
    // Rows that stay are not touched, since that would end a click or a drag on them.
    before.forEach((element, key) => this.#shown.has(key) || element.remove());
    [...this.#shown.values()].forEach((element, i) => element.parentNode || this.#rows.insertBefore(element, this.#rows.children[i] ?? null));
    if (lines.some(({ line }) => line === this.cursor)) this.list.setAttribute("aria-activedescendant", `line-${this.cursor}`);
    else this.list.removeAttribute("aria-activedescendant");
  }

  /** @param {number} line @param {Slot} slot @param {Row} [row] */
  #row(line, slot, row) {
    const element = h("div", {
      id: `line-${line}`, class: "row", role: "treeitem", "data-line": line,
      "aria-level": slot.depth + 1, "aria-posinset": slot.index + 1, "aria-setsize": slot.siblings, "aria-label": row ? titleOf(row) : "Loading",
    });
    element.style.setProperty("--depth", String(slot.depth));
    if (!row) {
      fill(element, h("span", { class: "placeholder" }));
      return element;
    }
    const open = this.model.open.has(row.uuid);
    const unsaved = isStashed(row.uuid);
    /** @param {() => unknown} action */
    const only = (action) => (/** @type {Event} */ event) => {
      event.preventDefault();
      event.stopPropagation();
      this.cursor = line;
      this.#draw();
      action();
    };
    Object.assign(element, {
      title: row.path, draggable: may("EDIT") && slot.depth > 0, ariaExpanded: row.childCount > 0 ? String(open) : null,
      ariaDescription: words(row.status) + (unsaved ? ", unsaved" : ""),
      onclick: only(() => go({ node: row.uuid })), ondblclick: only(() => this.toggle(line, !open)), oncontextmenu: only(() => this.showMenu(line)),
    });
    fill(element,
      h("span", { class: "twist", onclick: only(() => this.toggle(line, !open)), ondblclick: only(() => {}) }, row.childCount > 0 && icon("right")),
      icon(slot.depth === 0 ? "tree" : row.childCount > 0 ? "folder" : "page"),
      h("span", { class: unsaved ? "label unsaved" : "label", dir: "auto" }, slot.depth === 0 ? row.name : titleOf(row)),
      row.childCount > 0 && h("span", { class: "count", "data-text": row.childCount.toLocaleString() }),
      may("EDIT") && h("span", { class: "more", onclick: only(() => this.showMenu(line)) }, icon("more")),
      h("span", { class: `dot ${row.status.toLowerCase()}`, title: words(row.status) }));
    if (slot.depth === 0) element.ariaLabel = row.name;
    return element;
  }
}
