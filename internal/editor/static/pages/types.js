// The content types as SDL, with the forms that they give beside them, and the locales.

import { failedWith, mutate } from "../client/api.js";
import { may, read, refresh, target, work } from "../client/workspace.js";
import { h } from "../ui/dom.js";
import { ask } from "../ui/overlays.js";
import { button, counted, entry, labelled, pageFrame, words } from "../ui/widgets.js";
import { keepCurrent } from "./live.js";
import { sourceEditor } from "./source.js";

const EXAMPLE = `# For example:
type Page {
  title: String! @localized
  date: Date
  cover: Asset
  author: Author
  body: Markdown @localized
}

type Author { name: String! }`;

/** Changes a setting that content has to follow. If values would be lost, it shows them and asks. @param {string} mutation @param {object} args */
async function migrate(mutation, args) {
  const run = (/** @type {boolean} */ allowDataLoss) => mutate(mutation, { ...target(), ...args, allowDataLoss }, "impact { lost losses { tree path field locale reason } }");
  try {
    return Boolean(await run(false));
  } catch (error) {
    if (!failedWith(error, "DATA_LOSS") || !error.payload?.impact) throw error;
    const { lost, losses } = error.payload.impact;
    const body = [
      h("p", {}, "These have no place after the change. Earlier revisions keep them. To rename a field and keep its values, use @renamed(from: \"old\")."),
      ...losses.map((/** @type {Record<string, string>} */ { tree, path, field, locale, reason }) => entry(`${field}${locale ? ` (${locale})` : ""} in ${tree}:${path}`, reason)),
    ];
    return ask({ title: `Drop ${counted(lost, "value")}?`, body, action: "Drop and save", danger: true, style: "wide", submit: () => run(true) });
  }
}

function editLocales() {
  const input = h("input", { required: true, value: work.locales.join(", ") });
  const base = work.revision;
  const submit = () => migrate("setLocales", { base, locales: input.value.match(/[^\s,]+/g) ?? [] }).then(refresh);
  return ask({ title: "Locales", body: labelled("Language tags", input, "Such as en, de-CH. The first is the default."), action: "Save", submit });
}

/** @param {import("../client/workspace.js").ContentType} type */
function card({ name, description, embedded, children, fields }) {
  const facts = [description, children && `Children: ${children.join(", ") || "none"}`].filter(Boolean).join(" · ");
  const rows = fields.map((field) => {
    const notes = [field.targets?.join(" or ") || words(field.kind), field.list && "list", field.required && "required", field.localized && "localized"];
    return [h("dt", {}, h("code", {}, field.name)), h("dd", { class: "hint" }, notes.filter(Boolean).join(" · "))];
  });
  return h("div", { class: "card" }, entry(name, facts, embedded && h("span", { class: "badge" }, "Embedded")), h("dl", { class: "card-body keys" }, rows));
}

/** @param {HTMLElement} main @param {AbortSignal} signal */
export async function show(main, signal) {
  const { actions, element } = await sourceEditor({
    name: "Content types", placeholder: EXAMPLE, signal,
    load: () => read("contentTypes revision { id }").then(({ contentTypes, revision }) => ({ text: contentTypes, revision: revision.id })),
    store: (sdl, base) => migrate("setContentTypes", { sdl, base }),
  });
  const summary = h("div", { class: "stack tight" });
  pageFrame(main, "Content types", "Written as GraphQL SDL. They give each node its form, its checks and its typed API.", actions)
    .append(h("div", { class: "columns lopsided" }, element, summary));
  await keepCurrent(summary, signal, () => [work.types, work.locales], async () =>
    [h("div", { class: "card" }, entry("Locales", work.locales.join(", "), may("ADMIN") && button("Change…", editLocales))), ...work.types.map(card)]);
}
