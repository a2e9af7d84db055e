// What floats over the page: dialogs, menus and toasts.

import { fill, h, newID } from "./dom.js";
import { button, iconButton, messageOf, notice } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/** Opens a modal dialog, which leaves the document when it closes. @param {string} title @param {Child} content */
export function modal(title, content, style = "") {
  const id = newID();
  const head = h("div", { class: "bar dialog-head" }, h("h2", { id, class: "grow" }, title), iconButton("close", "Close", () => dialog.close()));
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { class: style, "aria-labelledby": id, onclose: () => dialog.remove() }, head, content);
  document.body.appendChild(dialog).showModal();
  /** @type {HTMLElement | null} */ (dialog.querySelector("input, select, [type=submit]"))?.focus();
  return dialog;
}

/**
 * Asks with a form. If submit fails, the dialog shows why and stays open, with all that was typed.
 * @param {{title: string, body: Child, action: string, submit: () => unknown, style?: string, danger?: boolean}} options
 * @returns {Promise<boolean>} whether it was submitted
 */
export function ask({ title, body, action, submit, style, danger }) {
  const problem = h("div", { class: "dialog-problem" });
  const confirm = h("button", { type: "submit", class: danger ? "danger" : "primary" }, action);
  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (confirm.ariaBusy) return;
    confirm.ariaBusy = "true";
    try {
      await submit();
      dialog.close("done");
    } catch (error) {
      if (dialog.open) fill(problem, notice("error", messageOf(error)));
      else toast(messageOf(error), "error");
    }
    confirm.ariaBusy = null;
  }
  const foot = h("div", { class: "bar dialog-foot" }, button("Cancel", () => dialog.close()), confirm);
  const dialog = modal(title, h("form", { onsubmit }, h("div", { class: "dialog-body stack" }, body), problem, foot), style);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "done")));
}

/** @typedef {{label: string, run: () => unknown, keys?: string, checked?: boolean} | "-" | false} MenuItem */

/** Opens a menu below an element. @param {Element} anchor @param {MenuItem[]} items */
export function menu(anchor, items) {
  const opener = /** @type {HTMLElement | null} */ (document.activeElement);
  const close = () => {
    list.hidePopover();
    opener?.focus();
  };
  const rows = items.map((item) => {
    if (!item) return null;
    if (item === "-") return h("hr");
    const onclick = () => {
      close();
      return item.run();
    };
    const role = item.checked === undefined ? { role: "menuitem" } : { role: "menuitemradio", "aria-checked": String(item.checked) };
    return h("button", { ...role, onclick }, h("span", { class: "grow" }, item.label), item.keys && h("kbd", { "aria-hidden": "true" }, item.keys));
  });
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const buttons = [...list.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) buttons.at((buttons.findIndex((item) => item === event.target) + step) % buttons.length)?.focus();
    else if (event.key === "Tab" || event.key === "Escape") close();
    else return;
    event.preventDefault();
  }
  /** @type {HTMLElement} */
  const list = h("div", { class: "menu", role: "menu", popover: true, onkeydown, ontoggle: (event) => event.newState === "closed" && list.remove() }, rows);
  document.body.appendChild(list).showPopover();
  const { left, bottom } = anchor.getBoundingClientRect();
  list.style.left = `${Math.max(8, Math.min(left, innerWidth - list.offsetWidth - 8))}px`;
  list.style.top = `${Math.max(8, Math.min(bottom + 4, innerHeight - list.offsetHeight - 8))}px`;
  list.querySelector("button")?.focus();
}

const toasts = document.body.appendChild(h("div", { class: "toasts", role: "status" }));

/** Shows a message for a moment, or an error until it is dismissed. @param {string} text @param {"" | "error"} [tone] */
export function toast(text, tone = "") {
  /** @type {HTMLElement} */
  const element = h("div", { class: `toast ${tone}` }, h("span", {}, text), tone && iconButton("close", "Dismiss", () => element.remove()));
  fill(toasts, element);
  if (!tone) setTimeout(() => element.remove(), 3000);
}
