// Keeps unsaved work in the browser's storage, so that it outlives a reload, a closed tab and a sign-out.
// Each page load writes under keys of its own: two tabs on one subject never overwrite each other.

import { h, randomKey } from "../ui/dom.js";
import { toast } from "../ui/overlays.js";
import { button, notice, when } from "../ui/widgets.js";
import { parse } from "./json.js";
import { work } from "./workspace.js";

const thisLoad = randomKey();

/** All that this page load has stashed, by key. @type {Map<string, string>} */
const held = new Map();
/** The keys that the storage had no room for. @type {Set<string>} */
const unstored = new Set();

/** @param {string} key @param {string} text */
function store(key, text) {
  held.set(key, text);
  try {
    localStorage.setItem(key, text);
    unstored.delete(key);
  } catch {
    if (!unstored.has(key)) toast("The browser has no room to keep this text. Save before you close the tab.", "error");
    unstored.add(key);
  }
}

/** @param {string} key */
function forget(key) {
  held.delete(key);
  unstored.delete(key);
  localStorage.removeItem(key);
}

addEventListener("beforeunload", (event) => unstored.size > 0 && event.preventDefault());
// Another tab may have taken over a copy, and saved or dropped it.
addEventListener("pagehide", () => held.forEach((text, key) => store(key, text)));

/** @param {string} subject */
const prefixOf = (subject, view = work.editor?.id ?? "draft") => `treecms.unsaved/${work.forest}/${view}/${subject}/`;

/** Whether a key holds work on a subject in an editor that has been closed. The draft offers that. @param {string} key @param {string} subject */
function isOrphan(key, subject) {
  const view = key.split("/")[2];
  return !work.editor && view !== "draft" && key.startsWith(prefixOf(subject, view)) && !work.editors.some(({ id }) => id === view);
}

/** Whether this tab has unsaved work on a subject. @param {string} subject */
export const isStashed = (subject) => sessionStorage.getItem(prefixOf(subject)) !== null;

/** Tells the tree that isStashed may have changed. */
const announce = () => dispatchEvent(new Event("stashed"));

/** @template T */
export class Stash {
  #subject;
  #prefix;
  #key;

  /** @param {string} subject what is being edited in the current view */
  constructor(subject) {
    this.#subject = subject;
    this.#prefix = prefixOf(subject);
    this.#key = this.#prefix + thisLoad;
  }

  /** What this tab left here, before a reload too. @returns {T | undefined} */
  get() {
    const key = sessionStorage.getItem(this.#prefix);
    if (key && key !== this.#key) this.#adopt(key);
    const text = held.get(this.#key);
    return text && parse(text).value;
  }

  /** @param {T} value */
  set(value) {
    sessionStorage.setItem(this.#prefix, this.#key);
    store(this.#key, JSON.stringify({ time: new Date(), value }));
    announce();
  }

  clear() {
    forget(this.#key);
    sessionStorage.removeItem(this.#prefix);
    announce();
  }

  /** @param {string} key */
  #adopt(key) {
    const text = localStorage.getItem(key);
    forget(key);
    if (text) this.set(parse(text).value);
    else this.clear();
  }

  /** Notices that offer what other tabs and closed editors left, unless this tab has work of its own. @param {(orphaned: boolean) => unknown} recovered */
  offers(recovered) {
    const keys = held.has(this.#key) ? [] : Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix) || isOrphan(key, this.#subject));
    return keys.map((key) => {
      const orphaned = !key.startsWith(this.#prefix);
      const recover = () => {
        if (held.has(this.#key)) return toast("Save or discard what you have typed here first.", "error");
        this.#adopt(key);
        return recovered(orphaned);
      };
      const drop = () => {
        forget(key);
        offer.remove();
      };
      const text = `${orphaned ? "An editor that is now closed" : "Another tab"} left unsaved changes here on ${when(parse(localStorage.getItem(key) ?? "{}").time)}.`;
      const offer = notice("warning", text, button("Recover", recover), button("Drop", drop, "quiet"));
      return offer;
    });
  }
}

/**
 * A text control whose text is kept until forget is called.
 * @param {"input" | "textarea"} tag @param {string} subject @param {import("../ui/dom.js").Props} props
 */
export function keptText(tag, subject, props, initial = "") {
  /** @type {Stash<string>} */
  const stash = new Stash(subject);
  /** @type {HTMLInputElement | HTMLTextAreaElement} */
  const control = h(tag, { ...props, oninput: () => stash.set(control.value) });
  control.value = stash.get() ?? initial;
  return { control, forget: () => stash.clear() };
}
