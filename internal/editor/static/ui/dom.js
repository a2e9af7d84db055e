// Builds elements. Strings become text nodes or attribute values, and are never parsed as HTML.

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Props */

/**
 * A function in props is a listener, as in `onclick`. False, null and undefined leave an attribute or a child out.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Props} [props] @param {...Child} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function h(tag, props = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

/** Replaces an element's children. @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).flatMap((child) => (child ? [child] : [])));
}

let lastID = 0;

export const newID = () => `id-${++lastID}`;

/** 128 random bits as text. Unlike crypto.randomUUID, it works on plain HTTP too. */
export const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Returns a function that runs a task, and tells it whether it is still the last one started. */
export function latestOnly() {
  let last = 0;
  return (/** @type {(current: () => boolean) => Promise<void>} */ task) => {
    const mine = ++last;
    return task(() => mine === last);
  };
}

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
