/* What the wall shows: the runs of one view, in their groups. */

import { Strip } from "../strip.js";

/** @import { Colours, Index, Labels, Squares } from "../types.js" */

export class Scene {
  /**
   * @param {Squares} squares
   * @param {Colours} colours
   * @param {string} view
   * @param {string} grouping
   * @param {Index} [index] absent on the public site, in the past, and until it has loaded
   */
  constructor(squares, colours, view, grouping, index) {
    this.squares = squares;
    this.colours = colours;
    this.view = view;
    this.unit = view === "gpu" ? "GPU" : "core";
    this.strip = Strip.of(view === "gpu" ? squares.gpus : squares.cores, colours);
    this.index = index;
    /** Of the nodes. On the admin site, a frame has them too. */
    this.names = index?.nodes.names;
    /** The nodes that have each mark. */
    this.marked = squares.nodes.marked ?? this.#oldMarks();
    const { names, codes } = this.#groups(grouping);
    this.groupNames = names;
    /** For each run. */
    this.group = codes;
    /** The runs on show, by group and then by node. */
    this.order = sortedByGroup(this.#shown(), codes, names.length);
  }

  get links() {
    return this.index?.[this.view === "gpu" ? "gpus" : "cores"];
  }

  /** Older frames tell only which nodes are down or failing. */
  #oldMarks() {
    const { node, state, states } = this.strip;
    const down = new Set(node.filter((_, run) => states[state[run]] === "down"));
    return { down: [...down], failing: this.squares.nodes.failing ?? [] };
  }

  #shown() {
    const { strip, view } = this;
    const { glidein, nested } = this.squares.nodes;
    const wanted = Number(view === "glidein" || (view === "sugar" && !glidein.includes(0)));
    const states = view === "sugar" ? strip.stateMask("busy", "backfill") : strip.stateMask(...strip.states);
    const shown = new Uint8Array(strip.length);
    for (let run = 0; run < strip.length; run++) {
      const node = strip.node[run];
      shown[run] = (view === "gpu" ? !nested[node] : glidein[node] === wanted) ? states[strip.state[run]] : 0;
    }
    return shown;
  }

  /**
   * @param {string} grouping
   * @returns {Labels}
   */
  #groups(grouping) {
    const { strip, index, links } = this;
    const { nodes } = this.squares;
    if (grouping === "user" && index && links) {
      const { names, codes } = index.jobs.user;
      const ofRun = Int32Array.from(links.job).map((job) => (job < 0 ? names.length : codes[job]));
      return { names: [...names, "no known job"], codes: ofRun };
    }
    const { source, partition, site } = nodes;
    const chosen = new Map(Object.entries({ source, partition, site, rack: index?.nodes.rack })).get(grouping);
    if (!chosen && strip.model) return strip.model;
    const { names, codes } = chosen ?? nodes.home;
    return { names: names.map((name) => name || `no ${grouping}`), codes: strip.node.map((node) => codes[node]) };
  }
}

/**
 * A counting sort, which keeps the order of the nodes.
 * @param {Uint8Array} shown
 * @param {Labels["codes"]} group
 * @param {number} groups
 */
function sortedByGroup(shown, group, groups) {
  const next = new Int32Array(groups + 1);
  for (let run = 0; run < shown.length; run++) next[group[run] + 1] += shown[run];
  for (let n = 0; n < groups; n++) next[n + 1] += next[n];
  const order = new Int32Array(next[groups]);
  for (let run = 0; run < shown.length; run++) if (shown[run]) order[next[group[run]]++] = run;
  return order;
}
