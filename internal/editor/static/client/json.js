// JSON whose numbers keep every digit: one that a double would change is held as raw JSON.

const raw = /** @type {{rawJSON(text: string): object, isRawJSON(value: unknown): boolean}} */ (/** @type {unknown} */ (JSON));

export const keepsDigits = "rawJSON" in JSON;

/** @param {string} text @returns {any} */
export function parse(text) {
  /** @param {string} _ @param {unknown} value @param {{source: string}} [context] */
  const revive = (_, value, context) => (typeof value === "number" && context && String(value) !== context.source ? raw.rawJSON(context.source) : value);
  return JSON.parse(text, revive);
}

/** @param {unknown} value @returns {value is Record<string, any>} */
export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value) && !raw.isRawJSON(value);

/** @param {unknown} value */
const canonical = (value) =>
  JSON.stringify(value, (_, item) => (isObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item));

/** @param {unknown} a @param {unknown} b */
export const same = (a, b) => canonical(a) === canonical(b);

/** A value for people to read: a string as it is, and anything else as JSON. @param {unknown} value */
export const asText = (value) => (typeof value === "string" ? value : value == null ? "" : JSON.stringify(value, null, 2));

/** An object's own property, whatever its name. @template T @param {Record<string, T> | undefined} object @param {string} name */
export const own = (object, name) => (object && Object.hasOwn(object, name) ? object[name] : undefined);

/** The key of an object that stands in a form for text that is not valid JSON yet. */
export const UNPARSED = "\0unparsed";

/** @param {unknown} value @returns {boolean} */
export const hasUnparsed = (value) => typeof value === "object" && value !== null && (UNPARSED in value || Object.values(value).some(hasUnparsed));
