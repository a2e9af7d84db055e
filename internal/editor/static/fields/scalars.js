// The controls for plain values. None changes a value until the user does.

import { asText, isObject, parse, UNPARSED } from "../client/json.js";
import { h } from "../ui/dom.js";
import { select } from "../ui/widgets.js";

/** @import { Binding, Control } from "./field.js" */

/** A text area that keeps a text's CRLF line ends, which browsers turn into LF. @param {Binding} binding @param {import("../ui/dom.js").Props} props */
export function textArea({ value, set, label, fallback }, props) {
  const text = asText(value);
  const lineEnd = text.includes("\r\n") && !/(?<!\r)\n/.test(text) ? "\r\n" : "\n";
  const oninput = () => set(area.value.replaceAll("\n", lineEnd) || undefined);
  /** @type {HTMLTextAreaElement} */
  const area = h("textarea", { "aria-label": label, dir: "auto", rows: text.split("\n", 12).length, placeholder: asText(fallback), oninput, ...props });
  area.value = text;
  return area;
}

/** @param {Binding} binding @param {string} shown @param {import("../ui/dom.js").Props} props @param {(text: string) => unknown} read */
function input({ set, label, fallback }, shown, props, read) {
  const oninput = () => set(element.value.trim() ? read(element.value.trim()) : undefined);
  /** @type {HTMLInputElement} */
  const element = h("input", { class: "short", "aria-label": label, value: shown, placeholder: asText(fallback), oninput, ...props });
  return element;
}

/** Text that is no number is sent as it is, for the server to refuse. @param {string} text */
const asNumber = (text) => (/^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i.test(text) ? parse(text) : text);

/** An instant as a datetime-local control has it, in the browser's zone. @param {Date} time */
const wallClock = (time) => (Number.isNaN(time.getTime()) ? "" : new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19));

/** @param {string} text from a datetime-local control */
function withOffset(text) {
  const minutes = -new Date(text).getTimezoneOffset();
  const offset = [Math.trunc(Math.abs(minutes) / 60), Math.abs(minutes) % 60].map((part) => String(part).padStart(2, "0")).join(":");
  return `${text.length === 16 ? `${text}:00` : text}${minutes < 0 ? "-" : "+"}${offset}`;
}

/** @type {Control} */
function jsonControl(binding) {
  const { value, set } = binding;
  const shown = isObject(value) && UNPARSED in value ? value[UNPARSED] : JSON.stringify(value, null, 2);
  /** @param {any} text */
  function read(text) {
    try {
      return text && parse(text);
    } catch {
      return { [UNPARSED]: text };
    }
  }
  return textArea({ ...binding, value: shown, set: (text) => set(read(text)) }, { class: "code", spellcheck: "false" });
}

/** @param {Binding} binding @param {[string, string][]} options @param {(key: string) => unknown} read */
function choice({ value, set, label }, options, read) {
  const element = select([["", "Not set"], ...options], asText(value), (key) => set(key ? read(key) : undefined));
  return Object.assign(element, { ariaLabel: label, className: "short" });
}

/** @type {Record<string, Control>} */
export const SCALARS = {
  // Enter does not break a line that has no breaks, but Shift Enter does.
  STRING: (binding) => textArea(binding, {
    onkeydown: (event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && !event.target.value.includes("\n") && event.preventDefault(),
  }),
  INT: (binding) => input(binding, asText(binding.value), { inputmode: "numeric" }, asNumber),
  FLOAT: (binding) => input(binding, asText(binding.value), { inputmode: "decimal" }, asNumber),
  LONG: (binding) => input(binding, asText(binding.value), { inputmode: "numeric" }, String),
  DATE: (binding) => input(binding, asText(binding.value), { type: "date", max: "9999-12-31" }, String),
  DATETIME: (binding) => h("div", { class: "bar" },
    input(binding, wallClock(new Date(binding.value)), { type: "datetime-local", step: 1, max: "9999-12-31T23:59" }, withOffset),
    h("span", { class: "hint" }, Intl.DateTimeFormat().resolvedOptions().timeZone)),
  BOOLEAN: (binding) => choice(binding, [["true", "Yes"], ["false", "No"]], (key) => key === "true"),
  ENUM: (binding) => choice(binding, (binding.field.values ?? []).map((name) => [name, name]), String),
  JSON: jsonControl,
};
