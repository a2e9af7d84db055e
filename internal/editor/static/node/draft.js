// The unsaved changes to one node, and the saving of them. Every change is stashed as it is made.

import { ApiError, CONFLICTS, isUncertain, mutate } from "../client/api.js";
import { hasUnparsed, own, same } from "../client/json.js";
import { Stash } from "../client/stash.js";
import { currentView, read, target, TITLED, work } from "../client/workspace.js";
import { randomKey } from "../ui/dom.js";

/** A node's type is changed like an attribute of this name in the default locale, as in the API's diffs and conflicts. */
export const TYPE = "_type";

/** @typedef {Record<string, Record<string, any>>} Values by locale, then by name */
/** Without a value, it removes the attribute. @typedef {{locale: string, name: string, value?: any}} Change */
/** @typedef {import("../client/workspace.js").Titled & {status: string, childCount: number, tree: {name: string}, ancestors: Ancestor[]}} Place */
/** @typedef {import("../client/workspace.js").Titled & {status: string, held: unknown}} Ancestor */
/** @typedef {{revision: string, node: Place, values: Values}} Reading */
/** @typedef {{base: string, original: Values, changes: Change[], sent?: {key: string, base: string, message: string, changes: Change[]}}} State */

/** The fields that valuesOf needs of a node or a version. */
export const valueFields = () => `type ${work.locales.map((locale, i) => `in${i}: storedAttributes(locale: ${JSON.stringify(locale)})`).join(" ")}`;

/** @param {any} node @returns {Values} */
export function valuesOf(node, locales = work.locales) {
  return Object.fromEntries(locales.map((locale, i) => [locale, { ...node[`in${i}`], ...(i === 0 && node.type && { [TYPE]: node.type }) }]));
}

/** @param {string} uuid @param {object} [view] @returns {Promise<Reading | undefined>} */
export async function readNode(uuid, view = currentView()) {
  const { locales } = work;
  const fields = `revision { id } node(uuid: $uuid) { ${TITLED} status childCount tree { name } ancestors { ${TITLED} status held: attribute(name: "_held") } ${valueFields()} }`;
  const { revision, node } = await read(fields, { uuid }, view);
  return node ? { revision: revision.id, node, values: valuesOf(node, locales) } : undefined;
}

/** @param {Values} values @param {Change} change */
const valueIn = (values, { locale, name }) => own(values[locale], name);

/** @param {Change[]} changes @param {Change} like */
const find = (changes, like) => changes.find(({ locale, name }) => locale === like.locale && name === like.name);

/** Changes that take the next reading of their node as their base. @param {Change[]} changes @returns {State} */
const unbased = (changes) => ({ base: "", original: {}, changes });

/** A save or an upload can outlast its page. The next page shares its draft, or each would overwrite the other's stash. @type {Map<string, WeakRef<Draft>>} */
const inUse = new Map();

/** @param {string} uuid @param {Reading} [reading] */
export function openDraft(uuid, reading) {
  const key = JSON.stringify([target(), uuid]);
  const draft = inUse.get(key)?.deref() ?? new Draft(uuid);
  inUse.set(key, new WeakRef(draft));
  if (reading && !(draft.dirty && draft.base)) draft.rebase(reading);
  return draft;
}

export class Draft {
  /** @type {State} */
  #state;
  /** @type {Stash<State>} */
  #stash;
  target = target();

  /** @param {string} uuid */
  constructor(uuid) {
    this.uuid = uuid;
    this.#stash = new Stash(uuid);
    this.#state = this.#stash.get() ?? unbased([]);
  }

  get base() {
    return this.#state.base;
  }

  get changes() {
    return this.#state.changes;
  }

  get dirty() {
    return this.changes.length > 0 || Boolean(this.#state.sent);
  }

  get type() {
    return /** @type {string | null} */ (this.get(work.locales[0], TYPE) ?? null);
  }

  /** @param {() => unknown} recovered */
  offers(recovered) {
    return this.#stash.offers((orphaned) => {
      const state = this.#stash.get() ?? this.#state;
      // The revisions of a closed editor cannot be a base here.
      this.#state = orphaned ? unbased(state.changes) : state;
      this.#keep();
      return recovered();
    });
  }

  /** @param {string} locale @param {string} name */
  get(locale, name) {
    const change = find(this.changes, { locale, name });
    return change ? change.value : valueIn(this.#state.original, { locale, name });
  }

  /** The attributes that have a value in a locale. @param {string} locale */
  names(locale) {
    const names = new Set([...Object.keys(this.#state.original[locale] ?? {}), ...this.changes.map(({ name }) => name)]);
    return [...names].filter((name) => name !== TYPE && this.get(locale, name) !== undefined);
  }

  /** @param {string} locale @param {string} name @param {unknown} value undefined to remove it */
  set(locale, name, value) {
    const change = { locale, name, value };
    const old = find(this.changes, change);
    this.#state.changes = this.changes.filter((other) => other !== old);
    // Typing the old value again is a change too, if a save that is under way has another.
    if (!same(value, valueIn(this.#state.original, change)) || find(this.#state.sent?.changes ?? [], change)) this.changes.push(change);
    this.#keep();
  }

  #keep() {
    if (this.dirty) this.#stash.set(this.#state);
    else this.#stash.clear();
  }

  /** Whether the node's content is not what the changes were made to. @param {Reading} reading */
  isBehind(reading) {
    return !same(reading.values, this.#state.original);
  }

  /** Takes a reading as the base, with the changes that remain on top. @param {Reading} reading @param {Change[]} changes */
  rebase(reading, changes = this.changes) {
    this.#state = { base: reading.revision, original: reading.values, changes: changes.filter((change) => !same(change.value, valueIn(reading.values, change))) };
    this.#keep();
  }

  /** The changes to attributes that somebody else has given another value. @param {Reading} reading */
  clashes(reading) {
    return this.changes
      .map((change) => ({ change, base: valueIn(this.#state.original, change), theirs: valueIn(reading.values, change) }))
      .filter(({ change, base, theirs }) => !same(base, theirs) && !same(change.value, theirs));
  }

  /**
   * Sends the changes or, if an earlier save has an unknown outcome, that one again.
   * @param {string} message @returns {Promise<"saved" | "more" | "conflict">} "more" if changes remain
   */
  async save(message) {
    const broken = this.changes.find(({ value }) => hasUnparsed(value));
    if (broken && !this.#state.sent) throw new ApiError({ code: "INVALID", message: `${broken.name}: this is not valid JSON`, path: [broken.name] });
    const sent = (this.#state.sent ??= { key: randomKey(), base: this.#state.base, message, changes: [...this.changes] });
    this.#keep();
    const locales = [...new Set(sent.changes.map(({ locale }) => locale))];
    const edits = locales.map((locale) => this.#edit(locale, sent.changes.filter((change) => change.locale === locale)));
    const known = work.locales;
    let result;
    try {
      const args = { ...this.target, edits, base: sent.base, message: sent.message, idempotencyKey: sent.key };
      result = await mutate("edit", args, `revision { id } nodes { ${valueFields()} } ${CONFLICTS}`);
    } catch (error) {
      if (!isUncertain(error)) this.#forgetSent();
      if (error instanceof ApiError && error.path[0] === "edits") error.path = error.path.slice(2);
      throw error;
    }
    if (this.#state.sent !== sent) return this.dirty ? "more" : "saved"; // another try of this save has ended first
    if (result.conflicts.length > 0 || !result.nodes[0]) {
      this.#forgetSent();
      return "conflict";
    }
    this.#saved(sent.changes, result.revision.id, valuesOf(result.nodes[0], known));
    return this.dirty ? "more" : "saved";
  }

  #forgetSent() {
    delete this.#state.sent;
    this.#keep();
  }

  /** @param {Change[]} sent @param {string} revision @param {Values} values */
  #saved(sent, revision, values) {
    const later = this.changes.filter((change) => {
      const earlier = find(sent, change);
      return !earlier || !same(earlier.value, change.value);
    });
    // What was typed during the save has not seen anything that was merged into it, so then the old base stays.
    const unseen = later.some((change) => !same(valueIn(values, change), (find(sent, change) ?? { value: valueIn(this.#state.original, change) }).value));
    if (!unseen) this.#state = { base: revision, original: values, changes: later };
    this.#forgetSent();
  }

  /** @param {string} locale @param {Change[]} changes */
  #edit(locale, changes) {
    const type = find(changes, { locale, name: TYPE });
    const attributes = changes.filter((change) => change !== type);
    const set = Object.fromEntries(attributes.map(({ name, value }) => [name, value]));
    const unset = attributes.filter(({ value }) => value === undefined).map(({ name }) => name);
    return { update: { node: { uuid: this.uuid }, locale, set, unset, type: type && (type.value ?? "") } };
  }
}
