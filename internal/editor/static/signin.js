// Signing in: with a token, with a one-time link, and again when a token stops working.

import { credentials, dataOf, operation, post } from "./client/api.js";
import { amend, route } from "./client/route.js";
import { fill, h } from "./ui/dom.js";
import { ask } from "./ui/overlays.js";
import { labelled, messageOf, notice } from "./ui/widgets.js";

const VIEWER = operation("query", "viewer { role }", {});

const tokenInput = () => h("input", { type: "password", required: true, autocomplete: "current-password", placeholder: "tcms_…" });

/** Keeps a token if it is good for the editor. @param {string} secret */
async function accept(secret) {
  if (!/^[ -~]+$/.test(secret)) throw new Error("A token has only Latin letters, digits and punctuation.");
  const { viewer } = dataOf(await post("/graphql", VIEWER, secret));
  if (viewer.role === "READ") throw new Error("This token can only read published content. The editor needs the PREVIEW role or a higher one.");
  credentials.set(secret);
}

/** @param {string} code */
async function redeem(code) {
  const { signIn } = dataOf(await post("/graphql", operation("mutation", "signIn(code: $code) { secret userErrors { message } }", { code }), ""));
  if (!signIn.secret) throw new Error(signIn.userErrors[0].message);
  credentials.set(signIn.secret);
}

/** @param {unknown} failure @returns {Promise<void>} */
function signInPage(failure) {
  return new Promise((resolve) => {
    const input = tokenInput();
    const problem = h("div");
    const complain = (/** @type {unknown} */ error) => fill(problem, notice("error", messageOf(error)));
    /** @param {Event} event */
    function onsubmit(event) {
      event.preventDefault();
      accept(input.value.trim()).then(() => resolve(page.remove()), complain);
    }
    const page = h("main", { class: "signin" }, h("form", { class: "card stack", onsubmit },
      h("img", { src: "/editor/icon.svg", alt: "", width: 44, height: 44 }),
      h("h1", {}, "Sign in to TreeCMS"),
      labelled("Token", input, "The server prints one at its first start. An admin can make more."),
      problem,
      h("button", { class: "primary" }, "Sign in")));
    if (failure) complain(failure);
    document.body.append(page);
    input.focus();
  });
}

/** @type {Promise<boolean> | undefined} */
let renewal;

function renew() {
  const input = tokenInput();
  const body = [h("p", {}, "Your token has expired or was revoked. All that you typed is kept."), labelled("Token", input)];
  return ask({ title: "Sign in again", body, action: "Sign in", submit: () => accept(input.value.trim()) }).finally(() => (renewal = undefined));
}

/** Returns once there is a token that works. */
export async function signIn() {
  const code = route().signin;
  amend({ signin: "" });
  let failure;
  const fail = (/** @type {unknown} */ error) => void (failure ??= error);
  if (code) await redeem(code).catch(fail);
  const known = credentials.get() && (await accept(credentials.get()).then(() => true, fail));
  if (!known) await signInPage(failure);
  credentials.renew = () => (renewal ??= renew());
}

export function signOut() {
  credentials.clear();
  location.reload();
}
