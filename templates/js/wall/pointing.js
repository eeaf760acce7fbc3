/* The square that is pointed at: its ring, the light on its job's cores, its tooltip and its page. */

import { bookmark, cellOf } from "./places.js";
import { describe, hideTooltip, jobsAt, pageOf, showTooltip } from "./tooltip.js";

/** @import { Generation } from "../data.js" */
/** @import { Links } from "../types.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Point, Stage } from "./stage.js" */

export class Pointing {
  /** @type {{generation: Generation, scene: Scene} | null} */
  #data = null;
  /** @type {{cell: Point, pinned: boolean, noted: import("./places.js").Bookmark | null} | null} */
  #target = null;

  #begin = () => {};
  /** A click may come before the names have loaded. */
  #usable = new Promise((resolve) => {
    this.#begin = () => resolve(null);
  });

  /** @param {Stage} stage */
  constructor(stage) {
    this.stage = stage;
  }

  /**
   * Take on new data, and go on pointing at the same square of the same node.
   * @param {Generation} generation
   * @param {Scene} scene
   */
  use(generation, scene) {
    const target = this.#target;
    this.#data = { generation, scene };
    this.#begin();
    this.#target = null;
    const { layout } = this.stage;
    if (target) this.point(layout && target.noted && cellOf(layout, target.noted), target.pinned);
  }

  /**
   * A finger cannot hover, so its first tap shows the tooltip, and its second closes that and opens the square.
   * @param {Point} cell
   */
  tap(cell) {
    const again = this.#isAt(cell);
    this.point(again ? null : cell, true);
    if (again) this.open(cell, false);
  }

  /** @param {Point} cell */
  #isAt({ x, y }) {
    return x === this.#target?.cell.x && y === this.#target.cell.y;
  }

  /** @param {Point | null} cell */
  async point(cell, pinned = false) {
    if (cell && this.#isAt(cell)) return;
    const target = cell && { cell, pinned, noted: this.stage.layout && bookmark(this.stage.layout, cell) };
    this.#target = target;
    const spot = cell && this.stage.layout?.at(cell.x, cell.y);
    if (!cell || !spot || !this.#data || this.stage.canvas.hidden) {
      this.stage.light(null);
      return hideTooltip();
    }
    const { generation, scene } = this.#data;
    this.stage.light({ cell, runs: scene.links ? runsOf(jobsAt(scene, spot), scene.links) : [] });
    const content = await describe(generation, scene, spot).catch(() => ["These details are no longer on the server."]);
    if (target === this.#target) showTooltip(content, this.stage.pointOf(cell), pinned);
  }

  /**
   * @param {Point} cell
   * @param {boolean} apart
   */
  async open(cell, apart) {
    await this.#usable;
    const spot = this.stage.layout?.at(cell.x, cell.y);
    const page = spot && this.#data && (await pageOf(this.#data.generation, this.#data.scene, spot));
    if (page) window.open(page, apart ? "_blank" : "_self");
  }
}

/**
 * @param {number[]} jobs
 * @param {Links} links
 */
function runsOf(jobs, links) {
  const shared = Object.entries(links.sharers).filter(([, others]) => others.some((job) => jobs.includes(job)));
  const runs = new Set(shared.map(([run]) => Number(run)));
  for (const job of jobs) {
    for (let run = links.job.indexOf(job); run >= 0; run = links.job.indexOf(job, run + 1)) runs.add(run);
  }
  return [...runs];
}
