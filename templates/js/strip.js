/* Runs of cores, or GPUs, node by node: what the wall draws and the search sifts. */

/** @import { Colours, Ints, Links, PackedStrip } from "./types.js" */

/** @type {WeakMap<PackedStrip, Strip>} */
const made = new WeakMap();

export class Strip {
  /**
   * @param {PackedStrip} packed
   * @param {Colours} colours
   */
  static of(packed, colours) {
    const strip = made.get(packed) ?? new Strip(packed, colours);
    made.set(packed, strip);
    return strip;
  }

  /**
   * @param {PackedStrip} packed
   * @param {Colours} colours
   */
  constructor({ perNode, millis, shade, estimated, excused, flagged, model }, { states, named }) {
    this.length = millis.length;
    this.states = states;
    /** Thousandths of a square. */
    this.millis = millis;
    this.shade = shade;
    this.estimated = estimated;
    /** 1 where use is low and the rules excuse that. Frames of release 1.0.0 lack it. */
    this.excused = excused;
    /** 1 where the job has a finding. Older frames lack it too. */
    this.flagged = flagged;
    this.model = model;
    /** Node n has the runs from first[n] up to first[n + 1]. */
    this.first = new Int32Array(perNode.length + 1);
    this.node = new Int32Array(this.length);
    /** Where in its node each run begins, in thousandths. */
    this.start = new Int32Array(this.length);
    this.state = new Uint8Array(this.length);
    const [busy, idle, unclaimed] = ["busy", "idle", "unclaimed"].map((name) => named.indexOf(name));
    for (let node = 0, run = 0; node < perNode.length; node++) {
      for (let end = run + perNode[node], at = 0; run < end; at += millis[run++]) {
        this.node[run] = node;
        this.start[run] = at;
        this.state[run] = shade[run] < states.length ? shade[run] : shade[run] === unclaimed ? idle : busy;
      }
      this.first[node + 1] = run;
    }
  }

  /** @param {number} node */
  runsOf(node) {
    return Array.from({ length: this.first[node + 1] - this.first[node] }, (_, n) => this.first[node] + n);
  }

  /**
   * The runs that have any part of a square. Several do where jobs hold fractions of a core, or none of one.
   * @param {number} node
   * @param {number} square
   */
  runsOn(node, square) {
    const runs = this.runsOf(node);
    const last = runs[runs.length - 1];
    const lastSquare = Math.ceil((this.start[last] + this.millis[last]) / 1000) - 1;
    return runs.filter((run) => {
      const from = Math.min(Math.floor(this.start[run] / 1000), lastSquare);
      return from === square || (from < square && square * 1000 < this.start[run] + this.millis[run]);
    });
  }

  /**
   * For each state, 1 if it is one of these.
   * @param {string[]} names
   */
  stateMask(...names) {
    return Uint8Array.from(this.states, (state) => Number(names.includes(state)));
  }
}

/**
 * The jobs on some runs, each once.
 * @param {Links} links
 * @param {number[]} runs
 */
export function jobsOn(links, runs) {
  return [...new Set(runs.flatMap((run) => [links.job[run], ...(links.sharers[run] ?? [])]))].filter((job) => job >= 0);
}
