/* Tables of jobs, from the columns that cover them all. */

import { label } from "../data.js";
import { el } from "../dom.js";
import { cost, duration, number, percent, size } from "../format.js";
import { withBound } from "../proofs.js";
import { table } from "../table.js";
import { jobLink, userLink } from "../url.js";
import { bar } from "./parts.js";

/** @import { Generation } from "../data.js" */
/** @typedef {import("../table.js").Column<number>} Column */

/**
 * @param {Generation} generation
 * @param {string} name
 * @param {number[]} rows
 * @param {{waiting?: boolean, first?: Column[]}} options `first` are columns to put after the job and its user
 */
export async function jobTable(generation, name, rows, { waiting = false, first = [] } = {}) {
  const [{ jobs, findings, excuses }, { ids, alias }, figures] = await Promise.all([
    generation.index(),
    generation.ids(),
    generation.figures(),
  ]);
  /** @type {(key: import("../types.js").JobLabel) => Column} */
  const labelled = (key) => ({ title: key, value: (job) => label(jobs[key], job) });
  /** @type {(title: string, values: ArrayLike<number>, format: Column["format"], unit?: string) => Column} */
  const numeric = (title, values, format, unit) => ({ title, value: (job) => values[job], format, unit });
  /** @type {(job: number, value: number, format?: (value: number | null) => string) => string} */
  const bounded = (job, value, format = percent) => withBound(jobs.bound[job], value, format);
  /** @param {number} job */
  const finding = (job) => findings[jobs.finding[job] - 1]?.[1];
  /** @param {number} job */
  const excuse = (job) => excuses[jobs.excuse[job]];
  /** @type {Column[]} */
  const started = [
    {
      ...numeric("efficiency", jobs.efficiency, percent),
      cell: (job) => bar(jobs.efficiency[job], bounded(job, jobs.efficiency[job])),
    },
    labelled("basis"),
    { ...numeric("recently", jobs.recent, percent), cell: (job) => bounded(job, jobs.recent[job]) },
    numeric("cost", figures.cost, cost, "core-hours"),
    numeric("wall time", figures.wall, duration, "s"),
    { ...numeric("CPU time", figures.cpu, duration, "s"), cell: (job) => bounded(job, figures.cpu[job], duration) },
    {
      title: "finding",
      value: (job) => finding(job) ?? (excuse(job) && `Excused. ${excuse(job)}`),
      cell: (job) => finding(job) ?? (excuse(job) && el("span", { class: "muted", title: excuse(job) }, "excused")),
    },
  ];
  const queued = [
    numeric("jobs", figures.count, number),
    numeric("memory", figures.memory, size, "bytes"),
    labelled("queue"),
  ];
  /** @type {Column[]} */
  const columns = [
    {
      title: "job",
      value: (job) => label(alias, job) || ids[job],
      cell: (job) => jobLink(label(jobs.source, job), ids[job], label(alias, job)),
    },
    { ...labelled("user"), cell: (job) => userLink(label(jobs.user, job)) },
    ...first,
    numeric("cores", figures.cores, number),
    ...(rows.some((job) => figures.gpus[job]) ? [numeric("GPUs", figures.gpus, number)] : []),
    ...(waiting ? queued : started),
    ...(rows.some((job) => label(jobs.state, job) !== "running") ? [labelled("state")] : []),
  ];
  return table(name, columns, rows, { sort: waiting ? "" : "-cost", csv: true });
}
