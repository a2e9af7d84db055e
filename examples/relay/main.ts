import { Environment, Network, fetchQuery, getSingularSelector, type GraphQLResponse } from "relay-runtime";
import Folder, { type queriesFolderQuery } from "./__generated__/queriesFolderQuery.graphql";
import More, { type queriesMoreQuery } from "./__generated__/queriesMoreQuery.graphql";
import Posts, { type queries_posts$data } from "./__generated__/queries_posts.graphql";

const environment = new Environment({
  network: Network.create(async ({ text }, variables) => {
    const response = await fetch(process.env.BLOG_URL!, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ query: text, variables }),
    });
    return (await response.json()) as GraphQLResponse;
  }),
});

// This is what React's usePaginationFragment does. Further pages come through node(id:), which keeps the locale.
async function main(locale?: string) {
  const folder = (await fetchQuery<queriesFolderQuery>(environment, Folder, { path: "/posts", locale }).toPromise())?.content;
  if (!folder) throw new Error("there is no page /posts");
  const children = () => (environment.lookup(getSingularSelector(Posts, folder)!).data as queries_posts$data)._children;
  while (children().pageInfo.hasNextPage) {
    await fetchQuery<queriesMoreQuery>(environment, More, { id: folder.id, after: children().pageInfo.endCursor }).toPromise();
  }
  for (const { node } of children().edges) console.log(node._path, node.title);
}

void main(process.argv[2]);
