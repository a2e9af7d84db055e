/**
 * @typedef {object} StoredNode
 * @property {string} uuid
 * @property {string} name a root has its tree's
 * @property {string} position
 * @property {{uuid: string} | null} parent
 * @property {Record<string, unknown>} attributes
 */

/**
 * A forest's published content in one locale. It is plain JSON, to keep in a file or in IndexedDB.
 * @typedef {{forest: string, locale?: string, token?: string, nodes?: Record<string, StoredNode>}} Copy
 */

const query = `query ($forest: String!, $locale: String, $token: String, $first: Int) {
  forest(name: $forest, locale: $locale) {
    sync(token: $token, first: $first) { nodes { uuid name position parent { uuid } attributes } removed token hasMore }
  }
}`;

/**
 * Returns an up-to-date copy, fetching only what has changed. If the network fails, the old copy is still whole.
 * @param {(query: string, variables: object) => Promise<any>} request from request.js
 * @param {Copy} copy at first, just `{forest}`
 * @param {number} [first] the size of a page
 * @returns {Promise<Copy>}
 */
export async function pull(request, { forest, locale, token, nodes }, first = 1000) {
  nodes = { ...nodes };
  for (;;) {
    let data;
    try {
      data = await request(query, { forest, locale, token, first });
    } catch (/** @type {any} */ error) {
      // The server refuses a token from before a prune. Start again.
      if (token && error.cause?.extensions?.code === "BAD_REQUEST") return pull(request, { forest, locale }, first);
      throw error;
    }
    if (!data.forest) throw new Error(`there is no forest ${forest}, or it is private`);
    const page = data.forest.sync;
    for (const uuid of page.removed) delete nodes[uuid];
    for (const node of page.nodes) nodes[node.uuid] = node;
    token = page.token;
    if (!page.hasMore) return { forest, locale, token, nodes };
  }
}

/**
 * Lists a tree's nodes in document order. Paths are worked out here, since a move sends only the node that moved.
 * @param {Copy} copy
 * @param {string} tree
 * @returns {{path: string, attributes: Record<string, unknown>}[]}
 */
export function pages(copy, tree) {
  // Positions compare as plain strings, not by locale.
  const nodes = Object.values(copy.nodes ?? {}).sort((a, b) => Number(a.position > b.position) - Number(a.position < b.position));
  /** @type {Record<string, StoredNode[]>} */
  const children = {};
  for (const node of nodes) if (node.parent) (children[node.parent.uuid] ??= []).push(node);

  /** @type {(node: StoredNode, path: string) => ReturnType<typeof pages>} */
  const below = ({ uuid, attributes }, path) => [
    { path: path || "/", attributes },
    ...(children[uuid] ?? []).flatMap((child) => below(child, `${path}/${child.name}`)),
  ];
  const root = nodes.find((node) => !node.parent && node.name === tree);
  return root ? below(root, "") : [];
}
