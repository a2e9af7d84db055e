import { createHash } from "node:crypto";
import { ApolloClient, HttpLink, InMemoryCache } from "@apollo/client";
import { PersistedQueryLink } from "@apollo/client/link/persisted-queries";
import { authorization } from "./request.js";

/**
 * Returns an Apollo Client that sends each query as a short GET, which a CDN can cache.
 * The cache needs no configuration, because a node has another `id` in each locale and view.
 * @param {string} uri /graphql, or one view of a typed schema, such as /graphql/blog?at=draft
 * @param {string} [token]
 */
export function createApollo(uri, token) {
  const persisted = new PersistedQueryLink({
    sha256: (query) => createHash("sha256").update(query).digest("hex"),
    useGETForHashedQueries: true,
  });
  return new ApolloClient({
    cache: new InMemoryCache(),
    link: persisted.concat(new HttpLink({ uri, headers: authorization(token) })),
  });
}
