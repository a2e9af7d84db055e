import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/**
 * Returns a function that runs Node.js, or a program of `npm ci`, in an example's folder, and gives its output.
 * @param {string} folder
 * @param {string} url the typed schema's
 */
export function runIn(folder, url) {
  /** @type {(program: string, ...args: string[]) => string} */
  return (program, ...args) =>
    execFileSync(program === "node" ? process.execPath : fileURLToPath(new URL(`../../node_modules/.bin/${program}`, import.meta.url)), args, {
      cwd: new URL(`../${folder}`, import.meta.url),
      env: { ...process.env, BLOG_URL: url },
      encoding: "utf8",
    });
}
