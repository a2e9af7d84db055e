/**
 * Returns a function that sends one GraphQL operation, and gives its data or throws.
 * @param {string} url such as http://127.0.0.1:8080/graphql
 * @param {string} [token] not needed for the published content of a public forest
 */
export function connect(url, token) {
  /**
   * @param {string} query
   * @param {object} [variables]
   * @returns {Promise<any>}
   */
  return async function request(query, variables) {
    const response = await fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...authorization(token) },
      body: JSON.stringify({ query, variables }),
    });
    const { data, errors } = /** @type {{data: object, errors?: {message: string}[]}} */ (await response.json());
    // A mutation that changed nothing says why in its payload.
    const refusals = Object.values(data ?? {}).flatMap((payload) => payload?.userErrors ?? []);
    const [first] = errors ?? refusals;
    if (first) throw new Error(first.message, { cause: first });
    return data;
  };
}

/**
 * @param {string} [token]
 * @returns {Record<string, string>}
 */
export function authorization(token) {
  return token ? { Authorization: `Bearer ${token}` } : {};
}
