import assert from "node:assert/strict";
import { test } from "node:test";
import { auditServer } from "graphql-http";
import { createBlog, endpoint } from "./blog.js";

const blog = await createBlog("audit");

for (const url of [endpoint, blog.typed]) {
  test(`${new URL(url).pathname} meets every MUST and SHOULD of GraphQL over HTTP`, async (t) => {
    const results = await auditServer({ url });
    const binding = results.filter(({ name }) => /^(MUST|SHOULD)/.test(name));
    t.diagnostic(`${results.filter(({ status }) => status === "ok").length} of ${results.length} audits pass; ${binding.length} are binding`);
    assert.ok(binding.length > 0);
    assert.deepEqual(binding.flatMap((result) => (result.status === "ok" ? [] : `${result.name}: ${result.reason}`)), []);
  });
}
