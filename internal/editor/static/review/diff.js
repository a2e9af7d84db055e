// Shows how two values differ.

import { asText } from "../client/json.js";
import { h } from "../ui/dom.js";
import { counted, words } from "../ui/widgets.js";
import { compareLines, sharedEnds } from "./lines.js";

const CONTEXT = 2;
const MAX_LINES = 1000;

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** @param {unknown} value */
const linesOf = (value) => (value == null ? [] : asText(value).split("\n"));

/** A line, with the words marked that the line it replaces lacks. @param {string} line @param {string} [other] */
function marked(line, other) {
  if (other === undefined || line.length > 10_000) return [line];
  const [own, others] = [line, other].map((text) => Array.from(segmenter.segment(text), ({ segment }) => segment));
  const { start, end } = sharedEnds(own, others);
  if (start + end === 0) return [line];
  return [own.slice(0, start).join(""), h("mark", {}, own.slice(start, own.length - end).join("")), own.slice(own.length - end).join("")];
}

/** @param {number} count @param {string} noun */
const gap = (count, noun) => h("div", { class: "gap" }, counted(count, noun));

/** @param {"del" | "ins"} tag @param {string[]} lines @param {string[]} others */
function changed(tag, lines, others) {
  const shown = lines.slice(0, MAX_LINES).map((line, i) => h(tag, { dir: "auto" }, marked(line, others[i])));
  return lines.length > MAX_LINES ? [...shown, gap(lines.length - MAX_LINES, "more line")] : shown;
}

/** @param {unknown} before @param {unknown} after */
export function valueDiff(before, after) {
  const blocks = compareLines(linesOf(before), linesOf(after));
  const plain = (/** @type {string[]} */ lines) => lines.map((line) => h("div", { dir: "auto" }, line));
  return h("div", { class: "diff" }, blocks.map((block, i) => {
    if (!block.same) return [...changed("del", block.before, block.after), ...changed("ins", block.after, block.before)];
    const head = i > 0 ? CONTEXT : 0;
    const tail = block.after.length - (i < blocks.length - 1 ? CONTEXT : 0);
    return tail - head < 2 ? plain(block.after) : [...plain(block.after.slice(0, head)), gap(tail - head, "unchanged line"), ...plain(block.after.slice(tail))];
  }));
}

/** @param {string} name @param {string | null} [locale] */
export const fieldName = (name, locale) => words(name) + (locale ? ` (${locale})` : "");

/** @param {{name: string, locale?: string | null, before: unknown, after: unknown}} field */
export function fieldDiff({ name, locale, before, after }) {
  return h("div", { class: "field" }, h("span", { class: "name" }, fieldName(name, locale)), valueDiff(before, after));
}
