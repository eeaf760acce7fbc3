/* What is written over the squares: headings, the names of nodes, and badges. */

import { number } from "../format.js";
import { NAMED } from "./layout.js";
import { isLight, STYLE } from "./paint.js";
import { inView, squareSide } from "./raster.js";

/** @import { Status } from "../types.js" */
/** @import { Layout } from "./layout.js" */
/** @import { Paint } from "./paint.js" */
/** @import { Place } from "./raster.js" */

const SMALLEST_BADGE = 7;
const look = getComputedStyle(document.documentElement);

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Layout} layout
 * @param {Place} place
 * @param {number} em
 */
export function drawNames(pen, layout, { pitch, left, top }, em) {
  const { width, height } = pen.canvas;
  const { scene, headings } = layout;
  const names = pitch >= NAMED * em ? scene.names : undefined;
  const [text, muted, yellow] = ["--text", "--muted", "--glidein-busy"].map((name) => look.getPropertyValue(name));
  // The first heading's row tells how many rows each has above it.
  const headed = (headings[0]?.y ?? 0) * pitch >= (names ? 1.2 + NAMED : 1.2) * em;

  for (const { group, ...heading } of headings) {
    const y = top + heading.y * pitch - (names ? NAMED + 0.45 : 0.5) * em;
    const end = left + (heading.x + heading.width) * pitch;
    let x = Math.max(left + heading.x * pitch, 0);
    if (headed && y > 0 && y < height + em && x < width && end > 0) {
      pen.font = `600 ${0.95 * em}px ${look.fontFamily}`;
      x += write(pen, group.name, x, y, end - x, text) + 0.6 * em;
      pen.font = `${0.88 * em}px ${look.fontFamily}`;
      const [busy, rest] = [
        number(group.busy, 1),
        scene.view === "sugar" ? " busy" : ` of ${number(group.size, 1)} busy`,
      ];
      if (pen.measureText(busy + rest).width <= end - x) {
        x += write(pen, busy, x, y, width, scene.view === "glidein" ? yellow : muted);
        write(pen, rest, x, y, width, muted);
      }
    }
  }
  if (!names) return;
  const size = Math.min(0.85 * pitch, 0.9 * em);
  pen.font = `${size}px ${look.fontFamily}`;
  for (let tile = 0; tile < layout.node.length; tile++) {
    const x = left + layout.x[tile] * pitch;
    const y = top + layout.y[tile] * pitch - 0.25 * size;
    const room = (layout.width[tile] + 0.7) * pitch;
    if (y > 0 && y < height + size && x < width && x + room > 0 && room > 2.5 * em) {
      write(pen, names[layout.node[tile]].replace(/^(\D[^.]*)\..*/, "$1"), x, y, room, muted);
    }
  }
}

/**
 * Write text, cut in the middle to fit, as names differ at both ends. Returns its width.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} room
 * @param {string} colour
 */
function write(pen, text, x, y, room, colour) {
  let shown = text;
  let { width } = pen.measureText(text);
  for (let keep = Math.floor((text.length * room) / width) - 1; width > room; keep--) {
    if (keep < 3) return 0;
    shown = `${text.slice(0, keep >> 1)}…${text.slice((keep >> 1) - keep)}`;
    ({ width } = pen.measureText(shown));
  }
  pen.fillStyle = colour;
  pen.fillText(shown, x, y);
  return width;
}

/** Each run that has a badge wears it on its first square. */
export class Badges {
  /** @type {Map<string, HTMLCanvasElement>} */
  #sprites = new Map();
  #side = 0;

  /**
   * @param {Status} status
   * @param {(HTMLImageElement | null)[]} icons
   */
  constructor({ marks, badges }, icons) {
    this.marks = marks ?? [];
    this.ofRun = badges ?? [];
    this.icons = icons;
  }

  /** @param {Status} status */
  static async load(status) {
    const icons = (status.marks ?? []).map(({ icon }) => (icon ? Object.assign(new Image(), { src: icon }) : null));
    await Promise.all(icons.map((icon) => icon?.decode()));
    return new Badges(status, icons);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Layout} layout
   * @param {Paint} paint
   * @param {Place} place
   */
  draw(pen, { cells, columns, rows }, { colour, style }, { pitch, left, top, far }) {
    const side = squareSide(pitch);
    if (far || side < SMALLEST_BADGE * Math.sqrt(devicePixelRatio)) return;
    if (side !== this.#side) this.#sprites.clear();
    this.#side = side;
    const [firstColumn, endColumn] = inView(left, pitch, pen.canvas.width, columns);
    const [firstRow, endRow] = inView(top, pitch, pen.canvas.height, rows);
    const seen = new Set();
    for (let row = firstRow; row < endRow; row++) {
      for (let column = firstColumn; column < endColumn; column++) {
        const run = cells[row * columns + column];
        if (run < 0 || !this.ofRun[run] || style[run] & STYLE.dimmed || seen.has(run)) continue;
        seen.add(run);
        pen.drawImage(
          this.#sprite(this.ofRun[run] - 1, isLight(colour[run])),
          left + column * pitch,
          top + row * pitch,
        );
      }
    }
  }

  /**
   * @param {number} mark
   * @param {boolean} onLight
   */
  #sprite(mark, onLight) {
    const [key, side] = [`${mark} ${onLight}`, this.#side];
    const known = this.#sprites.get(key);
    if (known) return known;
    const sprite = Object.assign(document.createElement("canvas"), { width: side, height: side });
    const pen = /** @type {CanvasRenderingContext2D} */ (sprite.getContext("2d"));
    const icon = this.icons[mark];
    if (icon) {
      const scale = (side < 16 ? side : side * 0.8) / Math.max(icon.width, icon.height);
      const [width, height] = [icon.width * scale, icon.height * scale];
      pen.drawImage(icon, (side - width) / 2, (side - height) / 2, width, height);
    } else {
      const size = side < 14 ? side : 0.4 * side + 7;
      pen.font = `600 ${size}px ${look.fontFamily}`;
      pen.textAlign = "center";
      pen.fillStyle = onLight ? "#000c" : "#fffc";
      pen.fillText(this.marks[mark].letter, side / 2, Math.round(side / 2 + 0.36 * size), side);
    }
    this.#sprites.set(key, sprite);
    return sprite;
  }
}
