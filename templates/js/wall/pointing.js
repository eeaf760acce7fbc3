/* The square that is pointed at: its ring, the light on its job's cores, its tooltip and its page. */

import { describe, hideTooltip, jobsAt, pageOf, showTooltip } from "./tooltip.js";

/** @import { Generation } from "../data.js" */
/** @import { Links } from "../types.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Point, Stage } from "./stage.js" */

export class Pointing {
  /** @type {{generation: Generation, scene: Scene} | null} */
  #data = null;
  /** @type {{cell: Point, pinned: boolean} | null} */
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
   * Take on new data, and go on pointing at the same place.
   * @param {Generation} generation
   * @param {Scene} scene
   */
  use(generation, scene) {
    const target = this.#target;
    this.#data = { generation, scene };
    this.#begin();
    this.#target = null;
    if (target) this.point(target.cell, target.pinned);
  }

  /** @param {Point | null} cell */
  async point(cell, pinned = false) {
    if (cell && cell.x === this.#target?.cell.x && cell.y === this.#target.cell.y) return;
    const target = cell && { cell, pinned };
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
