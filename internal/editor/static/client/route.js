// Where the user is. It is all in the URL's fragment, so any place can be bookmarked.

/** @typedef {"forest" | "editor" | "page" | "node" | "tab" | "locale" | "template" | "signin"} Part */
/** @typedef {Partial<Record<Part, string>>} Route */

/** @returns {Route} */
export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The address of this place with some parts changed. An empty part is left out. @param {Route} changes */
export const link = (changes) => `#${new URLSearchParams(Object.entries({ ...route(), ...changes }).filter(([, value]) => value))}`;

/** @param {Route} changes */
export const go = (changes) => location.assign(link(changes));

/** Changes the address without going anywhere. @param {Route} changes */
export const amend = (changes) => history.replaceState(null, "", link(changes));

/** @param {string} uuid @returns {Route} */
export const toNode = (uuid) => ({ page: "", node: uuid, tab: "" });
