import { graphql } from "./generated/gql.js";
import type { TypedDocumentString } from "./generated/graphql.js";

const Latest = graphql(`
  query Latest($locale: String) {
    postList(orderBy: [date_DESC], first: 10, locale: $locale) {
      nodes { title date author { name } }
    }
  }
`);

async function request<Data, Variables>(query: TypedDocumentString<Data, Variables>, variables: Variables): Promise<Data> {
  const response = await fetch(process.env.BLOG_URL!, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ query, variables }),
  });
  const { data, errors } = (await response.json()) as { data: Data; errors?: { message: string }[] };
  if (errors) throw new Error(errors[0].message);
  return data;
}

const { postList } = await request(Latest, { locale: process.argv[2] });
for (const post of postList.nodes) {
  const title: string = post.title; // a required field is never null once it is published
  console.log(`${post.date} ${title}, by ${post.author?.name ?? "nobody"}`);
}
