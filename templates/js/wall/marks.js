/* The marks on nodes that need attention and on jobs with a finding. mosaic/site/_marks.py has their shapes. */

import { STYLE } from "./paint.js";
import { squareSide } from "./raster.js";

/** @import { Layout } from "./layout.js" */
/** @import { Paint } from "./paint.js" */
/** @import { Place } from "./raster.js" */

/** The side of a mark in ems: among a great many, on a node that is too small for it, and at most. */
const SIDE = { least: 0.2, usual: 0.8, most: 1.5 };

/** @type {WeakMap<Layout, Map<string, number[]>>} */
const tilesByMark = new WeakMap();

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Layout} layout
 * @param {Paint} paint
 * @param {Place} place
 * @param {number} em
 */
export function drawMarks(pen, layout, paint, place, em) {
  const { marks, ringed } = layout.scene.colours;
  const area = Math.max(pen.canvas.width * pen.canvas.height, layout.cells.length * place.pitch ** 2);
  const { litNodes } = paint;
  /** @param {number} tile */
  const isLit = (tile) => !litNodes || litNodes[layout.node[tile]] > 0;
  pen.save();
  pen.lineJoin = "round";
  if (!place.far) drawCorners(pen, layout, paint, place, em);
  for (const [name, all] of markedTiles(layout)) {
    if (name === "down" && !place.far) continue;
    const { colour, points, filled, share } = marks[name];
    const tiles = all.filter(isLit);
    const side = Math.min(Math.max(Math.sqrt((share * area) / tiles.length), SIDE.least * em), SIDE.usual * em);
    const path = new Path2D();
    let smallest = Number.POSITIVE_INFINITY;
    for (const box of boxes(pen, layout, place, tiles, em)) {
      const inside = Math.min(0.6 * box.width, 0.6 * box.height, SIDE.most * em);
      const covers = name === "down" || name === "failing";
      const [width, height] = [box.width, box.height].map((length) => Math.max(covers ? length : inside, side));
      for (const [n, [x, y]] of points.entries()) {
        path[n ? "lineTo" : "moveTo"](Math.round(box.x + (x - 0.5) * width), Math.round(box.y + (y - 0.5) * height));
      }
      path.closePath();
      smallest = Math.min(smallest, width, height);
    }
    const thickness = Math.min(Math.max(smallest / 9, 1), 0.2 * em);
    if (smallest >= 0.35 * em) stroke(pen, path, "#000", (filled ? 0 : thickness) + 0.16 * em);
    if (filled) Object.assign(pen, { fillStyle: colour }).fill(path);
    else stroke(pen, path, colour, thickness);
  }
  if (place.far) {
    const few = paint.lit && paint.lit.length <= 64 * ringed && new Set(paint.lit.map((run) => layout.tileOf[run]));
    const tiles = few && few.size <= ringed ? [...few] : (markedTiles(layout).get("down") ?? []).filter(isLit);
    if (tiles.length <= ringed) drawRings(pen, boxes(pen, layout, place, tiles, em), em);
  }
  pen.restore();
}

/**
 * The tiles that have each mark, worst last.
 * @param {Layout} layout
 */
function markedTiles(layout) {
  const known = tilesByMark.get(layout);
  if (known) return known;
  const entries = Object.entries(layout.scene.marked).reverse();
  const markOf = new Map(entries.flatMap(([name, nodes]) => nodes.map((node) => [node, name])));
  /** @type {Map<string, number[]>} */
  const tiles = new Map(entries.map(([name]) => [name, []]));
  for (const [tile, node] of layout.node.entries())
    if (layout.size[tile]) tiles.get(markOf.get(node) ?? "")?.push(tile);
  tilesByMark.set(layout, tiles);
  return tiles;
}

/**
 * The middle and size, in pixels, of each of these tiles that is on the canvas.
 * @param {CanvasRenderingContext2D} pen
 * @param {Layout} layout
 * @param {Place} place
 * @param {number[]} tiles
 * @param {number} em
 */
function boxes({ canvas }, layout, { pitch, left, top, far }, tiles, em) {
  const gap = far ? 0 : pitch - squareSide(pitch);
  const all = tiles.map((tile) => {
    const width = layout.width[tile] * pitch - gap;
    const height = Math.ceil(layout.size[tile] / (layout.width[tile] || 1)) * pitch - gap;
    return {
      x: left + layout.x[tile] * pitch + width / 2,
      y: top + layout.y[tile] * pitch + height / 2,
      width,
      height,
    };
  });
  return all.filter(
    ({ x, y, width, height }) =>
      Math.abs(x - canvas.width / 2) < canvas.width / 2 + width + em &&
      Math.abs(y - canvas.height / 2) < canvas.height / 2 + height + em,
  );
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {ReturnType<typeof boxes>} around
 * @param {number} em
 */
function drawRings(pen, around, em) {
  const path = new Path2D();
  for (const { x, y, width, height } of around) {
    if (width * height > 0.4 * em ** 2) continue;
    const radius = Math.max(Math.hypot(width, height) / 2, 0.6 * em) + 0.4 * em;
    path.moveTo(x + radius, y);
    path.arc(x, y, radius, 0, 2 * Math.PI);
  }
  stroke(pen, path, "#000", 0.3 * em);
  stroke(pen, path, "#fff", 0.14 * em);
}

/**
 * Fold down a corner of the first square of each run whose job has a finding.
 * @param {CanvasRenderingContext2D} pen
 * @param {Layout} layout
 * @param {Paint} paint
 * @param {Place} place
 * @param {number} em
 */
function drawCorners(pen, layout, { style }, { pitch, left, top }, em) {
  const { order, colours } = layout.scene;
  const side = squareSide(pitch);
  const length = Math.round(Math.min(side / 2, 0.25 * side + 0.2 * em));
  pen.fillStyle = colours.finding;
  for (let n = 0; n < order.length; n++) {
    const run = order[n];
    if (!(style[run] & STYLE.flagged)) continue;
    const cell = layout.firstCell(run);
    const [x, y] = [left + cell.x * pitch + side, top + cell.y * pitch];
    if (x < 0 || y + length < 0 || x - length > pen.canvas.width || y > pen.canvas.height) continue;
    if (layout.cells[cell.y * layout.columns + cell.x] !== run) continue;
    pen.beginPath();
    pen.moveTo(x - length, y);
    pen.lineTo(x, y);
    pen.lineTo(x, y + length);
    pen.fill();
  }
}

/** @type {(pen: CanvasRenderingContext2D, path: Path2D, colour: string, width: number) => void} */
const stroke = (pen, path, strokeStyle, lineWidth) => Object.assign(pen, { strokeStyle, lineWidth }).stroke(path);
