// Opens a node's rendered page in another tab.

import { mutate } from "../client/api.js";
import { route } from "../client/route.js";
import { PUBLISHED, read, target, work } from "../client/workspace.js";

/** @typedef {{uuid: string, path: string, tree: {name: string}}} Placed */

/** @param {Placed} node */
function pagePath({ tree, path }) {
  const { locale } = route();
  return `${tree.name}${path}`.split("/").map(encodeURIComponent).join("/") + (locale ? `?locale=${encodeURIComponent(locale)}` : "");
}

/** Browsers allow a new tab only straight after a click, so it opens before its address is known. @param {() => Promise<string | false>} address */
async function openTab(address) {
  const tab = open();
  if (!tab) throw new Error("The browser blocked the new tab.");
  tab.opener = null;
  let found;
  try {
    found = await address();
  } finally {
    if (found) tab.location.replace(location.origin + found);
    else tab.close();
  }
}

/** @param {Placed} node @param {Promise<boolean>} saved */
export const openPreview = (node, saved) => openTab(async () => (await saved) && (await mutate("createPreviewLink", target(), "link { path }")).link.path + pagePath(node));

/** @param {Placed} node */
export const openPublished = ({ uuid }) => openTab(async () => {
  const { node } = await read("node(uuid: $uuid) { path tree { name } }", { uuid }, PUBLISHED);
  return node && `/sites/${encodeURIComponent(work.forest)}/${pagePath(node)}`;
});
