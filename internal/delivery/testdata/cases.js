// Reads {seed, count, views: {NAME: {sdl, introspection}}}, and writes random nodes, and random queries with the
// answers of graphql-js. It fails if a schema is invalid, or if its introspection and its SDL differ.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { buildClientSchema, lexicographicSortSchema, parse, printSchema, specifiedScalarTypes, validate, validateSchema } from "graphql";
import { dice, randomNodes, randomQuery } from "./random.js";
import { reference } from "./reference.js";

const { seed, count, views } = JSON.parse(readFileSync(0, "utf8"));
const random = dice(seed);
const nodes = randomNodes(random);
const cases = [];

for (const [view, { sdl, introspection }] of Object.entries(views)) {
  const model = reference(sdl, nodes.filter((n) => view === "draft" || !n.draft), view);
  const everything = reference(sdl, nodes, view);
  assert.deepEqual(validateSchema(model.schema), []);
  const printed = (schema) => printSchema(lexicographicSortSchema(schema));
  assert.equal(printed(buildClientSchema(introspection.data)), printed(model.schema));
  // Each implementation has its own words for these.
  for (const scalar of specifiedScalarTypes) {
    scalar.description = introspection.data.__schema.types.find((t) => t.name === scalar.name).description;
  }
  for (let i = 0; i < count; i++) {
    const { query, variables } = randomQuery(random, { schema: model.schema, pathOf: everything.pathOf }, nodes);
    const document = parse(query);
    const invalid = validate(model.schema, document);
    if (invalid.some((error) => error.message.includes("introspection depth"))) continue; // each implementation has its own limit
    const answer = JSON.stringify(invalid.length > 0 ? { errors: invalid } : model.run(document, variables));
    if (query.length < 20_000 && answer.length < 100_000) cases.push({ view, query, variables, answer });
  }
}
process.stdout.write(JSON.stringify({ nodes, cases }));
