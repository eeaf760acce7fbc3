/*
 * The squares in view, as pixels. Each row of cells has only four different lines of pixels, which are made once and
 * copied, so a frame costs the same for a hundred cores as for a million.
 */

import { GAPPED } from "./layout.js";
import { mix, STYLE } from "./paint.js";

/** @import { Layout } from "./layout.js" */
/** @import { Paint } from "./paint.js" */
/** @typedef {{pitch: number, left: number, top: number, far: boolean}} Place a cell's size and the wall's corner, in device pixels */

/** Below this many pixels a cell, the gaps between nodes are closed, as they would make a pattern. */
export const CLOSED = 2;
/** With more runs lit than this, the loss of one between two pixels does not show. */
const MOST_ENLARGED = 20000;

/** @param {number} pitch */
export function squareSide(pitch) {
  return pitch < GAPPED ? pitch : pitch - Math.max(Math.floor(pitch / 10), 1);
}

/**
 * The first cell in view and the one after the last, along one axis.
 * @param {number} corner
 * @param {number} pitch
 * @param {number} pixels
 * @param {number} cells
 */
export function inView(corner, pitch, pixels, cells) {
  return [Math.max(Math.floor(-corner / pitch), 0), Math.min(Math.ceil((pixels - corner) / pitch), cells)];
}

/**
 * @param {ImageData} image
 * @param {Layout} layout
 * @param {Paint} paint
 * @param {Place} place
 */
export function rasterise(image, layout, paint, place) {
  const pixels = new Uint32Array(image.data.buffer).fill(paint.background);
  (place.far ? sample : squares)(pixels, image.width, image.height, layout, paint, place);
  if (place.pitch < CLOSED) enlargeLit(pixels, image.width, image.height, layout, paint, place);
}

/** @typedef {(pixels: Uint32Array, width: number, height: number, layout: Layout, paint: Paint, place: Place) => void} Painter */

/** @type {Painter} */
function sample(pixels, width, height, { cells, columns, rows }, { far }, { pitch, left, top }) {
  const column = new Int32Array(width).map((_, x) => Math.floor((x - left) / pitch));
  const [from, to] = [Math.max(left, 0), Math.min(Math.ceil(left + columns * pitch), width)];
  for (let y = Math.max(top, 0), last = -1; y < height; y++) {
    const row = Math.floor((y - top) / pitch);
    if (row >= rows) break;
    if (row === last) pixels.copyWithin(y * width, (y - 1) * width, y * width);
    for (let x = from; row !== last && x < to; x++) {
      const cell = row * columns + column[x];
      let run = cells[cell];
      if (run < 0 && pitch < CLOSED) {
        const before = column[x] ? 1 : 0;
        run = cells[cell - before];
        if (run < 0 && row) run = Math.max(cells[cell - columns], cells[cell - columns - before]);
      }
      if (run >= 0) pixels[y * width + x] = far[run];
    }
    last = row;
  }
}

/** @type {Painter} Give each lit run two pixels by two, so that sampling drops none. */
function enlargeLit(pixels, width, height, layout, { far, lit }, { pitch, left, top }) {
  for (const run of lit && lit.length <= MOST_ENLARGED ? lit : []) {
    const cell = layout.firstCell(run);
    const [x, y] = [Math.floor(left + cell.x * pitch), Math.floor(top + cell.y * pitch)];
    if (x < 0 || y < 0 || x + 1 >= width || y + 1 >= height) continue;
    for (const at of [y * width + x, (y + 1) * width + x]) pixels[at] = pixels[at + 1] = far[run];
  }
}

/** @type {Painter} */
function squares(pixels, width, height, { cells, columns, rows }, paint, place) {
  const { colour, style, background, outline, slowStart } = paint;
  const { pitch, left, top } = place;
  const side = squareSide(pitch);
  const dotFrom = Math.floor((side * 3) / 8) || 1;
  const dotTo = Math.max(side - dotFrom, 2);
  const [firstColumn, endColumn] = inView(left, pitch, width, columns);
  const [firstRow, endRow] = inView(top, pitch, height, rows);
  const [edge, body, dot, gap] = [0, 1, 2, 3].map(() => new Uint32Array(Math.max(endColumn - firstColumn, 0) * pitch));
  const lineLeft = left + firstColumn * pitch;
  const [cutFrom, cutTo] = [Math.max(-lineLeft, 0), Math.max(Math.min(width - lineLeft, edge.length), 0)];

  for (let row = firstRow; row < endRow; row++) {
    for (let column = firstColumn, x = 0; column < endColumn; column++, x += pitch) {
      const cell = row * columns + column;
      const run = cells[cell];
      const bits = run < 0 ? 0 : style[run];
      const fill = run < 0 ? background : colour[run];
      const rim = bits & STYLE.outlined ? outline : fill;
      const centre = bits & STYLE.slow ? slowStart : bits & STYLE.dotted ? background : fill;
      // Gaps within a job are a darker shade of it, so that it reads as one piece.
      const seam = bits & STYLE.joined ? mix(background, fill, 0.72) : background;
      const right = column + 1 < columns && cells[cell + 1] === run ? seam : background;
      const below = row + 1 < rows && cells[cell + columns] === run ? seam : background;
      for (let n = 0; n < side; n++) {
        edge[x + n] = rim;
        body[x + n] = n === 0 || n === side - 1 ? rim : fill;
        dot[x + n] = n >= dotFrom && n < dotTo ? centre : body[x + n];
        gap[x + n] = below;
      }
      for (let n = side; n < pitch; n++) {
        edge[x + n] = body[x + n] = dot[x + n] = right;
        gap[x + n] = right === below ? right : background;
      }
    }
    for (let n = 0, y = top + row * pitch; n < pitch && y < height; n++, y++) {
      const line = n >= side ? gap : n >= dotFrom && n < dotTo ? dot : n === 0 || n === side - 1 ? edge : body;
      if (y >= 0 && cutFrom < cutTo) pixels.set(line.subarray(cutFrom, cutTo), y * width + lineLeft + cutFrom);
    }
  }
}
