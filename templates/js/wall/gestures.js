/* Mouse, touch and keyboard on the canvas. */

import { bookmark, cellOf } from "./places.js";

/** @import { Point, Stage } from "./stage.js" */

/**
 * @typedef {object} Reactions
 * @property {(cell: Point | null, pinned?: boolean) => void} point a cell, or none, is pointed at
 * @property {(cell: Point, apart: boolean) => void} open `apart` asks for a new tab
 * @property {(cell: Point) => void} tap
 * @property {() => void} moved
 */

export const ZOOM_STEP = 1.6;
const DRAG = 6;
/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** @type {Record<string, number | undefined>} */
const ZOOMS = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, 0: 0 };

/**
 * @param {Stage} stage
 * @param {Reactions} on
 */
export function listenToPointers(stage, on) {
  const { canvas } = stage;
  /** @type {Map<number, Point>} */
  const down = new Map();
  let travelled = 0;

  /** @type {Stage["move"]} */
  const move = (...how) => {
    stage.move(...how);
    on.point(null);
    on.moved();
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    travelled = down.size ? DRAG : 0;
    down.set(event.pointerId, { x: event.x, y: event.y });
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const last = down.get(event.pointerId);
    if (!last) return on.point(stage.cellAt(event));
    const [other] = [...down.values()].filter((point) => point !== last);
    const by = { x: event.x - last.x, y: event.y - last.y };
    down.set(event.pointerId, { x: event.x, y: event.y });
    travelled += Math.hypot(by.x, by.y);
    if (other) move(distance(event, other) / distance(last, other), other);
    else if (travelled >= DRAG) move(1, event, by);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!down.delete(event.pointerId) || travelled >= DRAG) return;
    const cell = stage.cellAt(event);
    if (event.pointerType === "touch") on.tap(cell);
    else on.open(cell, event.ctrlKey || event.metaKey || event.button === 1);
  });
  canvas.addEventListener("pointercancel", (event) => down.delete(event.pointerId));
  canvas.addEventListener("pointerleave", (event) => event.pointerType === "touch" || on.point(null));
  // A finger never leaves, so its tooltip closes at a touch on anything but the wall and the tooltip's links.
  addEventListener("pointerdown", ({ target }) => {
    if (target instanceof Element && !target.closest("canvas, #tooltip")) on.point(null);
  });
  document.getElementById("tooltip")?.addEventListener("click", () => on.point(null));
  addEventListener("scroll", () => document.querySelector("#tooltip[data-pinned]:not([hidden])") && on.point(null));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    move(Math.exp(-pixels / (event.ctrlKey ? 100 : 400)), event, { x: -event.deltaX, y: 0 });
  });
}

/**
 * @param {Stage} stage
 * @param {Reactions} on
 */
export function listenToKeys(stage, on) {
  /** @type {import("./places.js").Bookmark | null} */
  let noted = null;

  stage.canvas.addEventListener("blur", () => noted && on.point(null));
  stage.canvas.addEventListener("keydown", (event) => {
    const [arrow, zoom, layout] = [ARROWS[event.key], ZOOMS[event.key], stage.layout];
    if (!layout?.node.length || event.ctrlKey || event.metaKey || event.altKey) return;
    let cursor = noted && cellOf(layout, noted);
    if (arrow) {
      cursor = cursor ? step(layout, cursor, arrow, event.shiftKey) : { x: layout.x[0], y: layout.y[0] };
      reveal(stage, cursor);
    } else if (zoom !== undefined) stage.move(zoom, cursor ? stage.pointOf(cursor) : undefined);
    else if (event.key === "Enter" && cursor) on.open(cursor, false);
    else if (event.key === "Escape") cursor = null;
    else return;
    event.preventDefault();
    noted = cursor && bookmark(layout, cursor);
    on.point(cursor);
    on.moved();
  });
}

/**
 * The next square in a direction, or the first of the next node. Sideways it goes on as text does.
 * @param {import("./layout.js").Layout} layout
 * @param {Point} from
 * @param {[number, number]} direction
 * @param {boolean} byNode
 */
function step({ cells, columns, tileOf }, from, [across, down], byNode) {
  const start = from.y * columns + from.x;
  /** @param {number} cell */
  const stops = (cell) => cells[cell] >= 0 && !(byNode && tileOf[cells[cell]] === tileOf[cells[start]]);
  const stride = across + down * columns;
  for (let cell = start + stride; cell >= 0 && cell < cells.length; cell += stride) {
    if (stops(cell)) return { x: cell % columns, y: Math.floor(cell / columns) };
  }
  return from;
}

/**
 * Pan until a cell is in view.
 * @param {Stage} stage
 * @param {Point} cell
 */
function reveal(stage, cell) {
  const [{ x, y }, box] = [stage.pointOf(cell), stage.canvas.getBoundingClientRect()];
  /** @type {(at: number, low: number, high: number) => number} */
  const back = (at, low, high) => Math.max(low + 60 - at, 0) + Math.min(high - 60 - at, 0);
  stage.move(1, undefined, { x: back(x, box.left, box.right), y: back(y, box.top, box.bottom) });
}

/** @type {(a: Point, b: Point) => number} */
const distance = (a, b) => Math.max(Math.hypot(a.x - b.x, a.y - b.y), 1);
