// Follows a forest's branches over a WebSocket, which unlike an event stream uses none of the browser's few connections to a host.

import { sleep } from "../ui/dom.js";
import { credentials } from "./api.js";
import { refresh } from "./workspace.js";

const CALM = 250;
const LONGEST_WAIT = 15_000;

/** Refreshes the workspace after each new revision, until the signal ends that. @param {string} forest @param {AbortSignal} signal */
export function follow(forest, signal) {
  let wanted = false;
  let running = false;
  async function catchUp() {
    wanted = true;
    if (running) return;
    for (running = true; wanted && !signal.aborted; await sleep(CALM)) {
      wanted = false;
      await refresh();
    }
    running = false;
  }

  /** @param {number} wait before the next attempt, if this one fails */
  function connect(wait) {
    if (signal.aborted) return;
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/graphql`, "graphql-transport-ws");
    const send = (/** @type {object} */ message) => socket.send(JSON.stringify(message));
    const close = () => socket.close();
    signal.addEventListener("abort", close);
    socket.onopen = () => send({ type: "connection_init", payload: { token: credentials.get() } });
    socket.onclose = () => {
      signal.removeEventListener("abort", close);
      setTimeout(connect, wait, Math.min(2 * wait, LONGEST_WAIT));
    };
    socket.onmessage = ({ data }) => {
      const { type } = JSON.parse(data);
      if (type === "connection_ack") {
        wait = 1000;
        for (const branch of ["DRAFT", "PUBLISHED"]) {
          const query = `subscription($forest: String!) { revisions(forest: $forest, branch: ${branch}) { id } }`;
          send({ id: branch, type: "subscribe", payload: { query, variables: { forest } } });
        }
        setTimeout(catchUp, CALM); // for what landed before the subscriptions began
      } else if (type === "next") catchUp();
      else if (type === "ping") send({ type: "pong" });
      else if (type !== "pong") close();
    };
  }
  connect(1000);
  // Editors have no subscription, so what another tab wrote to one is seen on coming back.
  addEventListener("focus", catchUp, { signal });
}
