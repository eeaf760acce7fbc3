/*
 * Where each square goes. A node is a tile, tiles fill shelves with a cell between them, and a group of shelves has a
 * heading. mosaic/site/layout.py does much the same for the PNGs.
 */

import { firstWhere, inBands } from "./bands.js";

/** @import { HeightOf, Room } from "./bands.js" */
/** @import { Scene } from "./scene.js" */
/** @typedef {{name: string, from: number, to: number, rows: number, widest: number, size: number, busy: number}} Group tiles from..to */
/** @typedef {{group: Group, x: number, y: number, width: number}} Heading */

/** Below this many pixels a cell, squares have no gaps and need not be whole pixels. */
export const GAPPED = 3;
/** From this many ems a cell, squares can be told apart. Below it, a node has one colour. */
export const NEAR = 0.3;
/** From this many ems a cell, the row above a tile can hold its name. */
export const NAMED = 0.85;

const HEADING = { width: 13, height: 1.9 };
const LARGEST = 4.5;
/** The heights, in headings, to which groups are piled until the wall fits. */
const PILES = [0, 1, 2, 4];

export class Layout {
  /**
   * The largest squares with which a scene fits the canvas.
   * @param {Scene} scene
   * @param {number} width in device pixels, like `height` and `em`
   * @param {number} height
   * @param {number} em
   */
  constructor(scene, width, height, em) {
    this.scene = scene;
    /** For each run: its tile, and the first of its squares there. */
    this.tileOf = new Int32Array(scene.strip.length);
    this.offsetOf = new Int32Array(scene.strip.length);
    /** @type {Group[]} */
    this.groups = [];
    /** @type {number[]} For each tile: its node, its squares, and its width and corner in cells. */
    this.node = [];
    /** @type {number[]} */
    this.size = [];
    const squares = this.#cut();
    this.width = new Int32Array(this.size.length);
    /** Where each tile would begin, were all on one shelf. */
    this.along = new Int32Array(this.size.length + 1);
    this.x = new Int32Array(this.size.length);
    this.y = new Int32Array(this.size.length);

    const { pitch, room, headings, rows } = this.#fit(width, height, em);
    this.pitch = pitch;
    this.headings = headings;
    this.rows = rows;
    this.columns = this.#place(room);
    /** For each cell, its run, or -1. */
    this.cells = this.#paint(squares);
  }

  /**
   * What is in a cell.
   * @param {number} x
   * @param {number} y
   * @returns {{run: number, square: number} | null} `square` counts from the node's first
   */
  at(x, y) {
    const run = x >= 0 && x < this.columns ? (this.cells[y * this.columns + x] ?? -1) : -1;
    if (run < 0) return null;
    const tile = this.tileOf[run];
    const inRun = (y - this.y[tile]) * this.width[tile] + x - this.x[tile] - this.offsetOf[run];
    const { start, millis } = this.scene.strip;
    const last = Math.ceil((start[run] + millis[run]) / 1000) - 1;
    return { run, square: Math.min(Math.ceil(start[run] / 1000) + inRun, last) };
  }

  /**
   * Where a run begins.
   * @param {number} run
   */
  firstCell(run) {
    const [tile, offset] = [this.tileOf[run], this.offsetOf[run]];
    const width = this.width[tile] || 1;
    return { x: this.x[tile] + (offset % width), y: this.y[tile] + Math.floor(offset / width) };
  }

  /**
   * A point, in cells from the corner of the tile that is nearest to it.
   * @param {number} x
   * @param {number} y
   */
  fromNearestTile(x, y) {
    let nearest = 0;
    let least = Number.POSITIVE_INFINITY;
    for (let tile = 0; tile < this.x.length; tile++) {
      const across = Math.max(this.x[tile] - x, x - this.x[tile] - this.width[tile], 0);
      const down = Math.max(this.y[tile] - y, y - this.y[tile] - this.size[tile] / (this.width[tile] || 1), 0);
      if (across + down >= least) continue;
      nearest = tile;
      least = across + down;
    }
    return { tile: nearest, x: x - (this.x[nearest] ?? 0), y: y - (this.y[nearest] ?? 0) };
  }

  /** Cut the scene into groups and tiles. A square belongs to the run that covers its left edge. */
  #cut() {
    const { strip, order, group, groupNames } = this.scene;
    const squares = new Int32Array(strip.length);
    const busy = strip.stateMask("busy");
    let [tile, code, millis] = [-1, -1, 0];
    let current = { name: "", from: 0, to: 0, rows: 1, widest: 0, size: 0, busy: 0 };
    for (let n = 0; n < order.length; n++) {
      const run = order[n];
      if (group[run] !== code) {
        current = { name: groupNames[group[run]], from: tile + 1, to: 0, rows: 1, widest: 0, size: 0, busy: 0 };
        this.groups.push(current);
      }
      if (group[run] !== code || strip.node[run] !== this.node[tile]) {
        code = group[run];
        this.node[++tile] = strip.node[run];
        this.size[tile] = millis = 0;
        current.to = tile + 1;
      }
      millis += strip.millis[run];
      this.tileOf[run] = tile;
      this.offsetOf[run] = this.size[tile];
      this.size[tile] = Math.ceil(millis / 1000);
      squares[run] = this.size[tile] - this.offsetOf[run];
      current.size += strip.millis[run] / 1000;
      current.busy += (busy[strip.state[run]] * strip.millis[run]) / 1000;
    }
    return squares;
  }

  /** A group's tiles have one height: a power of two that makes the typical one about square. */
  #shape() {
    let [area, widest] = [1, 1];
    for (const group of this.groups) {
      const largest = this.size.slice(group.from, group.to).reduce((a, b) => Math.max(a, b));
      const typical = Math.max(group.size / (group.to - group.from), largest / 16, 1);
      group.rows = 1 << Math.floor(Math.log2(typical) / 2 + 0.3);
      for (let tile = group.from; tile < group.to; tile++) {
        this.width[tile] = Math.ceil(this.size[tile] / group.rows);
        area += (this.width[tile] + 1) * (group.rows + 1);
        this.along[tile + 1] = this.along[tile] + this.width[tile] + 1;
        group.widest = Math.max(group.widest, this.width[tile]);
      }
      widest = Math.max(widest, group.widest + 1);
    }
    return { area, widest };
  }

  /**
   * @param {number} width
   * @param {number} height
   * @param {number} em
   */
  #fit(width, height, em) {
    const { area, widest } = this.#shape();
    // Even a phone has two headings side by side.
    const headingWidth = Math.min(HEADING.width, width / em / 2 - 1.5);
    const abreast = Math.max(Math.floor(width / ((headingWidth + 1) * em)), 1);
    const titled = Math.ceil(this.groups.length / abreast) * HEADING.height * em < 0.45 * height;
    /** @type {HeightOf} */
    const heightOf = (group, wide) =>
      wide < group.widest ? Number.POSITIVE_INFINITY : this.#shelves(group, wide).length * (group.rows + 1);
    let pitch = Math.min(Math.sqrt((width * height) / area), width / widest, LARGEST * em);
    for (; ; pitch = pitch > GAPPED ? pitch - 1 : pitch * 0.97) {
      if (pitch >= GAPPED) pitch = Math.floor(pitch);
      const lettering = (titled ? HEADING.height : 0) + (pitch >= NAMED * em ? NAMED : 0);
      const room = {
        columns: Math.floor(width / pitch),
        gap: Math.max(titled ? Math.round((0.75 * em) / pitch) : 0, 2),
        above: Math.max(Math.ceil((lettering * em) / pitch), titled ? 1 : 2),
        least: titled ? Math.max(Math.ceil((headingWidth * em) / pitch), 1) : 1,
      };
      for (const pile of titled ? PILES : [0]) {
        const bands = inBands(this.groups, heightOf, room, pile * room.above);
        if (bands.rows * pitch <= height || pitch < 0.05) return { pitch, room, ...bands };
      }
    }
  }

  /**
   * The first tile of each of a group's shelves.
   * @param {Group} group
   * @param {number} width
   */
  #shelves({ from, to }, width) {
    const firsts = [];
    for (let first = from; first < to; ) {
      firsts.push(first);
      const end = this.along[first] + width + 1;
      first = firstWhere(first + 1, to, (tile) => this.along[tile + 1] > end);
    }
    return firsts;
  }

  /**
   * Give each tile its corner, and return the columns that are in use.
   * @param {Room} room
   */
  #place({ columns, least }) {
    let used = 0;
    for (const { group, x, y, width } of this.headings) {
      const firsts = this.#shelves(group, width);
      used = Math.max(used, Math.min(x + least, columns));
      for (const [shelf, first] of firsts.entries()) {
        for (let tile = first; tile < (firsts[shelf + 1] ?? group.to); tile++) {
          this.x[tile] = x + this.along[tile] - this.along[first];
          this.y[tile] = y + shelf * (group.rows + 1);
          used = Math.max(used, this.x[tile] + this.width[tile]);
        }
      }
    }
    return used;
  }

  /** @param {Int32Array} squares */
  #paint(squares) {
    const { columns, scene } = this;
    const cells = new Int32Array(columns * this.rows).fill(-1);
    for (let n = 0; n < scene.order.length; n++) {
      const run = scene.order[n];
      const tile = this.tileOf[run];
      const width = this.width[tile];
      let across = this.offsetOf[run] % width;
      let row = (this.y[tile] + (this.offsetOf[run] - across) / width) * columns + this.x[tile];
      for (let left = squares[run]; left > 0; left--) {
        cells[row + across] = run;
        if (++across === width) {
          across = 0;
          row += columns;
        }
      }
    }
    return cells;
  }
}
