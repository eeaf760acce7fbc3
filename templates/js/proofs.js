/* A job's figures and requests in words that say what they prove, as mosaic/show/_job.py writes them. */

import { count, duration, isKnown, number, percent, size, timeLimit } from "./format.js";

/** @import { Ask, Caveat, Job } from "./types.js" */

/** What goes before a figure that is exact, an upper bound, a lower bound, or errs both ways. */
const BOUNDS = ["", "at most ", "at least ", "roughly "];

/** @type {Record<string, string>} */
const PROOFS = {
  upper_bound: "An upper bound",
  lower_bound: "A lower bound",
  peak: "A peak",
  sample: "Sampled",
  part: "Only a part",
  unknown: "Not known",
};

/**
 * Format a figure of a job, after "at most" or "at least" if it is only a bound.
 * @param {{caveats: Caveat[]}} job
 * @param {string} figure
 * @param {number | null} value
 * @param {(value: number | null) => string} format
 */
export function bounded({ caveats }, figure, value, format) {
  /** @param {string} proof */
  const has = (proof) => Number(caveats.some((each) => each.figure === figure && each.proof === proof));
  return withBound(has("upper_bound") + 2 * has("lower_bound"), value, format);
}

/**
 * @param {number} bound an index into `BOUNDS`
 * @param {number | null} value
 * @param {(value: number | null) => string} format
 */
export function withBound(bound, value, format) {
  const text = BOUNDS[isKnown(value) ? bound : 0] + format(value);
  if (/^at least 0( |$)/.test(text)) return format(null);
  // A small share rounds to 0 %, which is no upper bound of it.
  return text === "at most 0 %" ? "under 1 %" : text;
}

/** @param {Caveat} caveat */
export function proves({ proof, why }) {
  return `${PROOFS[proof]}: ${why}`;
}

/**
 * Word the resident memory: now and at its peak, as far as they are known.
 * @param {Job} job
 */
export function resident(job) {
  const [now, peak] = [job.resident, job.resident_peak].map((bytes) => bounded(job, "memory", bytes, size));
  if (job.resident_peak === null) return now;
  return job.resident === null ? `peak ${peak}` : `${now}, peak ${peak}`;
}

/**
 * Word the efficiency with what it was measured on.
 * @param {Job} job
 * @param {number | null} watched the seconds for which it has been sampled
 * @param {number} old the age in seconds from which a figure's age is told
 */
export function efficiency(job, watched, old) {
  const figure = bounded(job, "cpu", job.efficiency, percent);
  if (figure === percent(null)) return figure;
  const age = job.wall !== null && job.cpu_wall !== null ? job.wall - job.cpu_wall : 0;
  const sampled = job.samples === 1 ? "the latest sample" : `the mean of ${number(job.samples)} samples`;
  const notes = [
    { rate: sampled, estimated: "estimated from the node's load" }[job.basis] ?? job.basis,
    job.cores_measured !== null && `on ${count(job.cores_measured, "core")} only`,
    isKnown(watched)
      ? `watched for ${duration(watched)}`
      : job.seconds_measured !== null && `over ${duration(job.seconds_measured)} of its run`,
    age >= old && `${duration(age)} old`,
  ];
  return `${figure} (${notes.filter(Boolean).join(", ")})`;
}

/**
 * Word one option of a request, such as "2 GiB of memory for each of 8 cores".
 * @param {Ask} ask
 */
export function asked({ resource, amount, per, times, name, limit }) {
  if (resource === "time" && limit && !amount) return `a time limit of at most ${timeLimit(limit)}`;
  if (resource === "time") return amount ? `a time limit of ${timeLimit(amount)}` : "a time limit";
  /** @param {string} word */
  const noun = (word) => (word === "gpu" ? "GPU" : word);
  const [memory, unit] = [resource === "memory", noun(resource.replace(/s$/, ""))];
  let text = memory ? "memory" : `${unit}s`;
  if (amount !== null) text = memory ? `${size(amount)} of memory` : count(amount, unit);
  if (per !== "job" && !(per === "container" && name)) {
    text += times === 1 ? ` for each ${noun(per)}` : ` for each of ${count(times, noun(per))}`;
  }
  if (limit === null) return text;
  const most = memory ? size(limit) : number(limit);
  // The limit of a container or a whole job is on what it uses.
  return ["container", "job"].includes(per)
    ? `${text}, may use up to ${most}`
    : `${text}; up to ${most} can be asked for`;
}
