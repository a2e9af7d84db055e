// Moves rows by dragging. A row's edges stand for the places beside it, and its middle for the inside.

import { moveNode } from "./actions.js";

/** @import { Row } from "./model.js" */

const UNFOLD_AFTER = 700;

/** @param {import("./view.js").TreeView} view */
export function enableDragging(view) {
  const { list, model } = view;
  /** @type {Row | undefined} */
  let dragged;
  /** @type {HTMLElement | undefined} */
  let marked;
  let unfolding = 0;

  /** @param {DragEvent} event */
  function under(event) {
    const element = /** @type {HTMLElement | null} */ (/** @type {Element} */ (event.target).closest(".row"));
    const line = Number(element?.dataset.line);
    const slot = model.slotAt(line);
    const row = view.rowAt(line);
    if (!element || !slot || !row) return undefined;
    const { top, height } = element.getBoundingClientRect();
    const part = (event.clientY - top) / height;
    const open = row.childCount > 0 && model.open.has(row.uuid);
    const zone = !slot.parent ? "inside" : part < 0.25 ? "before" : part > 0.75 && !open ? "after" : "inside";
    return { element, line, slot, row, zone };
  }

  /** Whether a line is the dragged node or lies below it. @param {number} line @returns {boolean} */
  function isDragged(line) {
    const parent = model.slotAt(line)?.parent;
    return view.rowAt(line)?.uuid === dragged?.uuid || (parent ? parent === dragged?.uuid || isDragged(model.lineOf(parent)) : false);
  }

  function unmark() {
    clearTimeout(unfolding);
    delete marked?.dataset.drop;
    marked = undefined;
  }

  list.addEventListener("dragstart", (event) => {
    dragged = under(event)?.row;
    event.dataTransfer?.setData("application/x-treecms-node", dragged?.uuid ?? "");
  });
  /** @param {DragEvent} event */
  function hover(event) {
    const place = dragged && event.dataTransfer?.types.includes("application/x-treecms-node") ? under(event) : undefined;
    if (!place || isDragged(place.line)) return unmark();
    event.preventDefault();
    if (marked === place.element && marked.dataset.drop === place.zone) return;
    unmark();
    marked = place.element;
    marked.dataset.drop = place.zone;
    if (place.zone === "inside") unfolding = setTimeout(() => view.toggle(place.line, true), UNFOLD_AFTER);
  }
  list.addEventListener("dragenter", hover);
  list.addEventListener("dragover", hover);
  list.addEventListener("dragleave", (event) => list.contains(/** @type {Node | null} */ (event.relatedTarget)) || unmark());
  list.addEventListener("dragend", unmark);
  list.addEventListener("drop", (event) => {
    event.preventDefault();
    unmark();
    const place = under(event);
    if (!dragged || !place) return;
    const other = { uuid: place.row.uuid };
    moveNode(view, dragged, place.zone === "inside" ? { parent: other } : { parent: { uuid: place.slot.parent }, [place.zone]: other });
    dragged = undefined;
  });
}
