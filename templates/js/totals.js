/* Totals over jobs and cores that the reader has chosen. tests/scripts/cases.json holds them to Python's. */

/** @import { Strip } from "./strip.js" */
/** @import { Figures, Index, Labels } from "./types.js" */

/**
 * @param {Index} index
 * @param {number} job
 */
export function isWaiting({ jobs: { state } }, job) {
  return ["pending", "held"].includes(state.names[state.codes[job]]);
}

/**
 * @param {number[]} rows
 * @param {ArrayLike<number>} column
 * @returns {number} the sum of what is known; NaN if there are rows and nothing is
 */
export function sum(rows, column) {
  const known = rows.filter((row) => !Number.isNaN(column[row]));
  return rows.length && !known.length ? Number.NaN : known.reduce((total, row) => total + column[row], 0);
}

/**
 * The mean efficiency of some jobs over their judged cores; NaN if they have none.
 * @param {number[]} jobs
 * @param {Index} index
 */
export function meanEfficiency(jobs, { jobs: { judged, efficiency } }) {
  let [used, held] = [0, 0];
  for (const job of jobs) {
    if (judged[job] > 0) [used, held] = [used + judged[job] * efficiency[job], held + judged[job]];
  }
  return used / held;
}

/**
 * The mean efficiency on some runs of cores. A job on several nodes weighs only what it holds on these.
 * @param {Iterable<number>} runs
 * @param {Strip} strip
 * @param {Index} index
 * @param {Uint8Array} [only] the jobs to count
 */
export function efficiencyOn(runs, { millis }, { jobs: { judged, efficiency }, cores }, only) {
  let used = 0;
  let held = 0;
  /** @type {(job: number, run: number) => void} */
  const add = (job, run) => {
    if (job < 0 || !(judged[job] > 0) || !cores.measured?.[run] || only?.[job] === 0) return;
    used += millis[run] * efficiency[job];
    held += millis[run];
  };
  for (const run of runs) {
    add(cores.job[run], run);
    if (run in cores.sharers) for (const job of cores.sharers[run]) add(job, run);
  }
  return used / held;
}

/**
 * The totals of the jobs that were submitted together with this one. The amounts are of those that have started.
 * @param {number} job
 * @param {Labels} batches
 * @param {Index} index
 * @param {Figures} figures
 */
export function batchTotals(job, { codes }, index, figures) {
  const sources = index.jobs.source.codes;
  const members = [...codes.keys()].filter((n) => codes[n] === codes[job] && sources[n] === sources[job]);
  const [started, waiting] = [false, true].map((waits) => members.filter((n) => isWaiting(index, n) === waits));
  return {
    started: started.length,
    waiting: sum(waiting, figures.count),
    cores: sum(started, figures.cores),
    memory: started.length ? sum(started, figures.memory) : Number.NaN,
    gpus: sum(started, figures.gpus),
    efficiency: meanEfficiency(started, index),
  };
}
