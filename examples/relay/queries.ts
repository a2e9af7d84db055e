// The Relay compiler reads these. Without Relay's Babel plugin, main.ts imports what it writes.
import { graphql } from "relay-runtime";

graphql`
  query queriesFolderQuery($path: String!, $locale: String) {
    content(path: $path, locale: $locale) { id ...queries_posts }
  }
`;

graphql`
  fragment queries_posts on Content
  @refetchable(queryName: "queriesMoreQuery")
  @argumentDefinitions(first: { type: "Int", defaultValue: 1 }, after: { type: "String" }) {
    _children(first: $first, after: $after) @connection(key: "Folder__children") {
      edges { node { _path ... on Post { title } } }
      pageInfo { hasNextPage endCursor }
    }
  }
`;
