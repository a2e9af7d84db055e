// The control for an asset, and the showing and choosing of files.

import { download, upload } from "../client/api.js";
import { read, work } from "../client/workspace.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { button, entry, iconButton } from "../ui/widgets.js";

const KEPT_IMAGES = 100;

/** @type {Map<string, Promise<string>>} */
const addresses = new Map();

/** An address for an img of an asset, which may need the token. It is "" for anything but an image. @param {string} path */
export function imageAddress(path) {
  const address = addresses.get(path) ?? download(path).then(async (file) => {
    if (!file?.type.startsWith("image/")) return "";
    // A blob has the editor's origin, which an SVG that is opened on its own must never get.
    return file.type.includes("svg") ? `data:image/svg+xml,${encodeURIComponent(await file.text())}` : URL.createObjectURL(file);
  });
  addresses.set(path, address);
  for (const [old, made] of [...addresses].slice(0, -KEPT_IMAGES)) {
    addresses.delete(old);
    made.then(URL.revokeObjectURL);
  }
  return address;
}

/**
 * A button that uploads a chosen file. Files dropped or pasted on the zone are uploaded too.
 * @param {string} label @param {HTMLElement} zone @param {(asset: Awaited<ReturnType<typeof upload>>, file: File) => unknown} uploaded
 */
export function uploader(label, zone, uploaded) {
  const text = h("span", {}, label);
  /** @param {Event} event @param {FileList | null | undefined} files */
  async function take(event, files) {
    if (!files?.length || input.matches(":disabled")) return;
    event.preventDefault();
    text.textContent = "Uploading…";
    try {
      for (const file of [...files]) await uploaded(await upload(work.forest, file), file);
    } finally {
      text.textContent = label;
      input.value = "";
    }
  }
  /** @type {HTMLInputElement} */
  const input = h("input", { type: "file", hidden: true, onchange: (event) => take(event, input.files) });
  zone.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
  zone.addEventListener("drop", (event) => take(event, event.dataTransfer?.files));
  // Text that is copied from a word processor comes with a picture of itself.
  zone.addEventListener("paste", (event) => event.clipboardData?.types.includes("text/plain") || take(event, event.clipboardData?.files));
  return [input, button([icon("upload"), text], () => input.click(), "small")];
}

/** @param {number} bytes */
const sizeText = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

/** @type {import("./field.js").Control} */
export function assetControl({ field, value, set, label }) {
  const shown = h("div", { class: "bar grow" });
  const clear = iconButton("close", `Clear ${label}`, () => change(undefined));
  const element = h("div", { class: "bar well", role: "group", "aria-label": label });

  /** @param {string | undefined} id */
  function change(id) {
    set((value = id));
    return draw();
  }

  async function draw() {
    const id = value;
    clear.hidden = !id || Boolean(field.list);
    fill(shown, h("span", { class: "hint" }, id ? "…" : "Drop a file here"));
    if (!id) return;
    const { asset } = await read("asset(id: $id) { url contentType size width height }", { id });
    const src = asset?.contentType.startsWith("image/") && (await imageAddress(asset.url));
    if (id !== value) return;
    const facts = asset && [sizeText(asset.size), asset.width && `${asset.width} × ${asset.height}`].filter(Boolean).join(" · ");
    fill(shown, src ? h("img", { src, alt: label, class: "thumbnail" }) : icon("page"), entry(asset?.contentType ?? "A missing file", facts));
  }
  fill(element, shown, uploader("Upload…", element, ({ id }) => change(id)), clear);
  draw();
  return element;
}
