// Saves a node's draft to the end: through merges, conflicts and changes typed meanwhile.

import { ApiError } from "../client/api.js";
import { work } from "../client/workspace.js";
import { settleConflicts } from "../review/conflicts.js";
import { readNode } from "./draft.js";

/** @param {import("./draft.js").Draft} draft @param {string} path @returns {Promise<boolean>} false if the user put a conflict off */
export async function save(draft, path) {
  while (draft.dirty) {
    if ((await draft.save(`Edit ${path}`)) === "conflict" && !(await settle(draft))) return false;
  }
  return true;
}

/** Moves the draft onto the node as it is now. The user decides on each value that both sides changed. @param {import("./draft.js").Draft} draft */
async function settle(draft) {
  const reading = await readNode(draft.uuid);
  if (!reading) throw new ApiError({ code: "NOT_FOUND", message: "Somebody has deleted this node. Your changes are kept: restore it to save them." });
  const clashes = draft.clashes(reading);
  const conflicts = clashes.map(({ change: { locale, name, value }, base, theirs }) => ({
    key: `${draft.uuid}/${locale}/${name}`, kind: "FIELD", path: reading.node.path, field: name, locale: locale === work.locales[0] ? null : locale, base, mine: value, theirs,
  }));
  /** @param {import("../review/conflicts.js").Resolution[]} resolutions */
  const apply = (resolutions) => {
    const decided = clashes.map(({ change, theirs }, i) => {
      const { take, value } = resolutions[i];
      return { ...change, value: take === "MINE" ? change.value : take === "THEIRS" ? theirs : value };
    });
    draft.rebase(reading, [...draft.changes.filter((change) => !clashes.some((clash) => clash.change === change)), ...decided]);
  };
  if (conflicts.length > 0) return settleConflicts(conflicts, "Save", apply);
  apply([]);
  return true;
}
