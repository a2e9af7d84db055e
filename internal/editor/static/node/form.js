// The form of a node's draft: its type's fields, then any other attributes.

import { isObject, same } from "../client/json.js";
import { route } from "../client/route.js";
import { may, typeNamed, work } from "../client/workspace.js";
import { fieldBlock } from "../fields/field.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { ask, toast } from "../ui/overlays.js";
import { button, iconButton, labelled, select } from "../ui/widgets.js";
import { TYPE } from "./draft.js";

/** @import { Field } from "../client/workspace.js" */

/** @type {Record<string, unknown>} */
const BLANKS = { Text: "", Number: 0, "Yes or no": false, "List of texts": [], JSON: {} };

/** An attribute without a field gets the control that suits its value. @param {string} name @param {unknown} value @returns {Field} */
function guessField(name, value) {
  const list = Array.isArray(value) && value.every((item) => typeof item === "string");
  const text = name === "body" ? "MARKDOWN" : "STRING";
  return { name, list, localized: true, kind: list ? "STRING" : typeof value === "string" ? text : typeof value === "boolean" ? "BOOLEAN" : "JSON" };
}

/** The title comes first and the body after the other texts. @param {string} name @param {unknown} value */
const rank = (name, value) => (name === "title" ? 0 : name === "body" ? 2 : name.startsWith("_") ? 4 : isObject(value) || Array.isArray(value) ? 3 : 1);

export class NodeForm {
  locale = work.locales.find((locale) => locale === route().locale) ?? work.locales[0];
  #fields = h("fieldset", { class: "stack", disabled: !may("EDIT") });
  element = h("form", { "aria-label": "Content", onsubmit: (event) => event.preventDefault() }, this.#fields);
  /** Each block, with what it shows. @type {Map<string, {element: HTMLElement, field: Field, value: unknown}>} */
  #blocks = new Map();
  #footer = h("div", { class: "bar form-foot" });

  /** @param {import("./draft.js").Draft} draft @param {() => void} changed */
  constructor(draft, changed) {
    this.draft = draft;
    this.changed = changed;
  }

  /** Makes the form show the draft. A control that already does is left alone, with its caret and its undo history. */
  sync() {
    const { draft } = this;
    const declared = typeNamed(draft.type)?.fields ?? [];
    const valueOf = (/** @type {string} */ name) => draft.get(this.locale, name) ?? draft.get(work.locales[0], name);
    const others = [...new Set([...draft.names(work.locales[0]), ...draft.names(this.locale)])]
      .filter((name) => !declared.some((field) => field.name === name))
      .sort((a, b) => rank(a, valueOf(a)) - rank(b, valueOf(b)));
    const old = this.#blocks;
    this.#blocks = new Map();
    for (const field of [...declared, ...others.map((name) => guessField(name, valueOf(name)))]) {
      const locale = field.localized ? this.locale : work.locales[0];
      const kept = old.get(field.name);
      const fits = kept && same(kept.field, field) && same(kept.value, draft.get(locale, field.name));
      this.#blocks.set(field.name, fits ? kept : this.#block(field, locale, !declared.includes(field)));
    }
    const wanted = [...[...this.#blocks.values()].map(({ element }) => element), this.#footer];
    for (const child of [...this.#fields.children]) if (!wanted.some((element) => element === child)) child.remove();
    wanted.forEach((element, i) => this.#fields.children[i] === element || this.#fields.insertBefore(element, this.#fields.children[i] ?? null));
    if (this.#footer.dataset.type !== String(draft.type)) this.#fillFooter();
  }

  /** @param {string} locale @param {string} name @param {unknown} value */
  #change(locale, name, value) {
    this.draft.set(locale, name, value);
    this.changed();
    this.sync();
  }

  /** @param {Field} field @param {string} locale @param {boolean} loose whether it is no field of the node's type */
  #block(field, locale, loose) {
    const { name } = field;
    const translating = locale !== work.locales[0];
    /** @param {unknown} value */
    const set = (value) => {
      // An upload can end after its control has gone, whose value must not replace a newer one.
      if (!element.isConnected && !same(block.value, this.draft.get(locale, name))) {
        toast(`The file was not added, since ${name} changed during the upload. Add it again.`, "error");
        return;
      }
      // An emptied control means no value, except that a loose attribute is only removed by its button.
      block.value = value === undefined && loose && !translating ? { STRING: "", MARKDOWN: "", BOOLEAN: false }[field.kind] ?? null : value;
      if (field.list && block.value === "") block.value = [];
      this.draft.set(locale, name, block.value);
      this.changed();
    };
    const value = this.draft.get(locale, name);
    const element = fieldBlock(field, value, set, {
      label: loose ? name : undefined,
      fallback: translating ? this.draft.get(work.locales[0], name) : undefined,
      tag: work.locales.length > 1 ? (field.localized ? locale : "all locales") : undefined,
      action: loose && iconButton("close", `Remove ${name}`, () => this.#change(locale, name, undefined)),
    });
    element.lang = field.localized ? locale.replaceAll("_", "-") : "";
    const block = { element, field, value };
    return block;
  }

  #fillFooter() {
    const { type } = this.draft;
    const names = new Set([...work.types.filter(({ embedded }) => !embedded).map(({ name }) => name), ...(type ? [type] : [])]);
    const types = select([["", "No type"], ...[...names].map((name) => /** @type {[string, string]} */ ([name, name]))], type ?? "", (name) => {
      this.#change(work.locales[0], TYPE, name || undefined);
      this.#footer.querySelector("select")?.focus();
    });
    this.#footer.dataset.type = String(type);
    const add = !typeNamed(type) && button([icon("plus"), "Add attribute"], () => this.#addAttribute());
    fill(this.#footer, add, h("span", { class: "grow" }), names.size > 0 && labelled("Type", types));
  }

  async #addAttribute() {
    const name = h("input", { required: true, placeholder: "body" });
    const kind = select(Object.keys(BLANKS).map((key) => [key, key]), "Text");
    const submit = () => {
      if (this.#blocks.has(name.value) || name.value === TYPE) throw new Error("That name is taken.");
      this.#change(this.locale, name.value, BLANKS[kind.value]);
    };
    const body = [labelled("Name", name, "A text named body is Markdown, and is shown on the page."), labelled("Kind", kind)];
    if (await ask({ title: "Add attribute", body, action: "Add", submit })) this.#blocks.get(name.value)?.element.querySelector("textarea")?.focus();
  }

  /** Shows an error beside the field that its path names, and tells whether there is one. @param {import("../client/api.js").ApiError} error */
  showError({ path, message }) {
    const name = path.find((step) => this.#blocks.has(step));
    const block = name && this.#blocks.get(name)?.element;
    if (!block) return false;
    const id = `${block.id}-error`;
    block.append(h("p", { id, class: "field-error", role: "alert" }, message.replace(/^.*?: /, (start) => (start === `${name}: ` ? "" : start))));
    const control = /** @type {HTMLElement | null} */ (block.querySelector("textarea, select, input:not([hidden])"));
    control?.setAttribute("aria-invalid", "true");
    control?.setAttribute("aria-errormessage", id);
    control?.focus();
    block.scrollIntoView({ block: "center" });
    return true;
  }

  clearErrors() {
    this.element.querySelectorAll(".field-error").forEach((error) => error.remove());
    this.element.querySelectorAll("[aria-invalid]").forEach((control) => control.removeAttribute("aria-invalid"));
  }
}
