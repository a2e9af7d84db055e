// Line icons on a grid of 20 by 20.

const ring = "M10 3a7 7 0 1 0 0 14a7 7 0 0 0 0-14";

const paths = {
  tree: "M3 3h6v4H3zM11 8h6v4h-6zM11 14h6v4h-6zM6 7v9h5M6 10h5",
  page: "M5 2.5h6.5L15 6v11.5H5zM11 3v3.5h4",
  folder: "M2.5 4.5h5l2 2h8v9h-15z",
  changes: "M10 3v8M6 7h8M6 16h8",
  history: "M3 10a7 7 0 1 0 2.2-5.1L3 7M3 3.5V7h3.5M10 6.5V10l2.5 2",
  clock: `${ring}M10 6v4l3 2`,
  trash: "M3.5 5.5h13M8 5.5V3h4v2.5M5 5.5l1 11.5h8l1-11.5",
  types: "M3 3h6v6H3zM3 12h6v5H3zM12 4h5M12 8h5M12 12h5M12 16h5",
  code: "M7 6l-4 4 4 4M13 6l4 4-4 4",
  key: "M6.5 10a3.5 3.5 0 1 0 0 7a3.5 3.5 0 0 0 0-7M9 11l8-8M14 6l2.5 2.5",
  search: "M9 3.5a5.5 5.5 0 1 0 0 11a5.5 5.5 0 0 0 0-11M13 13l4 4",
  branch: "M6 3v14M14 4v2c0 4-8 3-8 8",
  user: "M10 3a3.2 3.2 0 1 0 0 6.4A3.2 3.2 0 0 0 10 3M4 17c0-6 12-6 12 0",
  plus: "M10 4v12M4 10h12",
  close: "M5 5l10 10M15 5L5 15",
  check: "M4 10.5l4 4 8-9",
  right: "M8 5l5 5-5 5",
  left: "M12 5l-5 5 5 5",
  down: "M5 8l5 5 5-5",
  up: "M5 12l5-5 5 5",
  more: "M4 10h1v.5H4zM9.5 10h1v.5h-1zM15 10h1v.5h-1z",
  upload: "M10 13V3M6 7l4-4 4 4M3.5 13v4h13v-4",
  help: `${ring}M8 8c0-2.5 4-2.5 4 0c0 1.5-2 1.5-2 3M10 13.7v.1`,
};

/** @typedef {keyof typeof paths} IconName */

/** @param {IconName} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", paths[name]);
  return svg;
}
