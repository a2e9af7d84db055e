// The control for Markdown: the source, with the server's rendering beside it.

import { query } from "../client/api.js";
import { asText } from "../client/json.js";
import { fill, h, latestOnly, sleep } from "../ui/dom.js";
import { toast } from "../ui/overlays.js";
import { button, messageOf } from "../ui/widgets.js";
import { uploader } from "./asset.js";
import { inertCopy } from "./inert.js";
import { textArea } from "./scalars.js";

const TYPING_PAUSE = 150;
const MODE = "treecms.markdown";
const MODES = ["Write", "Split", "Preview"];

/** @type {[label: string, name: string, before: string, after: string, key?: string][]} */
const MARKS = [["B", "Bold", "**", "**", "b"], ["I", "Italic", "_", "_", "i"], ["H", "Heading", "## ", ""], ["<>", "Code", "`", "`"], ["Link", "Link", "[", "](https://)"]];

/** @type {import("./field.js").Control} */
export function markdownControl(binding) {
  const preview = h("div", { class: "prose", tabindex: 0, role: "group", "aria-label": `Preview of ${binding.label}`, dir: "auto" });
  const renderings = latestOnly();
  const area = textArea(binding, { class: "code", rows: 12 });
  const element = h("div", { class: "markdown" });

  /** @param {number} pause */
  const render = (pause) => renderings(async (current) => {
    await sleep(pause);
    if (!current() || element.dataset.mode === "Write") return;
    const text = area.value || asText(binding.fallback);
    const content = !text ? h("p", { class: "hint" }, "The preview appears as you type.")
      : await query("markdown(text: $text)", { text }).then(({ markdown }) => inertCopy(markdown), (error) => h("p", { class: "hint" }, messageOf(error)));
    if (current()) fill(preview, content);
  });

  /** Puts text around the selection, in a way that the browser can undo. @param {string} before @param {string} after */
  function surround(before, after) {
    if (element.dataset.mode === "Preview") setMode("Split");
    const { selectionStart: start, selectionEnd: end } = area;
    const text = before + area.value.slice(start, end) + after;
    area.focus();
    if (document.activeElement !== area || !document.execCommand("insertText", false, text)) {
      area.setRangeText(text);
      area.dispatchEvent(new Event("input"));
    }
    area.setSelectionRange(start + before.length, end + before.length);
  }

  /** @param {string} mode */
  function setMode(mode) {
    element.dataset.mode = mode;
    for (const each of modes) each.ariaPressed = String(each.textContent === mode);
    render(0);
  }
  const modes = MODES.map((mode) => button(mode, () => {
    localStorage.setItem(MODE, mode);
    setMode(mode);
  }, "quiet small"));
  const marks = MARKS.map(([label, name, before, after]) =>
    Object.assign(button(h("span", { "data-text": label }), () => surround(before, after), `quiet small mark-${name.toLowerCase()}`), { ariaLabel: name, title: name }));
  const files = uploader("File", area, ({ url, contentType }, { name }) => {
    if (area.isConnected) surround(`${contentType.startsWith("image/") ? "!" : ""}[${name.replace(/[[\]\\]/g, "\\$&")}](${url})`, "");
    else toast(`${name} was not added, since you left the text during the upload. Its address is ${url}`, "error");
  });

  area.addEventListener("input", () => render(TYPING_PAUSE));
  area.addEventListener("scroll", () => {
    preview.scrollTop = (area.scrollTop / Math.max(1, area.scrollHeight - area.clientHeight)) * (preview.scrollHeight - preview.clientHeight);
  });
  area.addEventListener("keydown", (event) => {
    const mark = (event.ctrlKey || event.metaKey) && MARKS.find(([, , , , key]) => key === event.key);
    if (!mark) return;
    event.preventDefault();
    surround(mark[2], mark[3]);
  });
  fill(element, h("div", { class: "bar wrap toolbar" }, marks, files, h("span", { class: "grow" }), h("div", { class: "bar" }, modes)), h("div", { class: "panes" }, area, preview));
  setMode(localStorage.getItem(MODE) ?? (innerWidth > 1100 ? "Split" : "Write"));
  return element;
}
