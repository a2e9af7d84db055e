// What can be done to a node's place: add, rename, duplicate, move and delete.

import { failedWith, mutate } from "../client/api.js";
import { go, route, toNode } from "../client/route.js";
import { keptText } from "../client/stash.js";
import { commit, read, refresh, titleOf, typeNamed, work } from "../client/workspace.js";
import { fill, h } from "../ui/dom.js";
import { ask, toast } from "../ui/overlays.js";
import { checkbox, labelled, select } from "../ui/widgets.js";
import { pickNode } from "./picker.js";

/** @import { Titled } from "../client/workspace.js" */

const NAME_HINT = "The last part of the path.";

/** @param {string} title */
const slug = (title) => title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu)?.join("-") ?? "";

export function addTree() {
  const name = h("input", { required: true, placeholder: "site" });
  async function submit() {
    const { nodes } = await mutate("createTree", { forest: work.forest, name: name.value.trim() }, "nodes { uuid }");
    await refresh();
    go({ ...toNode(nodes[0].uuid), editor: "" });
  }
  const hint = work.editor && "A new tree goes straight to the draft. Update your editor to see it there.";
  return ask({ title: "New tree", body: labelled("Name", name, hint), action: "Create", submit });
}

/** @param {Titled} parent */
export function addNode(parent) {
  const base = work.revision;
  const allowed = typeNamed(parent.type)?.children;
  const types = allowed ?? [...work.types.filter((type) => !type.embedded).map((type) => type.name), ""];
  if (types.length === 0) return toast(`A ${parent.type} cannot have children.`, "error");
  const { control: title, forget } = keptText("input", `new:${parent.uuid}`, {});
  const name = h("input", { required: true, value: slug(title.value), oninput: () => (named = true) });
  let named = false;
  title.addEventListener("input", () => named || (name.value = slug(title.value)));
  const titleField = labelled("Title", title);
  const titleKey = () => (type.value ? typeNamed(type.value)?.fields.find((f) => ["title", "name"].includes(f.name) && f.kind === "STRING" && !f.list)?.name : "title");
  const type = select(types.map((key) => [key, key || "No type"]), types[0], () => (titleField.hidden = !titleKey()));
  titleField.hidden = !titleKey();
  async function submit() {
    const key = titleKey();
    const add = { parent: { uuid: parent.uuid }, name: name.value.trim(), type: type.value || undefined, attributes: key && title.value ? { [key]: title.value } : {} };
    const [node] = await commit(`Add ${add.name} to ${parent.path}`, [{ add }], base);
    forget();
    go(toNode(node.uuid));
  }
  const body = [titleField, labelled("Name", name, NAME_HINT), types.some(Boolean) && labelled("Type", type)];
  return ask({ title: `New node in ${titleOf(parent)}`, body, action: "Create", submit });
}

/** @param {string} action @param {Titled} node @param {string} suggestion @param {(name: string, base: string) => Promise<unknown>} apply */
function askName(action, node, suggestion, apply) {
  const base = work.revision;
  const name = h("input", { required: true, value: suggestion });
  const asked = ask({ title: `${action} ${titleOf(node)}`, body: labelled("Name", name, NAME_HINT), action, submit: () => apply(name.value.trim(), base) });
  name.select();
  return asked;
}

/** @param {Titled} node */
const rename = (node) => askName("Rename", node, node.name, (name, base) => commit(`Rename ${node.path} to ${name}`, [{ move: { node: { uuid: node.uuid }, name } }], base));

/** @param {Titled} node */
const duplicate = (node) => askName("Duplicate", node, `${node.name}-copy`, async (name, base) => {
  const { parent } = (await read("node(uuid: $uuid) { parent { uuid } }", { uuid: node.uuid }, { revision: base })).node;
  const [copy] = await commit(`Duplicate ${node.path}`, [{ copy: { node: { uuid: node.uuid }, parent, name } }], base);
  go(toNode(copy.uuid));
});

/** @param {import("./view.js").TreeView} view @param {Titled} node @param {object} place the parent, before and after of a move */
export async function moveNode(view, node, place) {
  await commit(`Move ${node.path}`, [{ move: { node: { uuid: node.uuid }, ...place } }], view.model.revision);
  await view.reveal(node.uuid);
}

/** @param {Titled} node */
async function moveTo(node) {
  const base = work.revision;
  const parent = await pickNode(`Move ${titleOf(node)} into`);
  if (!parent) return;
  await commit(`Move ${node.path} into ${parent.path}`, [{ move: { node: { uuid: node.uuid }, parent: { uuid: parent.uuid } } }], base);
  toast(`Moved into ${titleOf(parent)}`);
}

/** @param {Titled} node */
function remove(node) {
  const base = work.revision;
  const override = h("div");
  let evenIfReferenced = false;
  async function submit() {
    try {
      await commit(`Delete ${node.path}`, [{ remove: { node: { uuid: node.uuid }, evenIfReferenced } }], base);
    } catch (error) {
      if (failedWith(error, "REFERENCED")) fill(override, checkbox("Delete it although others refer to it", (checked) => (evenIfReferenced = checked)));
      throw error;
    }
    if (route().node === node.uuid) go(toNode(""));
  }
  const body = [h("p", {}, `This deletes ${node.path} and everything below it. Readers see it until you publish that, and you can restore it from Deleted.`), override];
  return ask({ title: `Delete ${titleOf(node)}?`, body, action: "Delete", danger: true, submit });
}

/** @param {Titled} node @returns {import("../ui/overlays.js").MenuItem[]} */
export function nodeMenu(node) {
  const placed = node.path !== "/";
  return [
    { label: "New node inside…", keys: "N", run: () => addNode(node) },
    { label: "Rename…", keys: "F2", run: () => rename(node) },
    placed && { label: "Duplicate…", keys: "D", run: () => duplicate(node) },
    { label: "Delete…", keys: "Delete", run: () => remove(node) },
    placed && "-",
    placed && { label: "Move to…", keys: "M", run: () => moveTo(node) },
  ];
}
