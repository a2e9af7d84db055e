// The tokens that the signed-in admin manages.

import { mutate, query } from "../client/api.js";
import { refresh, work } from "../client/workspace.js";
import { h } from "../ui/dom.js";
import { ask, modal } from "../ui/overlays.js";
import { badge, button, entry, labelled, pageFrame, select, when } from "../ui/widgets.js";
import { keepCurrent } from "./live.js";

/** @typedef {{id: string, name: string, role: string, forest: string | null, expires: string | null}} Token */

/** @type {[string, string][]} */
const ROLES = [
  ["READ", "Read: published content"], ["PREVIEW", "Preview: drafts and history too"], ["EDIT", "Edit: change the draft"],
  ["PUBLISH", "Publish: edit and publish"], ["ADMIN", "Admin: everything"],
];

/** @param {string} secret */
function reveal(secret) {
  const input = h("input", { readonly: true, class: "code", value: secret });
  modal("Your new token", h("div", { class: "dialog-body" }, labelled("Secret", input, "Copy it now. It is never shown again.")));
  input.select();
}

async function create() {
  const name = h("input", { required: true, placeholder: "Editorial team" });
  const role = select(ROLES, "EDIT");
  const forest = select([...work.forests, ...(work.viewer.forest ? [] : [""])].map((each) => [each, each || "All forests"]), work.forest);
  const expires = h("input", { type: "datetime-local" });
  async function submit() {
    const args = { name: name.value, role: role.value, forest: forest.value || undefined, expires: expires.value ? new Date(expires.value).toISOString() : undefined };
    const { secret } = await mutate("createToken", args, "secret");
    await refresh();
    setTimeout(reveal, 0, secret); // once this dialog has closed
  }
  const body = [
    labelled("Name", name, "Shown as the author of what it writes."), labelled("Role", role), labelled("Forest", forest),
    labelled("Expires", expires, "Leave it empty for never."),
  ];
  await ask({ title: "New token", body, action: "Create", submit });
}

/** @param {Token} token */
function card({ id, name, role, forest, expires }) {
  const own = id === work.viewer.id;
  const warning = `It stops working at once, on every server.${own ? " You are signed in with it." : ""}`;
  const revoke = () => ask({ title: `Revoke ${name}?`, body: h("p", {}, warning), action: "Revoke", danger: true, submit: () => mutate("revokeToken", { id }).then(refresh) });
  const ends = expires ? `${new Date(expires) < new Date() ? "expired" : "expires"} ${when(expires)}` : "never expires";
  return h("div", { class: "card" }, entry(own ? `${name} (you)` : name, `${forest ?? "All forests"} · ${ends}`, badge(role), button("Revoke…", revoke)));
}

/** @param {HTMLElement} main @param {AbortSignal} signal */
export function show(main, signal) {
  /** @type {Token[]} */
  let tokens = [];
  const body = pageFrame(main, "Tokens", "People and programs sign in with these.", button("New token", create, "primary"));
  const key = async () => ({ tokens } = await query("tokens { id name role forest expires }"));
  return keepCurrent(body, signal, key, async () => h("div", { class: "stack tight" }, tokens.map(card)));
}
