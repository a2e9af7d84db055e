import { connect } from "../request.js";

export const endpoint = `${process.env.TREECMS_URL}/graphql`;
export const token = process.env.TREECMS_TOKEN;
export const admin = connect(endpoint, token);

// The tutorial's types, and one field of every other kind for the code generators.
const sdl = `
  type Post implements Titled @index(by: ["date"]) {
    title: String! @localized
    date: Date
    body: Markdown @localized
    author: Author
    tags: [String!]  kind: Kind  views: Long  words: Int  rating: Float  pinned: Boolean  reviewed: DateTime
    extra: JSON  cover: Asset  blocks: [Block!]  related: [Titled!]
  }
  type Author { name: String! }
  interface Titled { title: String! }
  enum Kind { NEWS ESSAY }
  union Block = Quote | Gallery
  type Quote @embedded { text: String! }
  type Gallery @embedded { images: [Asset!] }`;

/** @param {string} path */
export const at = (path) => ({ path: `site:${path}` });

/**
 * Makes a public forest with two published posts in English and German.
 * @param {string} forest
 */
export async function createBlog(forest) {
  /** @type {(parameters: string, call: string, variables?: object) => Promise<any>} */
  const mutate = async (parameters, call, variables) =>
    (await admin(`mutation ($forest: String! ${parameters}) { result: ${call} }`, { forest, ...variables })).result;
  const commit = "{ revision { id } userErrors { message } }";
  const blog = {
    forest,
    typed: `${endpoint}/${forest}`,
    /** @type {(...edits: object[]) => Promise<string>} */
    edit: async (...edits) => (await mutate("$edits: [Edit!]!", `edit(forest: $forest, edits: $edits) ${commit}`, { edits })).revision.id,
    /** @type {() => Promise<string>} */
    publish: async () => (await mutate("", `publish(forest: $forest) ${commit}`)).revision.id,
    /** @param {string} path */
    unpublish: (path) => mutate("$node: NodeRef!", `unpublish(forest: $forest, nodes: [$node]) ${commit}`, { node: at(path) }),
  };
  await mutate("", `createForest(name: $forest, public: true, locales: ["en", "de"]) { userErrors { message } }`);
  await mutate("", `createTree(forest: $forest, name: "site") ${commit}`);
  await mutate("$sdl: String!", `setContentTypes(forest: $forest, sdl: $sdl) ${commit}`, { sdl });
  const author = crypto.randomUUID();
  await blog.edit(
    { add: { parent: at("/"), name: "team", uuid: author, type: "Author", attributes: { name: "Editorial team" } } },
    { add: { parent: at("/"), name: "posts" } },
    { add: { parent: at("/posts"), name: "frost", type: "Post", attributes: { title: "Frost", date: "2026-11-02", author } } },
    { add: { parent: at("/posts"), name: "snow", type: "Post", attributes: { title: "Snow", date: "2026-12-05" } } },
    { update: { node: at("/posts/frost"), locale: "de", set: { title: "Raureif" } } },
    { update: { node: at("/posts/snow"), locale: "de", set: { title: "Schnee" } } },
  );
  return { ...blog, published: await blog.publish() };
}
