// The control for a reference: the node that it leads to, and a picker for another.

import { link, toNode } from "../client/route.js";
import { read, TITLED, titleOf } from "../client/workspace.js";
import { pickNode } from "../tree/picker.js";
import { fill, h } from "../ui/dom.js";
import { badge, button, entry, iconButton } from "../ui/widgets.js";

/** @type {import("./field.js").Control} */
export function referenceControl({ field, value, set, label }) {
  const shown = h("div", { class: "grow" });
  const choose = button("Choose…", async () => {
    const node = await pickNode(`Choose ${label.toLowerCase()}`, field.targets);
    if (node) await change(node.uuid);
  }, "small");
  const clear = iconButton("close", `Clear ${label}`, () => change(undefined));

  /** @param {string | undefined} uuid */
  function change(uuid) {
    set((value = uuid));
    choose.focus();
    return draw();
  }

  async function draw() {
    const uuid = value;
    clear.hidden = !uuid || Boolean(field.list);
    fill(shown, h("span", { class: "hint" }, uuid ? "…" : `No ${field.targets?.join(" or ")} chosen`));
    if (!uuid) return;
    const { node } = await read(`node(uuid: $uuid) { ${TITLED} status }`, { uuid });
    if (uuid !== value) return;
    if (!node) fill(shown, entry("A deleted node", uuid));
    else fill(shown, entry(h("a", { href: link(toNode(uuid)) }, titleOf(node)), node.path, node.status === "UNPUBLISHED" && badge(node.status)));
  }
  draw();
  return h("div", { class: "bar well", role: "group", "aria-label": label }, shown, choose, clear);
}
