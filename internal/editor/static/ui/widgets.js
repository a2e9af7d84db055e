// The small parts that pages are made of.

import { fill, h, newID } from "./dom.js";
import { icon } from "./icons.js";

/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

/** A button that ignores presses while its action runs. @param {Child} label @param {(button: HTMLElement) => unknown} action */
export function button(label, action, style = "") {
  const element = h("button", { type: "button", class: style }, label);
  element.addEventListener("click", async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await action(element);
    } finally {
      element.ariaBusy = null;
    }
  });
  return element;
}

/** @param {IconName} name @param {string} label @param {(button: HTMLElement) => unknown} action */
export function iconButton(name, label, action) {
  const element = button(icon(name), action, "quiet square");
  element.ariaLabel = element.title = label;
  return element;
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function labelled(label, control, hint) {
  control.id ||= newID();
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control, hint && h("p", { class: "hint" }, hint));
}

/** @param {[value: string, label: string][]} options @param {string} value @param {(value: string) => unknown} [change] */
export function select(options, value, change) {
  /** @type {HTMLSelectElement} */
  const element = h("select", { onchange: () => change?.(element.value) }, options.map(([key, label]) => h("option", { value: key }, label)));
  element.value = value;
  return element;
}

/** @param {string} label @param {(checked: boolean) => unknown} change */
export function checkbox(label, change) {
  return h("label", { class: "choice" }, h("input", { type: "checkbox", onchange: (event) => change(event.target.checked) }), label);
}

/** @param {"info" | "warning" | "error"} tone @param {Child} text @param {...Child} actions */
export function notice(tone, text, ...actions) {
  return h("div", { class: `notice ${tone}`, role: tone === "error" ? "alert" : "status" }, h("div", {}, text), ...actions);
}

/** @param {IconName} name @param {string} title @param {string} text @param {...Child} actions */
export function emptyState(name, title, text, ...actions) {
  return h("div", { class: "empty" }, icon(name), h("h2", {}, title), h("p", {}, text), ...actions);
}

/** Fills main with a heading, and returns the element for what is below. @param {HTMLElement} main @param {string} title @param {string} lead @param {...Child} actions */
export function pageFrame(main, title, lead, ...actions) {
  const body = h("div", { class: "page-body stack" });
  const heading = h("div", { class: "grow" }, h("h1", {}, title), h("p", { class: "hint" }, lead));
  fill(main, h("div", { class: "page-head" }, h("div", { class: "bar" }, heading, ...actions)), body);
  document.title = `${title} · TreeCMS`;
  return body;
}

/** One line of a list. @param {Child} title @param {Child} detail @param {...Child} actions */
export function entry(title, detail, ...actions) {
  return h("div", { class: "bar entry" }, h("div", { class: "grow" }, h("strong", {}, title), h("p", { class: "hint" }, detail)), ...actions);
}

/** A card that loads its body when it is first opened. @param {Child} title @param {Child} detail @param {() => Promise<Child>} load */
export function disclosure(title, detail, load) {
  const body = h("div", { class: "card-body stack" });
  const ontoggle = async () => body.hasChildNodes() || fill(body, await load());
  return h("details", { class: "card", ontoggle }, h("summary", {}, icon("right"), entry(title, detail)), body);
}

/**
 * A list that loads its first page now, and the others on request.
 * @param {(after: string | null) => Promise<{nodes: any[], pageInfo: {hasNextPage: boolean, endCursor: string}}>} load
 * @param {(item: any) => Node} render @param {Child} whenEmpty
 */
export async function pagedList(load, render, whenEmpty) {
  const list = h("div", { class: "stack tight" });
  /** @param {string | null} after */
  async function append(after) {
    const { nodes, pageInfo } = await load(after);
    list.append(...nodes.map((item) => render(item)));
    if (pageInfo.hasNextPage) list.append(button("Show more", (more) => append(pageInfo.endCursor).then(() => more.remove())));
  }
  await append(null);
  if (!list.hasChildNodes()) fill(list, whenEmpty);
  return list;
}

/** @param {string} time */
export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** Turns a name such as NAME_TAKEN or heroImage into words. @param {string} name */
export function words(name) {
  const text = name.replace(/([a-z])([A-Z])/g, "$1 $2").replaceAll("_", " ").trim().toLowerCase();
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A label that is coloured by an enum value. @param {string} value */
export const badge = (value) => h("span", { class: `badge ${value.toLowerCase()}` }, words(value));

/** @param {unknown} error */
export function messageOf(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
}
