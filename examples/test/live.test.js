import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { test } from "node:test";
import { overEventStream, overWebSocket, revisions } from "../live.js";
import { at, createBlog, endpoint, token } from "./blog.js";

/** @param {string} title */
const retitle = (title) => ({ update: { node: at("/posts/snow"), set: { title } } });

/**
 * Starts a relay to the server, whose connections a test can cut.
 * @param {import("node:test").TestContext} t
 */
async function startRelay(t) {
  const { hostname, port } = new URL(endpoint);
  /** @type {net.Socket[]} */
  const sockets = [];
  const cut = () => sockets.splice(0).forEach((socket) => socket.destroy());
  const relay = net.createServer((client) => {
    const server = net.connect(Number(port), hostname);
    sockets.push(client.on("error", () => server.destroy()), server.on("error", () => client.destroy()));
    client.pipe(server).pipe(client);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  t.after(() => relay.close());
  t.after(cut);
  return { url: `http://127.0.0.1:${/** @type {net.AddressInfo} */ (relay.address()).port}/graphql`, cut };
}

for (const [name, open] of Object.entries({ "graphql-ws": overWebSocket, "graphql-sse": overEventStream })) {
  const blog = await createBlog(name);

  await test(`${name} tells a reader of a publish, and of no draft`, async () => {
    const events = revisions(open(endpoint), { forest: name, after: blog.published });
    const next = events.next();
    await blog.edit(retitle("Sleet"));
    const published = await blog.publish();
    assert.equal((await next).value, published);
    await events.return(undefined);
    await assert.rejects(revisions(open(endpoint), { forest: name, branch: "DRAFT", after: published }).next(),
      (error) => /UNAUTHENTICATED/.test(JSON.stringify(error instanceof Error ? error.cause : error)));
  });

  await test(`${name} gives each draft revision once, across a lost connection`, async (t) => {
    const relay = await startRelay(t);
    const events = revisions(open(relay.url, token), { forest: name, branch: "DRAFT", after: await blog.edit(retitle("Hail")) });
    const first = await blog.edit(retitle("Rain"));
    assert.equal((await events.next()).value, first);
    relay.cut();
    for (const missed of [await blog.edit(retitle("Fog")), await blog.edit(retitle("Sun"))]) {
      assert.equal((await events.next()).value, missed);
    }
    await events.return(undefined);
  });
}
