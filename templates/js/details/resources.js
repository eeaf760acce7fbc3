/* What a job asked for, holds and uses, and what each figure proves. */

import { el, facts, muted } from "../dom.js";
import { count, number, percent, size, sizeAndPeak } from "../format.js";
import { asked, bounded, proves, resident } from "../proofs.js";
import { table } from "../table.js";
import { nodeLink } from "../url.js";
import { bar, plainTable, section } from "./parts.js";

/** @import { Job, JobRequest } from "../types.js" */

/** @type {Record<string, string>} */
const FIGURES = { cpu: "CPU", memory: "memory", gpu: "GPU" };

/** @param {number | null} value */
const cores = (value) => number(value, 2);

/** @type {(a: number | null, b: number) => number | null} */
const times = (a, b) => (a === null ? null : a * b);

/**
 * What a job that waits asks for.
 * @param {Job} job
 */
export function wanted(job) {
  const amounts = facts([
    ["jobs", job.count > 1 && `${number(job.count)}, each asking for this`],
    ["cores", number(job.cores), job.node_count > 1 && ` on ${count(job.node_count, "node")}`],
    ["memory", size(job.memory)],
    ["GPUs", job.gpus > 0 && `${job.gpus} ${job.gpu_model}`],
  ]);
  return section("Asks for", amounts);
}

/**
 * What a job that has started asked for, holds and uses.
 * @param {Job} job
 * @param {JobRequest | null} request
 */
export function usage(job, request) {
  /** @type {(figure: string, share: number | null) => HTMLElement} */
  const shareBar = (figure, share) => bar(share, bounded(job, figure, share, percent));
  /** @param {number | null} measured */
  const of = (measured) => (measured === null ? "" : ` of ${number(measured)} measured`);
  const rows = [
    [
      "cores",
      request?.whole_nodes ? "whole nodes" : number(request?.cores ?? job.cores),
      number(job.cores),
      bounded(job, "cpu", times(job.efficiency, job.cores_measured ?? job.cores), cores) + of(job.cores_measured),
      shareBar("cpu", job.efficiency),
    ],
    [
      "resident memory",
      request?.memory ? size(request.memory) : "none",
      size(job.memory),
      resident(job),
      shareBar("memory", job.memory ? times(job.resident_peak ?? job.resident, 1 / job.memory) : null),
    ],
  ];
  if (job.virtual ?? job.virtual_peak)
    rows.push(["virtual memory", "", "", sizeAndPeak(job.virtual, job.virtual_peak), ""]);
  if (job.gpus) {
    rows.push([
      `GPUs ${job.gpu_model}`,
      gpusAsked(request),
      number(job.gpus) + (job.gpu_share === null ? "" : ` (shared: ${cores(job.gpu_share)} of a device)`),
      bounded(job, "gpu", times(job.gpu_use, job.gpus_measured ?? job.gpus), cores) + of(job.gpus_measured),
      shareBar("gpu", job.gpu_use),
    ]);
    rows.push(["GPU memory", "", "", sizeAndPeak(job.gpu_memory, job.gpu_memory_peak), ""]);
  }
  const [titles, ...body] = [["resource", "asked for", "held", "used", "share"], ...rows].map((row) =>
    row.filter((_, n) => request || n !== 1),
  );
  return section("Resources", plainTable("usage", /** @type {string[]} */ (titles), body));
}

/**
 * The number of GPUs that it asked for, if a single option gives that.
 * @param {JobRequest | null} request
 */
export function gpusAsked(request) {
  const asks = request?.asks.filter((ask) => ask.resource === "gpus" && ask.amount) ?? [];
  return asks.length === 1 ? number(times(asks[0].amount, asks[0].times)) : "";
}

/** @param {Pick<Job, "caveats">} job */
export function caveats(job) {
  const rows = job.caveats.map((each) => /** @type {[string, string]} */ ([FIGURES[each.figure], proves(each)]));
  return rows.length > 0 && section("What its figures prove", facts(rows));
}

/** @param {JobRequest | null} request */
export function options(request) {
  if (!request?.asks.length) return null;
  const rows = request.asks.map((ask) => [
    el(
      "span",
      {},
      asked(ask),
      " ",
      (ask.name || ask.role) && muted(`(${[ask.name, ask.role].filter(Boolean).join(", ")})`),
    ),
    ask.option && el("code", {}, ask.option),
  ]);
  return section(
    "How it was asked for",
    plainTable("request", ["request", "option"], rows),
    request.fixed && el("p", { class: "muted" }, "The site sets the size of what it holds."),
  );
}

/** @param {Job} job */
export function members(job) {
  const rows = job.members.map((member) => [
    member.name,
    bounded(job, "cpu", member.cores_used, cores),
    resident({ ...job, ...member }),
    member.memory_limit === 0 ? "none" : size(member.memory_limit),
  ]);
  const titles = ["name", "cores used", "resident memory", "memory limit"];
  return rows.length > 0 && section("Containers or slots", plainTable("members", titles, rows));
}

/** @param {Job} job */
export function parts(job) {
  const rows = job.parts.map((part, n) => ({ ...part, node: job.nodes[n] }));
  const peak = job.caveats.some(({ figure, proof }) => figure === "memory" && proof === "peak");
  /** @type {import("../table.js").Column<typeof rows[number]>[]} */
  const all = [
    { title: "node", value: (part) => part.node, cell: (part) => nodeLink(part.node) },
    { title: "cores", value: (part) => part.cores, format: number },
    {
      title: "efficiency",
      value: (part) => part.efficiency,
      format: percent,
      cell: (part) => bar(part.efficiency, bounded(job, "cpu", part.efficiency, percent)),
    },
    { title: "memory held", value: (part) => part.memory, format: size },
    {
      title: peak ? "peak" : "resident",
      value: (part) => part.resident,
      format: (bytes) => bounded(job, "memory", bytes, size),
    },
    { title: "GPUs", value: (part) => part.gpus, format: number },
  ];
  return rows.length > 0 && section("On each node", table("parts", all, rows));
}
