// Requests to the server. One that finds its token expired waits for a new sign-in, and is then sent again.

import { randomKey, sleep } from "../ui/dom.js";
import { parse } from "./json.js";

const TOKEN = "treecms.token";
const TRANSIENT = ["NETWORK", "UNAVAILABLE", "OUTCOME_UNKNOWN"];
const RETRY_DELAYS = [300, 1000];

/** Each variable has one type in all operations, so they need not declare them. @type {Record<string, string>} */
const VARIABLES = {
  after: "String", allowDataLoss: "Boolean!", at: "DateTime!", base: "ID!", code: "String!", contentTypes: "Boolean!", dryRun: "Boolean!",
  editor: "ID!", edits: "[Edit!]!", expires: "DateTime!", first: "Int!", forest: "String!", from: "At!", id: "ID!", idempotencyKey: "String!",
  index: "Int!", locale: "String", locales: "[String!]!", message: "String!", name: "String!", nodeID: "NodeID!", nodes: "[NodeRef!]!", path: "String!",
  public: "Boolean!", resolutions: "[Resolution!]!", revision: "ID!", role: "Role!", scope: "[NodeRef!]", sdl: "String!", source: "String",
  subtree: "Boolean!", templates: "Boolean!", text: "String!", types: "[String!]", uuid: "UUID!", uuids: "[UUID!]!", view: "At!",
};

export const CONFLICTS = "conflicts { key kind uuid tree path field locale base mine theirs }";
export const PAGE_INFO = "pageInfo { hasNextPage endCursor }";

export class ApiError extends Error {
  /** @param {{message: string, code: string, path?: string[] | null}} problem @param {any} [payload] of a mutation that was refused */
  constructor({ message, code, path }, payload) {
    super(message);
    this.code = code;
    this.path = path ?? [];
    this.payload = payload;
  }
}

/** @param {unknown} error @param {...string} codes @returns {error is ApiError} */
export const failedWith = (error, ...codes) => error instanceof ApiError && codes.includes(error.code);

/** Whether a write that failed in this way may have been applied. @param {unknown} error */
export const isUncertain = (error) => failedWith(error, ...TRANSIENT, "INTERNAL");

export const credentials = {
  get: () => localStorage.getItem(TOKEN) ?? "",
  /** @param {string} secret */
  set: (secret) => localStorage.setItem(TOKEN, secret),
  clear: () => localStorage.removeItem(TOKEN),
  /** Asks for another token, and tells whether one was given. */
  renew: async () => false,
};

/** @param {string} secret @returns {Record<string, string>} */
const authorization = (secret) => (secret ? { Authorization: `Bearer ${secret}` } : {});

/** Posts once, and returns the whole answer. @param {string} path @param {Blob | object} body @param {string} secret */
export async function post(path, body, secret) {
  const file = body instanceof Blob;
  const headers = { ...authorization(secret), "Content-Type": file ? "application/octet-stream" : "application/json" };
  try {
    const response = await fetch(path, { method: "POST", headers, body: file ? body : JSON.stringify(body), signal: file ? null : AbortSignal.timeout(130_000) });
    return parse(await response.text());
  } catch {
    throw new ApiError({ code: "NETWORK", message: "The server cannot be reached. Try again in a moment." });
  }
}

/** @param {any} answer */
export function dataOf({ data, errors }) {
  if (errors) throw new ApiError({ message: errors[0].message, code: errors[0].extensions?.code });
  return data;
}

/** @param {string} path @param {Blob | object} body @param {boolean} repeatable whether sending it twice does no harm */
async function send(path, body, repeatable) {
  for (const delays = repeatable ? [...RETRY_DELAYS] : []; ; ) {
    const secret = credentials.get();
    try {
      return dataOf(await post(path, body, secret));
    } catch (error) {
      if (failedWith(error, "UNAUTHENTICATED") && (secret !== credentials.get() || (await credentials.renew()))) continue;
      const delay = delays.shift();
      if (!delay || !failedWith(error, ...TRANSIENT)) throw error;
      await sleep(delay);
    }
  }
}

/** Makes a request's body. @param {string} kind @param {string} fields @param {Record<string, unknown>} variables */
export function operation(kind, fields, variables) {
  const declared = [...new Set(fields.match(/\$\w+/g))].map((name) => `${name}: ${VARIABLES[name.slice(1)]}`).join(", ");
  return { query: `${kind}${declared && `(${declared})`} { ${fields} }`, variables };
}

/** @param {string} fields @param {Record<string, unknown>} [variables] */
export const query = (fields, variables = {}) => send("/graphql", operation("query", fields, variables), true);

/** Runs a mutation with the arguments that are defined, and throws its user error. @param {string} name @param {Record<string, unknown>} args */
export async function mutate(name, args, fields = "") {
  const given = Object.keys(args).filter((key) => args[key] !== undefined).map((key) => `${key}: $${key}`);
  const body = operation("mutation", `result: ${name}(${given.join(", ")}) { ${fields} userErrors { code message path } }`, args);
  const { result } = await send("/graphql", body, "idempotencyKey" in args);
  if (result.userErrors.length > 0) throw new ApiError(result.userErrors[0], result);
  return result;
}

/** The keys of writes whose outcome is not known, so that trying one again applies it once. @type {Map<string, string>} */
const unsettled = new Map();

/** Runs a mutation with an idempotency key. @param {string} name @param {Record<string, unknown>} args */
export async function mutateOnce(name, args, fields = "") {
  const write = JSON.stringify([name, args]);
  const idempotencyKey = unsettled.get(write) ?? randomKey();
  unsettled.delete(write);
  try {
    return await mutate(name, { ...args, idempotencyKey }, fields);
  } catch (error) {
    if (isUncertain(error)) unsettled.set(write, idempotencyKey);
    throw error;
  }
}

/** @param {string} forest @param {File} file @returns {Promise<{id: string, url: string, contentType: string}>} */
export const upload = (forest, file) => send(`/assets/${encodeURIComponent(forest)}`, file, true);

/** Reads a file that may need the token, or gives null. @param {string} path */
export async function download(path) {
  const response = await fetch(path, { headers: authorization(credentials.get()) }).catch(() => null);
  return response?.ok ? response.blob() : null;
}
