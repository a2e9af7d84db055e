import js from "@eslint/js";
import globals from "globals";

const inBrowser = ["internal/editor/static/**", "internal/httpapi/**"];
const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "max-lines": ["error", 400],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { ignores: inBrowser, languageOptions: { globals: globals.node } },
  {
    files: inBrowser.map((folder) => `${folder}/*.js`),
    languageOptions: { globals: globals.browser },
    rules: { "no-restricted-properties": ["error", ...markupSinks.map((property) => ({ property, message: "Set users' text as text." }))] },
  },
  // Browser tests hand functions to the page.
  { files: ["internal/*/browser/*.js"], languageOptions: { globals: globals.browser } },
];
