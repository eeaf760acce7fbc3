/* What is free in each partition, and what keeps idle cores idle. */

import { section, tag } from "../details/parts.js";
import { el, joined, muted } from "../dom.js";
import { count, number, size, timeLimit } from "../format.js";
import { table } from "../table.js";
import { jobLink, userLink } from "../url.js";

/** @import { Column } from "../table.js" */
/** @import { Idle, Largest, Partition, SourceIdle, Strander } from "./types.js" */

const PARTS = /** @type {const} */ (["usable", "stranded", "kept"]);

/** @param {Partition} partition */
export function partitionName({ name, source, restricted, hidden }) {
  const tags = [restricted && tag("restricted"), hidden && tag("hidden")];
  return joined([el("strong", {}, name || source), name && muted(source), ...tags], " ");
}

/** @param {Partition[]} partitions */
export function partitionTable(partitions) {
  /** @type {Column<Partition>[]} */
  const columns = [
    { title: "partition", value: (each) => each.name || each.source, cell: partitionName },
    { title: "source", value: (each) => each.source, csvOnly: true },
    {
      title: "free cores",
      value: (each) => each.cores,
      format: number,
      cell: (each) => joined([number(each.cores, 1), muted(`of ${number(each.total_cores, 0)} cores`)], " "),
    },
    { title: "all cores", value: (each) => each.total_cores, csvOnly: true },
    { title: "memory", value: (each) => each.memory, format: size, unit: "bytes" },
    { title: "GPUs", value: (each) => freeGpus(each).join("; "), cell: (each) => lines(freeGpus(each)) },
    { title: "largest job", value: (each) => largest(each).join("; "), cell: (each) => lines(largest(each)) },
    {
      title: "time limit",
      value: (each) => each.time_limit,
      format: (seconds) => (seconds ? timeLimit(seconds) : "none known"),
      unit: "s",
    },
    { title: "usual wait", value: (each) => each.usual_wait?.range ?? "", cell: (each) => waitCell(each.usual_wait) },
    { title: "jobs behind the usual wait", value: (each) => each.usual_wait?.jobs ?? null, csvOnly: true },
  ];
  return section(
    "Free in each partition",
    table("free", columns, partitions, { csv: true, stacked: true, page: 30 }),
    el(
      "p",
      { class: "muted note" },
      "The largest job is one that could start now on one node. A node that is in two partitions counts in both. ",
      "A GPU that several jobs can share counts once for each. ",
      "The usual wait is that of four in five jobs of the last week.",
    ),
  );
}

/** @param {import("./types.js").UsualWait | null} usual */
export function waitCell(usual) {
  return usual
    ? el("span", { title: usual.text }, usual.range, " ", muted(`(${count(usual.jobs, "job")})`))
    : muted("unknown");
}

/** @param {string[]} texts */
const lines = (texts) => texts.length > 0 && el("span", { class: "lines" }, texts.join("\n"));

/** @param {Partition} partition */
const freeGpus = ({ gpus }) =>
  Object.entries(gpus ?? {}).map(([model, free]) => (model ? `${number(free)} × ${model}` : count(free, "GPU")));

/** @param {Partition} partition */
function largest({ largest: all, open, least_nodes }) {
  if (open === null) return ["unknown"];
  if (!open) return ["closed"];
  /** @param {Largest} job */
  const write = ({ cores, memory, gpus, seconds }) =>
    [
      count(cores, "core"),
      memory !== null && size(memory),
      gpus > 0 && count(gpus, "GPU"),
      seconds !== null && `up to ${timeLimit(Math.floor(seconds / 60) * 60)}`,
    ]
      .filter(Boolean)
      .join(", ");
  const found = [...new Set(Object.values(all).map(write))];
  return found.length ? found : [least_nodes > 1 ? `none under ${count(least_nodes, "node")}` : "none"];
}

/**
 * The sentence, over a bar of the three parts.
 * @param {Idle} idle
 */
export function idleSummary(idle) {
  const parts = PARTS.filter((part) => idle[part]);
  const pieces = parts.map((part) => {
    const piece = el("i", { "data-part": part });
    piece.style.flexGrow = String(idle[part]);
    return piece;
  });
  const key = parts.map((part) => el("span", {}, el("i", { class: "swatch", "data-part": part }), ` ${part}`));
  return el(
    "div",
    { class: "idle" },
    el("p", {}, idle.text),
    parts.length > 1 && el("div", { "aria-hidden": "true" }, el("span", { class: "split" }, ...pieces), ...key),
  );
}

/** @param {Idle} idle */
export function idleSections({ sources, jobs }) {
  /** @type {Column<SourceIdle>[]} */
  const bySource = [
    { title: "source", value: (each) => each.source },
    ...PARTS.map((part) => ({
      title: part,
      value: (/** @type {SourceIdle} */ each) => each[part],
      format: (/** @type {number} */ cores) => number(cores, 1),
    })),
    { title: "usual for a core", value: (each) => each.memory_per_core, format: size },
  ];
  /** @type {Column<Strander>[]} */
  const byJob = [
    { title: "job", value: (job) => job.alias || job.id, cell: (job) => jobLink(job.source, job.id, job.alias ?? "") },
    { title: "user", value: (job) => job.user, cell: (job) => userLink(job.user) },
    { title: "strands", value: (job) => job.stranded, format: (cores) => count(cores, "core") },
    { title: "holds", value: (job) => `${size(job.memory)} for ${count(job.cores, "core")}` },
    { title: "peak", value: (job) => size(job.memory_peak) + (job.needed ? ", so it appears to need it" : "") },
  ];
  return [
    sources.length > 0 &&
      section(
        "Idle cores",
        table("idle", bySource, sources, { fixed: true }),
        el(
          "p",
          { class: "muted note" },
          "A stranded core's node has too little memory left for a usual job. A kept one is set aside for a waiting job.",
        ),
      ),
    jobs.length > 0 &&
      section("The jobs that strand the most", table("stranders", byJob, jobs, { fixed: true, stacked: true })),
  ];
}
