// Publishes and unpublishes that are set for later, and those that ran lately.

import { mutate } from "../client/api.js";
import { DRAFT, may, read, refresh, work } from "../client/workspace.js";
import { h } from "../ui/dom.js";
import { badge, button, counted, emptyState, entry, pageFrame, when, words } from "../ui/widgets.js";
import { keepCurrent } from "./live.js";

/** @typedef {{id: string, at: string, action: string, nodes: string[] | null, subtree: boolean, author: string, state: string, error: string | null}} Schedule */

/** @param {Schedule} schedule @param {{path: string} | null} last of its nodes */
function card({ id, at, action, nodes, subtree, author, state, error }, last) {
  const others = nodes && nodes.length > 1 ? ` and ${counted(nodes.length - 1, "other node")}` : "";
  const what = nodes ? `${last?.path ?? "a deleted node"}${others}${subtree ? ", with all below" : ""}` : "everything";
  const cancel = state === "PENDING" && may("PUBLISH") && button("Cancel", () => mutate("cancelSchedule", { forest: work.forest, id }).then(refresh));
  return h("div", { class: "card" }, entry(`${words(action)} ${what}`, [when(at), author, error].filter(Boolean).join(" · "), badge(state), cancel));
}

/** @param {HTMLElement} main @param {AbortSignal} signal */
export function show(main, signal) {
  /** @type {Schedule[]} */
  let schedules = [];
  const key = async () => ({ schedules } = await read("schedules { id at action nodes subtree author state error }", {}, DRAFT));
  return keepCurrent(pageFrame(main, "Schedule", "What will be published or unpublished later, and what was in the last 7 days."), signal, key, async () => {
    const listed = schedules;
    if (listed.length === 0) return emptyState("clock", "Nothing is scheduled", "Choose “Schedule it for later” when you publish.");
    const uuids = listed.flatMap(({ nodes }) => nodes?.slice(-1) ?? []);
    const { nodes } = await read("nodes(uuids: $uuids) { path }", { uuids }, DRAFT);
    return h("div", { class: "stack tight" }, listed.map((schedule) => card(schedule, nodes[uuids.indexOf(schedule.nodes?.at(-1) ?? "")])));
  });
}
