// The typed schema of types.graphql on graphql-js, with resolvers that work on plain arrays.
import { buildSchema, executeSync } from "graphql";

const localized = ["title", "next", "blocks"];
const chains = { "de-CH": ["de-CH", "de"], "de-AT": ["de"], de: ["de"] };
const references = { author: ["Person"], by: ["Person"], mentions: ["Page", "Person"], next: ["Page", "Person"], favourite: ["Page"], pages: ["Page"] };

export function reference(sdl, nodes, viewName) {
  const schema = buildSchema(sdl);
  const find = (uuid) => nodes.find((n) => n.uuid === uuid);
  const ancestors = (n) => (n.parent ? [...ancestors(find(n.parent)), find(n.parent)] : []);
  const treeOf = (n) => (ancestors(n)[0] ?? n).name;
  const pathOf = (n) => "/" + [...ancestors(n), n].slice(1).map((a) => a.name).join("/");
  const children = (n) => nodes.filter((c) => c.parent === n.uuid);
  const below = (n, depth) => (depth === 0 ? [] : children(n).flatMap((c) => [c, ...below(c, depth - 1)]));
  const compare = (a, b) => (a === b ? 0 : a === undefined || (b !== undefined && a < b) ? -1 : 1);
  const target = (field, uuid) => nodes.find((n) => n.uuid === uuid && references[field].includes(n.type));
  const attributes = (n, locale) => Object.assign({}, ...[...(chains[locale] ?? []), ""].reverse().map((l) => n.attributes[l]));

  function value(field, stored, locale) {
    if (Array.isArray(stored) && field !== "extra") return stored.map((item) => value(field, item, locale)).filter(Boolean);
    if (field in references) return content(target(field, stored), locale);
    if (field === "blocks" || field === "lead") return { __typename: stored._type ?? "Quote", ...fields(stored, locale) };
    return stored;
  }

  function fields(stored, locale) {
    return Object.fromEntries(Object.entries(stored).map(([field, v]) => [field, () => value(field, v, locale)]));
  }

  function connection(list, { first, last }, locale) {
    if ((first != null && last != null) || first < 0 || last < 0) throw new Error("bad window");
    const page = (last == null ? list.slice(0, first ?? 100) : list.slice(Math.max(list.length - last, 0))).map((n) => content(n, locale));
    const more = page.length < list.length;
    return {
      nodes: page,
      edges: page.map((node) => ({ node })),
      totalCount: list.length,
      pageInfo: { hasNextPage: more && last == null, hasPreviousPage: more && last != null },
    };
  }

  function content(n, locale) {
    if (!n) return null;
    const closest = chains[locale]?.[0] ?? "en";
    return {
      __typename: n.type || "Untyped",
      ...(n.type ? fields(attributes(n, locale), locale) : { attributes: attributes(n, locale) }),
      id: `f/${viewName}/${closest}/${n.uuid}`,
      _uuid: n.uuid,
      _name: n.name,
      _path: () => pathOf(n),
      _locale: closest,
      _parent: () => content(find(n.parent), locale),
      _ancestors: () => ancestors(n).map((a) => content(a, locale)),
      _children: (args) => connection(children(n), args, locale),
      _descendants: (args) => {
        if (args.depth != null && args.depth < 1) throw new Error("bad depth");
        return connection(below(n, args.depth ?? Infinity), args, locale);
      },
      _referrers: (args) => {
        const referrers = nodes.filter((r) => r.type && JSON.stringify(r.attributes).includes(n.uuid));
        return connection(referrers.sort((a, b) => compare(a.uuid, b.uuid)), args, locale);
      },
    };
  }

  function seen(n, field, locale) {
    const stored = attributes(n, localized.includes(field) ? locale : null)[field];
    return field === "big" && stored !== undefined ? BigInt(stored) : stored;
  }

  function passes(n, field, operator, operand, locale) {
    const stored = seen(n, field, locale);
    const items = (field === "extra" ? [stored] : [stored].flat()).filter((item) => item !== undefined && (!(field in references) || target(field, item)));
    const read = (v) => (field === "big" ? BigInt(v) : v);
    if (operator === "ne") return !passes(n, field, "eq", operand, locale);
    if (operator === "exists") return items.length > 0 === operand;
    if (operand === null) return items.length === 0;
    return items.some((item) => ({
      eq: () => item === read(operand),
      in: () => operand.map(read).includes(item),
      lt: () => item < read(operand),
      lte: () => item <= read(operand),
      gt: () => item > read(operand),
      gte: () => item >= read(operand),
      startsWith: () => item.startsWith(operand),
      contains: () => (Array.isArray(stored) ? item === operand : item.includes(operand)),
    })[operator]());
  }

  // A filter without tests is left out wherever it stands. Only an empty "or" is a test of its own.
  function isBlank(key, part) {
    if (part === null) return true;
    if (key === "and" || key === "or") return part.every((p) => isBlank("not", p)) && (key === "and" || part.length > 0);
    return Object.entries(part).every(([name, inner]) => key === "not" && isBlank(name, inner));
  }

  function matches(n, filter, locale) {
    return Object.entries(filter).every(([key, part]) => {
      if (isBlank(key, part)) return true;
      if (key === "and") return part.every((p) => matches(n, p, locale));
      if (key === "or") return part.some((p) => !isBlank("not", p) && matches(n, p, locale));
      if (key === "not") return !matches(n, part, locale);
      return Object.entries(part).every(([operator, operand]) => passes(n, key, operator, operand, locale));
    });
  }

  function only(candidates, tree) {
    const fitting = candidates.filter((n) => tree == null || treeOf(n) === tree);
    if (fitting.length > 1) throw new Error("ambiguous");
    return fitting[0];
  }

  const one = (type) => ({ tree, path, uuid, locale }) => {
    if ((path == null) === (uuid == null)) throw new Error("path or uuid");
    return content(only(nodes.filter((n) => (!type || n.type === type) && (n.uuid === uuid || pathOf(n) === path)), tree), locale);
  };

  const list = (type) => (args) => {
    const { tree, parent, under, where, locale } = args;
    const order = (args.orderBy ?? []).map((step) => step.split("_"));
    if (new Set(order.map(([field]) => field)).size < order.length) throw new Error("ordered twice");
    let found = nodes.filter((n) => n.type === type && (tree == null || treeOf(n) === tree) && matches(n, where ?? {}, locale));
    for (const [path, within] of [[parent, children], [under, (n) => below(n, Infinity)]]) {
      if (path == null) continue;
      const top = only(nodes.filter((n) => pathOf(n) === path), tree);
      if (!top) return connection([], args);
      found = found.filter((n) => within(top).includes(n));
    }
    const sign = (direction) => (direction === "DESC" ? -1 : 1);
    if (parent == null || order.length > 0) {
      found.sort((a, b) =>
        order.map(([field, direction]) => sign(direction) * compare(seen(a, field, locale), seen(b, field, locale))).find(Boolean) ??
        sign(order.at(-1)?.[1]) * compare(a.uuid, b.uuid));
    }
    return connection(found, args, locale);
  };

  const rootValue = {
    page: one("Page"),
    person: one("Person"),
    content: one(),
    pageList: list("Page"),
    personList: list("Person"),
    node({ id }) {
      const [, view, locale, uuid] = id.split("/");
      if (!uuid) throw new Error("bad id");
      return view === viewName ? content(find(uuid), locale) : null;
    },
  };
  return { schema, pathOf, run: (document, variableValues) => executeSync({ schema, document, rootValue, variableValues }) };
}
