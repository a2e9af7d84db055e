// The view being worked on, which is a forest's draft or one of its editors, and who is working on it.

import { ApiError, CONFLICTS, mutateOnce, query } from "./api.js";
import { route } from "./route.js";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} kind
 * @property {string | null} [description]
 * @property {string | null} [deprecated]
 * @property {string[]} [targets]
 * @property {string[]} [values]
 * @property {boolean} [list]
 * @property {boolean} [required]
 * @property {boolean} [localized]
 * @property {string | null} [min]
 * @property {string | null} [max]
 * @property {string | null} [pattern]
 */
/** @typedef {{name: string, description: string | null, embedded: boolean, children: string[] | null, fields: Field[]}} ContentType */
/** @typedef {{id: string, name: string | null, author: string, created: string, base: {id: string}}} Editor */

const ROLES = ["READ", "PREVIEW", "EDIT", "PUBLISH", "ADMIN"];
const TYPES = "types { name description embedded children fields { name description deprecated kind targets values list required localized min max pattern } }";

export const work = {
  viewer: { id: "", name: "", role: "READ", forest: /** @type {string | null} */ (null) },
  forests: /** @type {string[]} */ ([]),
  forest: "",
  editor: /** @type {Editor | undefined} */ (undefined),
  editors: /** @type {Editor[]} */ ([]),
  revision: "",
  draftRevision: "",
  public: false,
  locales: ["en"],
  types: /** @type {ContentType[]} */ ([]),
};

/** @param {string} role */
export const may = (role) => ROLES.indexOf(work.viewer.role) >= ROLES.indexOf(role);

/** @param {string | null} name */
export const typeNamed = (name) => work.types.find((type) => type.name === name);

export const DRAFT = { branch: "DRAFT" };
export const PUBLISHED = { branch: "PUBLISHED" };

export const currentView = () => (work.editor ? { editor: work.editor.id } : DRAFT);

/** The arguments that aim a mutation at the view. */
export const target = () => ({ forest: work.forest, editor: work.editor?.id });

/** Reads fields of the forest. @param {string} fields @param {Record<string, unknown>} [variables] @param {object} [view] */
export async function read(fields, variables = {}, view = currentView()) {
  const locale = work.locales.find((known) => known === route().locale);
  const { forest } = await query(`forest(name: $forest, at: $view, locale: $locale) { ${fields} }`, { ...variables, forest: work.forest, view, locale });
  if (!forest) throw new ApiError({ code: "NOT_FOUND", message: "This forest or editor is no longer there." });
  return forest;
}

export async function loadViewer() {
  const { viewer, forests } = await query("viewer { id name role forest } forests { name }");
  work.viewer = viewer;
  work.forests = viewer.forest ? [viewer.forest] : forests.map((/** @type {{name: string}} */ forest) => forest.name);
}

/** Reads what every page needs of a view. If the editor is gone, that is the draft. @param {string} forest @param {string} [editorID] */
async function describe(forest, editorID) {
  const fields = `revision { id } public locales ${TYPES}`;
  const data = await query(
    `draft: forest(name: $forest, at: {branch: DRAFT}) { ${fields} editors { id name author created base { id } } }
    ${editorID ? `editor(id: $editor) { forest { ${fields} } }` : ""}`,
    { forest, editor: editorID },
  );
  const { editors, revision } = data.draft;
  const editor = data.editor ? editors.find((/** @type {Editor} */ open) => open.id === editorID) : undefined;
  const view = editor ? data.editor.forest : data.draft;
  return { forest, editor, editors, revision: view.revision.id, draftRevision: revision.id, public: view.public, locales: view.locales, types: view.types };
}

/** @type {Set<() => unknown>} */
const listeners = new Set();
let queue = Promise.resolve();

/** Runs tasks one after the other, so that an older answer never replaces a newer one. @param {() => Promise<void>} task */
function inTurn(task) {
  const done = queue.then(task);
  queue = done.catch(() => {});
  return done;
}

/** @param {string} forest @param {string} [editorID] */
export const enter = (forest, editorID) => inTurn(async () => void Object.assign(work, await describe(forest, editorID)));

/** Calls a listener whenever content may have changed, until the signal ends that. @param {AbortSignal} signal @param {() => unknown} listener */
export function onChange(signal, listener) {
  if (signal.aborted) return;
  listeners.add(listener);
  signal.addEventListener("abort", () => listeners.delete(listener));
}

/** Reads the view again, and waits until everything on screen has done so. A failure leaves the screen as it is. */
export async function refresh() {
  await inTurn(async () => {
    const now = await describe(work.forest, work.editor?.id);
    // An editor that somebody discarded stays the target, so that a save fails and does not land in the draft.
    if (now.editor?.id === work.editor?.id) Object.assign(work, now);
  }).catch(() => {});
  await Promise.allSettled([...listeners].map((listener) => listener()));
}

/** Commits edits that were decided on at a revision, and returns their nodes. @param {string} message @param {object[]} edits @param {string} base */
export async function commit(message, edits, base) {
  const { nodes, conflicts } = await mutateOnce("edit", { ...target(), edits, base, message }, `nodes { uuid } ${CONFLICTS}`);
  await refresh();
  if (conflicts.length > 0) throw new ApiError({ code: "CONFLICT", message: `Somebody changed ${conflicts[0].path} meanwhile, so nothing was done. Look at it, and start again.` });
  return /** @type {{uuid: string}[]} */ (nodes);
}

/** What to ask of a node for titleOf. */
export const TITLED = `uuid name path type title: attribute(name: "title") label: attribute(name: "name")`;

/** @typedef {{uuid: string, name: string, path: string, type: string | null, title?: unknown, label?: unknown}} Titled */

/** @param {Titled} node */
export const titleOf = (node) => String([node.title, node.label].find((text) => typeof text === "string" && text.trim()) ?? node.name);
