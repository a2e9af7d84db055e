// Seeded content and queries for the schema of types.graphql.
import { TypeNameMetaFieldDef, TypeMetaFieldDef, astFromValue, doTypesOverlap, getNamedType, getNullableType, isCompositeType,
  isEnumType, isInputObjectType, isLeafType, isListType, isNonNullType, print } from "graphql";

export function dice(seed) {
  const next = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const below = (n) => Math.floor(next() * n);
  return { below, chance: (p) => next() < p, pick: (list) => list[below(list.length)], times: (most, make) => Array.from({ length: below(most + 1) }, make) };
}

const scalars = {
  String: ["a", "ab", "b", 'q"\\\n', "é日本", "<&>"],
  Int: [-1, 0, 1, 2],
  Long: ["-9223372036854775808", "3", "9007199254740993"],
  Float: [-2.5, 0.125, 7],
  Boolean: [true, false],
  Date: ["1999-12-31", "2026-03-01", "2026-03-02"],
};

// A node marked as a draft is not published, and may lack required fields.
export function randomNodes({ below, chance, pick, times }) {
  const nodes = [];
  for (let i = 0; i < 36; i++) {
    const parent = i < 2 ? undefined : pick(nodes.slice(0, 12));
    nodes.push({
      uuid: `${(0x1000 + below(0xefff)).toString(16)}0000-0000-4000-8000-${String(i).padStart(12, "0")}`,
      name: parent ? pick(["n", 'N"', "é\\"]) + nodes.filter((n) => n.parent === parent.uuid).length : ["site", "people"][i],
      parent: parent?.uuid,
      type: ["Page", "Person"][i] ?? pick(["Page", "Page", "Page", "Person", ""]),
      draft: i > 1 && (parent.draft || chance(0.15)),
    });
  }
  const of = (...types) => pick(nodes.filter((n) => types.includes(n.type))).uuid;
  const some = (object, p = 0.7) => Object.fromEntries(Object.entries(object).filter(() => chance(p)));
  const quote = () => ({ text: pick(scalars.String), ...some({ by: of("Person") }) });
  const block = () => (chance(0.5) ? { _type: "Quote", ...quote() } : { _type: "Links", ...some({ pages: times(2, () => of("Page")), lead: quote() }) });
  const translated = () => ({ title: pick(scalars.String), next: of("Page", "Person"), blocks: times(3, block) });
  for (const n of nodes) {
    const [title, rank] = [pick(scalars.String), pick(scalars.Int)];
    if (n.type !== "Page") {
      n.attributes = n.type ? { "": some({ title, rank, favourite: of("Page") }) } : { "": { a: { b: [1, null] } }, de: some({ a: title }) };
      continue;
    }
    const optional = some({
      ...translated(), rank, day: pick(scalars.Date), big: pick(scalars.Long), score: pick(scalars.Float), open: chance(0.5),
      tone: pick(["CALM", "LOUD", "OLD"]), tags: times(3, () => pick(scalars.String)), body: pick(scalars.String), extra: pick([{ k: [null] }, [1], "s"]),
    });
    const required = some({ title, author: of("Person"), mentions: times(3, () => of("Page", "Person")) }, n.draft ? 0.5 : 1);
    n.attributes = { "": { ...optional, ...required }, de: some(translated(), 0.4), "de-CH": some(translated(), 0.2) };
  }
  return nodes;
}

// What the reference cannot know, such as hashes, times and cursors.
const unknown = new Set(["_version", "_updatedAt", "_updatedAt_ASC", "_updatedAt_DESC", "_sdl", "cursor", "startCursor", "endCursor", "after", "before", "format"]);

// The query may be invalid, mostly through fields that cannot be merged.
export function randomQuery({ below, chance, pick, times }, { schema, pathOf }, nodes) {
  const composites = Object.values(schema.getTypeMap()).filter(isCompositeType);
  const declarations = [], variables = {}, fragments = [], conditions = [], used = new Map();
  const size = () => pick([0, 1, 2, 2, 3, 3, 3, 5, 5, 5, 5, -1]);
  const path = () => (chance(0.9) ? pathOf(pick(nodes.slice(0, 14))) : "/nowhere");
  const byName = {
    first: size, last: size, depth: () => pick([0, 1, 1, 2, 2, 3]), path, parent: path, under: path,
    tree: () => pick(["site", "site", "people", "none"]),
    locale: () => pick(["en", "de", "de-CH", "de-AT", "fr"]),
    id: () => (chance(0.9) ? `f/${pick(["published", "draft"])}/${pick(["en", "de"])}/${pick(nodes).uuid}` : "nonsense"),
    name: () => pick([...Object.keys(schema.getTypeMap()).filter((name) => !name.startsWith("__")), "Nothing"]),
  };

  function input(type, name, depth) {
    const inner = getNullableType(type);
    const nullable = !isNonNullType(type) && (depth === 0 || ["eq", "ne", "and", "not", "title"].includes(name));
    if (nullable && chance(0.05)) return null;
    if (isListType(inner)) return chance(0.2) ? input(inner.ofType, name, depth + 1) : times(3, () => input(inner.ofType, name, depth + 1));
    if (isEnumType(inner)) return pick(inner.getValues().filter((v) => !unknown.has(v.name))).name;
    if (isInputObjectType(inner)) {
      const usable = Object.values(inner.getFields()).filter((f) => !unknown.has(f.name) && (depth < 4 || getNamedType(f.type) !== inner));
      const joins = usable.filter((f) => getNamedType(f.type) === inner);
      const chosen = [pick(usable), ...times(1, () => pick(joins.length > 0 ? joins : usable))];
      return Object.fromEntries(chosen.slice(below(2)).map((f) => [f.name, input(f.type, f.name, depth + 1)]));
    }
    return depth === 0 && name in byName ? byName[name]() : inner.name === "UUID" ? pick(nodes).uuid : pick(scalars[inner.name]);
  }

  function variable(type, value, fallback) {
    const name = `v${declarations.length}`;
    const withDefault = fallback !== null && chance(0.4);
    declarations.push(`$${name}: ${type}${withDefault ? " = " + print(astFromValue(fallback, type)) : ""}`);
    if (chance(0.8) || (isNonNullType(type) && !withDefault)) variables[name] = value;
    return "$" + name;
  }

  function argumentsOf(field) {
    const either = field.args.some((a) => a.name === "uuid") && chance(0.9) && pick(["path", "uuid"]);
    const likely = { path: 0.3, uuid: 0.3, last: 0.15, parent: 0.25, under: 0.15, tree: 0.3 };
    const written = field.args
      .filter((a) => !unknown.has(a.name) && (isNonNullType(a.type) || (either && ["path", "uuid"].includes(a.name) ? a.name === either : chance(likely[a.name] ?? 0.6))))
      .map((a) => {
        const value = input(a.type, a.name, 0);
        return `${a.name}: ${chance(0.4) ? variable(a.type, value, input(a.type, a.name, 0)) : print(astFromValue(value, a.type))}`;
      });
    return written.length > 0 ? `(${written.join(", ")})` : "";
  }

  function directives() {
    return ["skip", "include"].filter(() => chance(0.1)).map((name) => {
      if (chance(0.4)) return ` @${name}(if: ${chance(0.5)})`;
      if (conditions.length < 3) conditions.push(variable(schema.getDirective(name).args[0].type, chance(0.5), chance(0.5)));
      return ` @${name}(if: ${chance(0.5) ? conditions.at(-1) : pick(conditions)})`;
    }).join("");
  }

  function selection(type, depth) {
    if (depth > 0 && chance(type.getFields ? 0.3 : 0.9)) {
      const on = pick(composites.filter((other) => doTypesOverlap(schema, type, other)));
      if (chance(0.5)) return chance(0.2) ? `...${directives()} ${selections(type, depth - 0.25)}` : `... on ${on}${directives()} ${selections(on, depth - 0.25)}`;
      let fragment = fragments.find((f) => f.on === on && f.depth <= depth);
      if (!fragment) {
        const body = selections(on, depth - 0.25);
        fragments.push((fragment = { on, depth, body, name: `F${fragments.length}` }));
      }
      return `...${fragment.name}${directives()}`;
    }
    const offered = [TypeNameMetaFieldDef, ...Object.values(type.getFields?.() ?? {}), ...(type.name === "Query" ? [TypeMetaFieldDef] : [])];
    const usable = offered.filter((f) => !unknown.has(f.name) && (depth > 0 || isLeafType(getNamedType(f.type))));
    const deep = usable.filter((f) => !isLeafType(getNamedType(f.type)));
    const field = pick(deep.length > 0 && chance(0.4) ? deep : usable);
    // One key mostly keeps its arguments, so that its selections merge.
    const key = chance(0.01) ? "clash" : field.name + pick(["", "", "2"]);
    if (!used.has(key + field.name)) used.set(key + field.name, argumentsOf(field));
    const result = getNamedType(field.type);
    return `${key === field.name ? "" : key + ": "}${field.name}${used.get(key + field.name)}${directives()} ${isLeafType(result) ? "" : selections(result, depth - 1)}`;
  }

  const selections = (type, depth) => `{ ${[selection(type, depth), ...times(3, () => selection(type, depth))].join("\n")} }`;
  const body = selections(schema.getQueryType(), 2 + below(3));
  const header = declarations.length > 0 ? `query(${declarations.join(", ")}) ` : "";
  return { query: header + body + fragments.map((f) => `\nfragment ${f.name} on ${f.on} ${f.body}`).join(""), variables };
}
