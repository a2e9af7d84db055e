// The forest's own templates for rendered pages.

import { mutate } from "../client/api.js";
import { go, route } from "../client/route.js";
import { read, target, work } from "../client/workspace.js";
import { labelled, pageFrame, select } from "../ui/widgets.js";
import { sourceEditor } from "./source.js";

/** @type {Record<string, string>} */
const USES = { layout: "The frame around every page", default: "Any page whose type has no template" };

/** @returns {Promise<{stored: Map<string, string>, revision: string}>} */
async function loadAll() {
  const { templates, revision } = await read("templates { name source } revision { id }");
  return { stored: new Map(templates.map((/** @type {Record<string, string>} */ { name, source }) => [name, source])), revision: revision.id };
}

/** @param {HTMLElement} main @param {AbortSignal} signal */
export async function show(main, signal) {
  const { stored } = await loadAll();
  const names = [...new Set(["default", "layout", ...work.types.filter(({ embedded }) => !embedded).map(({ name }) => name), ...stored.keys()])];
  const name = names.find((known) => known === route().template) ?? names[0];
  const { actions, element } = await sourceEditor({
    name: `Template ${name}`, placeholder: "While this is empty, the built-in theme is used.", signal,
    load: () => loadAll().then((now) => ({ text: now.stored.get(name) ?? "", revision: now.revision })),
    store: (source, base) => mutate("setTemplate", { ...target(), base, name, source: source || null }).then(Boolean),
  });
  const choice = select(names.map((each) => [each, `${each}: ${USES[each] ?? "Pages of this type"}`]), name, (template) => go({ template }));
  pageFrame(main, "Templates", "Go html/template sources for rendered pages. They are versioned and published with the content.", actions)
    .append(labelled("Template", choice), element);
}
