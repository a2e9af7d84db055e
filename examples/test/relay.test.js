import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { connect } from "../request.js";
import { createBlog } from "./blog.js";
import { runIn } from "./generate.js";

test("Relay compiles against the SDL, and pages through a connection in one locale", async () => {
  const { typed } = await createBlog("relay");
  writeFileSync(new URL("../relay/schema.graphql", import.meta.url), (await connect(typed)("{ _sdl }"))._sdl);
  const run = runIn("relay", typed);
  run("relay-compiler", "--noWatchman");
  run("tsc");
  assert.equal(run("node", "build/main.js", "de"), "/posts/frost Raureif\n/posts/snow Schnee\n");
});
