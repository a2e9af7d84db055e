// Shows the server's HTML without trusting it: it is parsed apart from the page, and only text and harmless elements are copied over.

import { h } from "../ui/dom.js";
import { imageAddress } from "./asset.js";

const ELEMENTS = new Set(("p br hr h1 h2 h3 h4 h5 h6 ul ol li dl dt dd blockquote pre code kbd em strong b i del s sub sup mark " +
  "table thead tbody tr th td caption figure figcaption details summary").split(" "));
const ATTRIBUTES = ["align", "start", "colspan", "rowspan"];

const policy = /** @type {any} */ (window).trustedTypes?.createPolicy("markdown", { createHTML: String });

/** @param {Element} source */
function image(source) {
  const path = source.getAttribute("src") ?? "";
  const alt = source.getAttribute("alt") ?? "";
  const standIn = h("span", { class: "badge", title: path }, `Image: ${alt || path}`);
  if (/^\/assets\/[^/]+\/[0-9a-f]{40}(\/[^/]*)?$/.test(path)) imageAddress(path).then((src) => src && standIn.replaceWith(h("img", { src, alt })));
  return standIn;
}

/** @param {Node} source @returns {Node | string} */
function copy(source) {
  if (!(source instanceof Element)) return source instanceof Text ? source.data : "";
  const tag = source.localName;
  if (tag === "img") return image(source);
  if (tag === "input") return source.hasAttribute("checked") ? "☑" : "☐";
  const element = ELEMENTS.has(tag) ? document.createElement(tag) : h("span", tag === "a" ? { class: "link", title: source.getAttribute("href") } : {});
  for (const name of ATTRIBUTES) if (source.hasAttribute(name)) element.setAttribute(name, source.getAttribute(name) ?? "");
  for (const child of source.childNodes) element.append(copy(child));
  return element;
}

/** @param {string} html */
export function inertCopy(html) {
  const fragment = new DocumentFragment();
  for (const child of new DOMParser().parseFromString(policy?.createHTML(html) ?? html, "text/html").body.childNodes) fragment.append(copy(child));
  return fragment;
}
