// The dialogs that publish and unpublish, now or later. Each first shows what readers will notice.

import { mutateOnce, PAGE_INFO } from "../client/api.js";
import { DRAFT, PUBLISHED, read, refresh, TITLED, titleOf, work } from "../client/workspace.js";
import { fill, h, latestOnly } from "../ui/dom.js";
import { ask, toast } from "../ui/overlays.js";
import { checkbox, entry, labelled, messageOf, notice, pagedList, when } from "../ui/widgets.js";
import { changeList, settingChanges } from "./changes.js";

/** @import { Place } from "../node/draft.js" */

/** @param {"Publish" | "Unpublish"} action @param {string} title @param {import("../ui/dom.js").Leaf[]} body @param {() => Promise<object>} args */
async function askWhen(action, title, body, args) {
  const time = h("input", { type: "datetime-local", class: "short", required: true, disabled: true });
  const later = labelled("When", time, `In your time zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`);
  later.hidden = true;
  const schedule = checkbox("Schedule it for later", (checked) => {
    later.hidden = time.disabled = !checked;
    time.form?.querySelector("[type=submit]")?.replaceChildren(checked ? "Schedule" : action);
  });
  async function submit() {
    const at = time.disabled ? undefined : new Date(time.value).toISOString();
    await mutateOnce(at ? `schedule${action}` : action.toLowerCase(), { forest: work.forest, at, ...(await args()) });
    await refresh();
    toast(at ? `Scheduled for ${when(at)}` : `${action}ed`);
  }
  return ask({ title, body: [...body, schedule, later], action, style: "wide", danger: action === "Unpublish", submit });
}

/** Publishes a node or, without one, everything. What goes live is the revision that was shown, whatever is saved meanwhile. @param {Place} [node] */
export async function publish(node) {
  const revision = (await read("revision { id }", {}, DRAFT)).revision.id;
  const outcome = h("div", { class: "stack tight" });
  const previews = latestOnly();
  // A parent that an import holds back is never taken along: the preview then names it as the obstacle.
  const parents = node?.ancestors.filter(({ status, held }) => status === "UNPUBLISHED" && !held) ?? [];
  let subtree = false;
  const nodes = () => node && [...(subtree ? [] : parents), node].map(({ uuid }) => ({ uuid }));
  const preview = () => previews(async (current) => {
    fill(outcome, h("p", { class: "hint" }, "Working out what will change…"));
    let content;
    try {
      const settings = node ? [] : await settingChanges(PUBLISHED, { revision });
      const none = settings.length === 0 && h("p", { class: "hint" }, "Nothing: readers see this already.");
      content = [...settings, await changeList("publishPreview(nodes: $scope, subtree: $subtree", { scope: nodes(), subtree }, { revision }, none, false)];
    } catch (error) {
      content = notice("warning", ["This cannot be published yet. ", messageOf(error)]);
    }
    if (current()) fill(outcome, content);
  });
  let shown = preview();
  const below = node && checkbox("Include everything below it", (checked) => {
    subtree = checked;
    shown = preview();
  });
  const args = () => shown.then(() => ({ nodes: nodes(), subtree, revision }));
  return askWhen("Publish", node ? `Publish ${titleOf(node)}` : "Publish everything", [below, h("h3", {}, "What will go live"), outcome], args);
}

/** @param {Place} node */
export async function unpublish(node) {
  const { uuid } = node;
  /** @param {string | null} after */
  async function load(after) {
    const live = (await read(`node(uuid: $uuid) { ${TITLED} descendants(first: 20, after: $after) { nodes { ${TITLED} } ${PAGE_INFO} } }`, { uuid, after }, PUBLISHED)).node;
    if (!live) throw new Error("This node is not published.");
    return { ...live.descendants, nodes: [...(after ? [] : [live]), ...live.descendants.nodes] };
  }
  const list = await pagedList(load, (live) => h("div", { class: "card" }, entry(titleOf(live), live.path)), null);
  return askWhen("Unpublish", `Unpublish ${titleOf(node)}`, [h("p", {}, "Readers will no longer see these. The draft keeps them."), list], async () => ({ nodes: [{ uuid }] }));
}
