// Keeps a page's body current.

import { onChange } from "../client/workspace.js";
import { fill, latestOnly } from "../ui/dom.js";

/**
 * Draws a body now, and again after each change that alters its key.
 * @param {HTMLElement} body @param {AbortSignal} signal @param {() => unknown} key @param {() => Promise<import("../ui/dom.js").Child>} draw
 */
export function keepCurrent(body, signal, key, draw) {
  const drawings = latestOnly();
  let shown = "";
  const update = () => drawings(async (current) => {
    const wanted = JSON.stringify(await key());
    if (wanted === shown) return;
    const content = await draw();
    if (!current()) return;
    shown = wanted;
    fill(body, content);
  });
  onChange(signal, update);
  return update();
}
