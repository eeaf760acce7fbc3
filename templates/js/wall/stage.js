/* The canvas, and the part of the wall that it looks at. */

import { GAPPED, Layout, NEAR } from "./layout.js";
import { drawNames } from "./lettering.js";
import { drawMarks } from "./marks.js";
import { mix, WHITE } from "./paint.js";
import { nodeKey, tileOfNode } from "./places.js";
import { CLOSED, rasterise, squareSide } from "./raster.js";

/** @import { Badges } from "./lettering.js" */
/** @import { Paint } from "./paint.js" */
/** @import { Scene } from "./scene.js" */
/** @typedef {{x: number, y: number}} Point */

const CLOSEST = 5;

export class Stage {
  /** @type {Layout | null} */
  layout = null;
  /**
   * A zoom of 1 shows the whole wall. The point in the middle is `x` and `y` cells from a tile's corner, so that it is
   * at the same node however the wall is laid out. `node` finds that tile again in new data.
   */
  camera = { zoom: 1, tile: 0, x: 0, y: 0, node: "" };
  /** @type {Scene | null} */
  #scene = null;
  /** @type {{paint: Paint, badges: Badges | null} | null} */
  #look = null;
  /** @type {{cell: Point, runs: number[]} | null} */
  #focus = null;
  /** @type {ImageData | null} */
  #image = null;
  #em = 16;
  #request = 0;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.frame = /** @type {HTMLElement} */ (canvas.parentElement);
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  /**
   * @param {Scene} scene
   * @param {Paint} paint
   * @param {Badges | null} badges
   */
  show(scene, paint, badges) {
    this.#look = { paint, badges };
    this.#focus = null;
    this.#scene = scene;
    this.fit();
  }

  /** Lay the scene out for the canvas's size, if either has changed, and draw it. */
  fit() {
    const scene = this.#scene;
    const box = this.frame.getBoundingClientRect();
    const [width, height] = [box.width, box.height].map((length) => Math.floor(length * devicePixelRatio));
    if (!scene || !width || !height) return;
    if (width !== this.#image?.width || height !== this.#image.height) {
      Object.assign(this.canvas, { width, height });
      // A canvas that is stretched by even part of a pixel has blurred squares.
      Object.assign(this.canvas.style, {
        width: `${width / devicePixelRatio}px`,
        height: `${height / devicePixelRatio}px`,
      });
      this.#image = new ImageData(width, height);
      this.layout = null;
    }
    this.#em = Number.parseFloat(getComputedStyle(document.documentElement).fontSize) * devicePixelRatio;
    if (this.layout?.scene !== scene) this.layout = new Layout(scene, width, height, this.#em);
    this.camera.node ||= this.camera.zoom > 1 ? nodeKey(this.layout, this.camera.tile) : "";
    if (this.camera.node)
      this.camera.tile = tileOfNode(this.layout, this.camera.node, this.camera.tile) ?? this.camera.tile;
    this.#draw();
  }

  /** @returns {import("./raster.js").Place} */
  get place() {
    const { pitch: whole = 1, columns = 1, rows = 1, x = [], y = [] } = this.layout ?? {};
    const scale = whole * this.camera.zoom;
    const pitch = scale < GAPPED ? scale : Math.round(scale);
    /** @type {(pixels: number, length: number, middle: number, slack: number) => number} */
    const corner = (pixels, length, middle, slack) =>
      Math.round(length <= pixels ? (pixels - length) * slack : clamp(pixels / 2 - middle * pitch, pixels - length, 0));
    const tile = clamp(this.camera.tile, 0, x.length - 1);
    const left = corner(this.canvas.width, columns * pitch, (x[tile] ?? 0) + this.camera.x, 0.5);
    const top = corner(this.canvas.height, rows * pitch, (y[tile] ?? 0) + this.camera.y, 0.3);
    return { pitch, left, top, far: pitch < Math.max(NEAR * this.#em, GAPPED) };
  }

  /**
   * Zoom about a point of the window, and move what is there by some pixels.
   * @param {number} factor
   * @param {Point} [about]
   * @param {Point} [by]
   */
  move(factor, about, by = { x: 0, y: 0 }) {
    if (!this.layout) return;
    const { width, height } = this.canvas;
    const { columns, rows, pitch: whole } = this.layout;
    const fixed = about ? this.#onCanvas(about) : { x: width / 2, y: height / 2 };
    const before = this.place;
    this.camera.zoom = clamp(this.camera.zoom * factor, 1, Math.max((CLOSEST * this.#em) / whole, 1));
    const { pitch } = this.place;
    /** @type {(at: number, corner: number, shift: number, pixels: number, cells: number) => number} */
    const middle = (at, corner, shift, pixels, cells) => {
      const fromCorner = ((at - corner) * pitch) / before.pitch + pixels / 2 - at - shift * devicePixelRatio;
      const margin = Math.min(pixels / pitch, cells) / 2;
      return clamp(fromCorner / pitch, margin, cells - margin);
    };
    const x = middle(fixed.x, before.left, by.x, width, columns);
    Object.assign(this.camera, this.layout.fromNearestTile(x, middle(fixed.y, before.top, by.y, height, rows)));
    this.camera.node = nodeKey(this.layout, this.camera.tile);
    this.#drawSoon();
  }

  /**
   * The cell at a point of the window.
   * @param {Point} point
   */
  cellAt(point) {
    const [{ x, y }, { pitch, left, top }] = [this.#onCanvas(point), this.place];
    const cell = { x: Math.floor((x - left) / pitch), y: Math.floor((y - top) / pitch) };
    // Where gaps are closed, each shows the node to its left or above it.
    const near =
      pitch < CLOSED ? [0, 1].flatMap((up) => [0, 1].map((back) => ({ x: cell.x - back, y: cell.y - up }))) : [];
    return near.find((each) => this.layout?.at(each.x, each.y)) ?? cell;
  }

  /**
   * The middle of a cell, in the window.
   * @param {Point} cell
   */
  pointOf(cell) {
    const [box, { pitch, left, top }] = [this.canvas.getBoundingClientRect(), this.place];
    const x = box.left + (left + (cell.x + 0.5) * pitch) / devicePixelRatio;
    return { x, y: box.top + (top + (cell.y + 0.5) * pitch) / devicePixelRatio };
  }

  /**
   * Ring a cell and light some runs; or neither.
   * @param {{cell: Point, runs: number[]} | null} focus
   */
  light(focus) {
    if (focus || this.#focus) this.#drawSoon();
    this.#focus = focus;
  }

  /** @param {Point} point */
  #onCanvas({ x, y }) {
    const box = this.canvas.getBoundingClientRect();
    return { x: (x - box.left) * devicePixelRatio, y: (y - box.top) * devicePixelRatio };
  }

  #drawSoon() {
    this.#request ||= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    cancelAnimationFrame(this.#request);
    this.#request = 0;
    const { layout, pen, place } = this;
    if (!layout || !this.#look || !this.#image) return;
    const { paint, badges } = this.#look;
    const colours = place.far ? paint.far : paint.colour;
    const lit = (this.#focus?.runs ?? []).map((run) => [run, colours[run]]);
    for (const [run, colour] of lit) colours[run] = mix(colour, WHITE, 0.55);
    rasterise(this.#image, layout, paint, place);
    pen.putImageData(this.#image, 0, 0);
    badges?.draw(pen, layout, paint, place);
    for (const [run, colour] of lit) colours[run] = colour;
    drawMarks(pen, layout, paint, place, this.#em);
    drawNames(pen, layout, place, this.#em);
    if (this.#focus) {
      const { x, y } = this.#focus.cell;
      const side = squareSide(place.pitch);
      pen.strokeStyle = "#fff";
      pen.lineWidth = 2 * Math.round(devicePixelRatio);
      pen.strokeRect(place.left + x * place.pitch - 1, place.top + y * place.pitch - 1, side + 2, side + 2);
    }
    document.documentElement.toggleAttribute("data-far", place.far);
    this.canvas.toggleAttribute("data-zoomed", this.camera.zoom > 1);
  }
}

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
