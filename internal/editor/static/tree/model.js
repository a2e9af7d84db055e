// The forest as a flat list of rows, of which only the pages in sight are loaded.
// Its cost follows the number of open nodes, and not the number of their children.

import { read, TITLED } from "../client/workspace.js";

const PAGE = 50;
const KEPT_PAGES = 200;
const ROW = `${TITLED} status childCount`;
const PLACE = "uuid index childCount parent { uuid }";

/** @typedef {import("../client/workspace.js").Titled & {status: string, childCount: number}} Row */
/** @typedef {{uuid: string, index: number, childCount: number, parent: {uuid: string} | null}} Place */
/** A run of siblings with no open node before its last. The trees' parent is "". @typedef {{parent: string, from: number, top: number, length: number, depth: number, siblings: number}} Run */
/** @typedef {{parent: string, index: number, depth: number, siblings: number}} Slot */

export class TreeModel {
  length = 0;
  /** The revision that the rows were last read at. */
  revision = "";
  /** @type {Row[]} */
  roots = [];
  /** @type {Set<string>} */
  open = new Set();
  /** @type {Map<string, Place>} */
  #places = new Map();
  /** @type {Run[]} */
  #runs = [];
  /** Rows stay on show after a change until newer ones replace them. @type {Map<string, Row[]>} */
  #pages = new Map();
  /** @type {Map<string, Promise<void>>} */
  #current = new Map();

  /** Reads the trees, and where the open nodes and one other are now. @param {string} [followed] */
  async refresh(followed) {
    const uuids = [...this.open, ...(followed ? [followed] : [])];
    const forest = await read(`revision { id } trees { root { ${ROW} } } nodes(uuids: $uuids) { ${PLACE} }`, { uuids });
    this.revision = forest.revision.id;
    this.roots = forest.trees.map((/** @type {{root: Row}} */ tree) => tree.root);
    this.#places = new Map(forest.nodes.filter(Boolean).map((/** @type {Place} */ place) => [place.uuid, place]));
    this.#current.clear();
    this.#layOut();
  }

  /** Opens the nodes above one. @param {string} uuid */
  async openTo(uuid) {
    const { node } = await read("node(uuid: $uuid) { ancestors { uuid } }", { uuid });
    for (const ancestor of node?.ancestors ?? []) this.open.add(ancestor.uuid);
  }

  /** @param {Row} row @param {Slot} slot @param {boolean} open */
  setOpen({ uuid, childCount }, { parent, index }, open) {
    this.#places.set(uuid, { uuid, index, childCount, parent: { uuid: parent } });
    this.open[open ? "add" : "delete"](uuid);
    this.#layOut();
  }

  #layOut() {
    /** @type {Map<string, Place[]>} */
    const below = Map.groupBy([...this.#places.values()].filter(({ uuid }) => this.open.has(uuid)), (place) => place.parent?.uuid ?? "");
    this.#runs = [];
    this.length = 0;
    /** @param {string} parent @param {number} siblings @param {number} depth */
    const list = (parent, siblings, depth) => {
      let from = 0;
      const runTo = (/** @type {number} */ end) => {
        if (end <= from) return;
        this.#runs.push({ parent, from, top: this.length, length: end - from, depth, siblings });
        this.length += end - from;
        from = end;
      };
      for (const place of (below.get(parent) ?? []).sort((a, b) => a.index - b.index)) {
        runTo(place.index + 1);
        list(place.uuid, place.childCount, depth + 1);
      }
      runTo(siblings);
    };
    list("", this.roots.length, 0);
  }

  /** @param {number} line @returns {Slot | undefined} */
  slotAt(line) {
    const run = this.#runs.find(({ top, length }) => top <= line && line < top + length);
    return run && { parent: run.parent, index: run.from + line - run.top, depth: run.depth, siblings: run.siblings };
  }

  /** The line of an open or followed node, or -1. @param {string} uuid */
  lineOf(uuid) {
    const place = this.#places.get(uuid);
    if (!place) return -1;
    const run = this.#runs.find(({ parent, from, length }) => parent === (place.parent?.uuid ?? "") && from <= place.index && place.index < from + length);
    return run ? run.top + place.index - run.from : -1;
  }

  /** The row in a slot, if it is loaded. @param {{parent: string, index: number}} slot @returns {Row | undefined} */
  peek({ parent, index }) {
    return parent ? this.#pages.get(`${parent}/${index - (index % PAGE)}`)?.[index % PAGE] : this.roots[index];
  }

  /** @param {{parent: string, index: number}} slot */
  async load(slot) {
    const index = slot.index - (slot.index % PAGE);
    const key = `${slot.parent}/${index}`;
    if (slot.parent && slot.index >= 0 && !this.#current.has(key)) {
      const variables = { uuid: slot.parent, index, first: PAGE };
      const loading = read(`node(uuid: $uuid) { childrenAt(index: $index, first: $first) { ${ROW} } }`, variables).then(({ node }) => {
        if (this.#current.get(key) !== loading) return;
        this.#pages.delete(key);
        this.#pages.set(key, node?.childrenAt ?? []);
        for (const old of [...this.#pages.keys()].slice(0, -KEPT_PAGES)) {
          this.#pages.delete(old);
          this.#current.delete(old);
        }
      });
      loading.catch(() => this.#current.delete(key));
      this.#current.set(key, loading);
    }
    await this.#current.get(key);
    return this.peek(slot);
  }
}
