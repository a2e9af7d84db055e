import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { createBlog } from "./blog.js";
import { runIn } from "./generate.js";

test("GraphQL Code Generator makes types that compile, describe the answer and refuse mistakes", async () => {
  const run = runIn("codegen", (await createBlog("codegen")).typed);
  run("graphql-codegen");
  writeFileSync(new URL("../codegen/generated/mistakes.ts", import.meta.url), `
    import type { LatestQuery } from "./graphql.js";
    declare const post: LatestQuery["postList"]["nodes"][number];
    // @ts-expect-error: a reference may be null
    post.author.name;
    // @ts-expect-error: it was not selected
    post.body;
    // @ts-expect-error: a date is a string
    const day: number = post.date!;`);
  run("tsc");
  assert.equal(run("node", "build/main.js", "de"), "2026-12-05 Schnee, by nobody\n2026-11-02 Raureif, by Editorial team\n");
});
