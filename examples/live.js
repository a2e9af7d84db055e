import * as sse from "graphql-sse";
import * as ws from "graphql-ws";
import WebSocket from "ws"; // browsers and Node.js 22 have their own
import { authorization } from "./request.js";

/**
 * @param {string} url the address of /graphql
 * @param {string} [token]
 */
export function overWebSocket(url, token) {
  return ws.createClient({ url: url.replace(/^http/, "ws"), connectionParams: authorization(token), webSocketImpl: WebSocket });
}

/**
 * @param {string} url the address of /graphql
 * @param {string} [token]
 */
export function overEventStream(url, token) {
  return sse.createClient({ url, headers: authorization(token) });
}

/**
 * Yields the ID of each revision that follows the one that the caller has read, until the caller leaves its loop.
 * @param {ws.Client | sse.Client} client
 * @param {{forest: string, branch?: "DRAFT" | "PUBLISHED", after: string}} from
 * @returns {AsyncGenerator<string>}
 */
export async function* revisions(client, from) {
  const query = `subscription ($forest: String!, $branch: Branch, $after: ID) {
    revisions(forest: $forest, branch: $branch, after: $after) { id }
  }`;
  // Both clients send this object again when they reconnect, and so resume where they were.
  const variables = { ...from };
  for await (const { data, errors } of client.iterate({ query, variables })) {
    if (errors) throw new Error(errors[0].message, { cause: errors[0] });
    variables.after = /** @type {{revisions: {id: string}}} */ (data).revisions.id;
    yield variables.after;
  }
}
