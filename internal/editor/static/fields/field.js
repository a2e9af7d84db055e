// One field of a form: its label, its hints and the control for its kind. Lists and embedded objects nest fields.

import { isObject, own } from "../client/json.js";
import { typeNamed } from "../client/workspace.js";
import { fill, h, newID } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { menu } from "../ui/overlays.js";
import { button, iconButton, words } from "../ui/widgets.js";
import { assetControl } from "./asset.js";
import { markdownControl } from "./markdown.js";
import { referenceControl } from "./reference.js";
import { SCALARS } from "./scalars.js";

/** @import { Field } from "../client/workspace.js" */
/** What a control is given. It calls set with undefined when it is emptied. @typedef {{field: Field, value: any, set(value: unknown): void, label: string, fallback?: unknown}} Binding */
/** @typedef {(binding: Binding) => HTMLElement} Control */

/** @type {Record<string, Control>} */
const CONTROLS = { ...SCALARS, MARKDOWN: markdownControl, ASSET: assetControl, REFERENCE: referenceControl, EMBEDDED: embeddedControl };

/** @param {Field} field */
function rules({ min, max, pattern, list, kind, deprecated, description }) {
  const unit = list ? " items" : ["STRING", "MARKDOWN"].includes(kind) ? " characters" : "";
  const bounds = min && max ? `From ${min} to ${max}` : min ? `At least ${min}` : max && `At most ${max}`;
  return [description, deprecated && `Deprecated: ${deprecated}`, bounds && `${bounds}${unit}.`, pattern && `Must match ${pattern}`].filter(Boolean).join(" ");
}

/**
 * @param {Field} field @param {unknown} value @param {(value: unknown) => void} set
 * @param {{label?: string, fallback?: unknown, tag?: string, action?: HTMLElement | false}} [options]
 */
export function fieldBlock(field, value, set, { label = words(field.name), fallback, tag, action } = {}) {
  const control = (field.list ? listControl : CONTROLS[field.kind])({ field, value, set, label, fallback });
  const hint = rules(field);
  const onclick = () => /** @type {HTMLElement | null} */ (control.matches("div") ? control.querySelector("textarea, input") : control)?.focus();
  const name = h("span", { class: "name", onclick }, label, field.required && h("span", { class: "required", title: "Needed to publish" }, " *"));
  const block = h("div", { id: newID(), class: `field ${field.list ? "list" : field.kind.toLowerCase()}-field`, "data-field": field.name },
    h("div", { class: "bar field-head" }, name, tag && h("span", { class: "tag" }, tag), h("span", { class: "grow" }), action), control);
  if (hint) control.setAttribute("aria-describedby", block.appendChild(h("p", { id: newID(), class: "hint" }, hint)).id);
  return block;
}

/** A button that asks which of a field's embedded types to add, if there is a choice. @param {Field} field @param {string} label @param {(value: unknown) => void} add */
function addButton({ kind, targets = [] }, label, add) {
  const element = button([icon("plus"), "Add"], (anchor) => {
    if (kind !== "EMBEDDED") add(undefined);
    else if (targets.length === 1) add({ _type: targets[0] });
    else menu(anchor, targets.map((_type) => ({ label: words(_type), run: () => add({ _type }) })));
  }, "small");
  element.ariaLabel = `Add to ${label}`;
  return element;
}

/** @type {Control} */
function listControl({ field, value, set, label }) {
  /** @type {{value: unknown}[]} */
  const items = (Array.isArray(value) ? value : value === undefined ? [] : [value]).map((item) => ({ value: item }));
  const element = h("div", { class: "items", role: "group", "aria-label": label });
  function report() {
    const values = items.map((item) => item.value).filter((item) => item !== undefined);
    set(values.length > 0 ? values : undefined);
  }
  /** Replaces items, and then focuses one. @param {number} at @param {number} count @param {{value: unknown}[]} others @param {number} focus */
  function splice(at, count, others, focus, selector = "textarea, select, input:not([hidden]), button") {
    items.splice(at, count, ...others);
    report();
    draw();
    /** @type {HTMLElement | null} */ (element.children[focus].querySelector(selector) ?? element.children[focus].querySelector("button"))?.focus();
  }
  function draw() {
    const rows = items.map((item, i) => {
      const name = `${label} ${i + 1}`;
      const setItem = (/** @type {unknown} */ next) => {
        item.value = next;
        report();
      };
      const up = iconButton("up", `Move ${name} up`, () => splice(i - 1, 2, [item, items[i - 1]], i - 1, ":scope > .tools > :first-child:enabled"));
      const down = iconButton("down", `Move ${name} down`, () => splice(i, 2, [items[i + 1], item], i + 1, ":scope > .tools > :nth-child(2):enabled"));
      up.disabled = i === 0;
      down.disabled = i === items.length - 1;
      return h("div", { class: "item" }, CONTROLS[field.kind]({ field, value: item.value, set: setItem, label: name }),
        h("div", { class: "tools" }, up, down, iconButton("close", `Remove ${name}`, () => splice(i, 1, [], i))));
    });
    fill(element, rows, h("div", {}, addButton(field, label, (item) => splice(items.length, 0, [{ value: item }], items.length))));
  }
  draw();
  return element;
}

/** @type {Control} */
function embeddedControl({ field, value, set, label }) {
  const element = h("div", { role: "group", "aria-label": label });
  /** @param {unknown} next */
  function replace(next) {
    set((value = next));
    draw();
  }
  function draw() {
    if (!isObject(value)) return fill(element, addButton(field, label, replace));
    const type = typeNamed(value._type ?? field.targets?.[0]);
    const head = h("div", { class: "bar" }, h("span", { class: "badge" }, words(type?.name ?? "Unknown type")), h("span", { class: "grow" }),
      !field.list && iconButton("close", `Remove ${label}`, () => replace(undefined)));
    const inner = type?.fields.map((part) => fieldBlock(part, own(value, part.name), (next) => set((value = { ...value, [part.name]: next }))));
    fill(element, h("div", { class: "embedded stack tight" }, head, inner));
  }
  draw();
  return element;
}
