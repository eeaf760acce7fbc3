/* Where each group goes: side by side in bands, wherever that takes less height than one below the other. */

/** @import { Group, Heading } from "./layout.js" */
/**
 * @typedef {object} Room in cells
 * @property {number} columns the wall's width
 * @property {number} gap between two groups
 * @property {number} above the height of a heading
 * @property {number} least its width
 */
/** @typedef {(group: Group, width: number) => number} HeightOf infinite where a tile is too wide */

/**
 * @param {Group[]} groups
 * @param {HeightOf} heightOf
 * @param {Room} room
 * @param {number} lowest a height to which groups are piled, so that more of them share a row of headings
 * @returns {{headings: Heading[], rows: number}}
 */
export function inBands(groups, heightOf, room, lowest) {
  const { columns, gap, above } = room;
  const headings = [];
  let bottom = 0;
  for (const band of fill(groups, heightOf, room, lowest)) {
    const last = band[band.length - 1];
    const stretch = lowest ? (columns + gap) / (last.x + last.width + gap) : 1;
    const edges = [...band.map(({ x }) => Math.floor(x * stretch)), columns + gap];
    const y = bottom + above;
    for (const [n, { group }] of band.entries()) {
      const width = edges[n + 1] - edges[n] - gap;
      headings.push({ group, x: edges[n], y, width });
      bottom = Math.max(bottom, y + heightOf(group, width));
    }
  }
  return { headings, rows: Math.max(bottom - 1, 0) };
}

/**
 * Each band's groups, as narrow as its height lets them be.
 * @param {Group[]} groups
 * @param {HeightOf} heightOf
 * @param {Room} room
 * @param {number} lowest
 */
function fill(groups, heightOf, { columns, gap, above, least }, lowest) {
  /** @type {{group: Group, x: number, width: number}[][]} */
  const bands = [];
  let [x, height] = [0, 0];
  for (const group of groups) {
    const below = height + (lowest ? 1 : above + heightOf(group, columns));
    if (!x || columns - x < least || heightOf(group, columns - x) >= below) {
      bands.push([]);
      [x, height] = [0, lowest];
    }
    height = Math.max(height, heightOf(group, columns - x));
    const width = firstWhere(Math.min(least, columns - x), columns - x, (wide) => heightOf(group, wide) <= height);
    bands[bands.length - 1].push({ group, x, width });
    x += width + gap;
  }
  return bands;
}

/**
 * The least whole number that passes a test which all greater ones pass too; `to` if none below it does.
 * @param {number} from
 * @param {number} to
 * @param {(n: number) => boolean} test
 */
export function firstWhere(from, to, test) {
  let [low, high] = [from, to];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
