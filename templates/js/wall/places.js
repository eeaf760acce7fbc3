/* Places on the wall by node. A tile's number changes whenever a node before it comes or goes. */

import { isAdmin, label } from "../data.js";

/** @import { Layout } from "./layout.js" */
/** @import { Point } from "./stage.js" */
/** @typedef {{node: string, tile: number, square: number}} Bookmark `square` counts from the tile's first */

/**
 * What a tile's node is known by in any generation: its source and name, or on the public site its group and its
 * number there. Empty while the names are not at hand.
 * @param {Layout} layout
 * @param {number} tile
 */
export function nodeKey({ scene, node }, tile) {
  const { source, home } = scene.squares.nodes;
  const row = node[tile];
  if (row === undefined) return "";
  if (isAdmin) return scene.names ? `${label(source, row)}/${scene.names[row]}` : "";
  let before = 0;
  for (let other = 0; other < row; other++) if (home.codes[other] === home.codes[row]) before++;
  return `${label(home, row)}/${before}`;
}

/**
 * The tile of a node, or null if it is not on show. Grouped by user it has several, and the nearest is taken.
 * @param {Layout} layout
 * @param {string} key
 * @param {number} near a tile
 */
export function tileOfNode({ scene, node }, key, near) {
  const { source, home } = scene.squares.nodes;
  const counts = new Int32Array(home.names.length);
  const row = isAdmin
    ? scene.names?.findIndex((name, each) => key.endsWith(name) && key === `${label(source, each)}/${name}`)
    : home.codes.findIndex((code) => key === `${home.names[code]}/${counts[code]++}`);
  const tiles = [node.indexOf(row ?? -1, near), node.lastIndexOf(row ?? -1, near)].filter((tile) => tile >= 0);
  return tiles.sort((a, b) => Math.abs(a - near) - Math.abs(b - near))[0] ?? null;
}

/**
 * Note a cell, so that `cellOf` finds its square in another layout. Null between nodes.
 * @param {Layout} layout
 * @param {Point} cell
 * @returns {Bookmark | null}
 */
export function bookmark(layout, { x, y }) {
  const spot = layout.at(x, y);
  if (!spot) return null;
  const tile = layout.tileOf[spot.run];
  return { node: nodeKey(layout, tile), tile, square: (y - layout.y[tile]) * layout.width[tile] + x - layout.x[tile] };
}

/**
 * The cell of a bookmark, or null if its node has gone.
 * @param {Layout} layout
 * @param {Bookmark} noted
 */
export function cellOf(layout, noted) {
  const tile = noted.node ? tileOfNode(layout, noted.node, noted.tile) : noted.tile;
  if (tile === null || !layout.size[tile]) return null;
  const [square, width] = [Math.min(noted.square, layout.size[tile] - 1), layout.width[tile]];
  return { x: layout.x[tile] + (square % width), y: layout.y[tile] + Math.floor(square / width) };
}
