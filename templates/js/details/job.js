/* One job: what it asked for, what it uses, and what is wrong with it. */

import { label } from "../data.js";
import { el, facts, joined, muted } from "../dom.js";
import {
  count,
  duration,
  efficiency,
  isKnown,
  moment,
  number,
  percent,
  shortId,
  size,
  sizeAndPeak,
} from "../format.js";
import { meanEfficiency } from "../search.js";
import { table } from "../table.js";
import { address, jobsLink, nodeLink, query, setting, userLink } from "../url.js";
import { isWaiting, sum } from "./joblist.js";
import { bar, callout, columns, figures, findingCallout, heading, nothing, section, tag } from "./parts.js";

/** @import { Generation } from "../data.js" */
/** @import { Index, Job } from "../types.js" */

const NAMED_NODES = 8;

/** @param {Generation} generation */
export async function jobPage(generation) {
  const id = setting("id");
  const [index, { ids }, advice] = await Promise.all([generation.index(), generation.ids(), generation.advice()]);
  // A source may have been renamed since the address was saved.
  const sourceName = index.sources.some(({ name }) => name === setting("source")) ? setting("source") : "";
  const row = ids.findIndex((each, n) => each === id && (!sourceName || label(index.jobs.source, n) === sourceName));
  if (row < 0)
    return gone(
      id,
      index.sources.find(({ name }) => name === sourceName),
    );

  const job = await generation.job(row);
  const source = index.sources[index.jobs.source.codes[row]];
  const waiting = isWaiting(index, row);
  /** @type {import("./queues.js").Queues | null} */
  const queues = waiting ? await generation.file("queues") : null;
  const onWall = address("index.html", { q: query({ source: source.name, job: id }) });
  const attributes = source.attributes.map(
    (name, n) => /** @type {[string, string]} */ ([name, String(job.attributes[n] ?? "")]),
  );
  return [
    heading(
      `Job ${shortId(id)}`,
      tag(job.state),
      job.backfill && tag("backfill"),
      !waiting && el("a", { href: onWall }, "Show on the wall"),
    ),
    !waiting &&
      figures(
        [percent(job.efficiency), job.efficiency === null ? "efficiency" : `efficiency, ${job.basis}`],
        isKnown(index.jobs.recent[row]) && [percent(index.jobs.recent[row]), "recently"],
        [number(job.cores), job.cores === 1 ? "core" : "cores"],
        [duration(job.wall), "wall time"],
        [duration(job.cpu), "CPU time"],
      ),
    queues && callout(job.state === "held" ? "Why it is held" : "Why it waits", queues.whys[queues.why_of[row]].lines),
    !waiting && job.reason && callout("The scheduler says", [job.reason]),
    findingCallout(index, advice.texts[advice.job[row]]),
    columns(
      section("About", about(job, row, index)),
      el(
        "div",
        { class: "stack" },
        section(waiting ? "Asks for" : "Asked for and used", waiting ? asks(job) : usage(job)),
        await batch(generation, job, row),
      ),
    ),
    job.parts.length > 0 && section("On each node", parts(job)),
    ...job.tables.map(({ title, columns: titles, rows }, n) => section(title, plainTable(`table-${n}`, titles, rows))),
    attributes.some(([, value]) => value) && section("The scheduler's attributes", facts(attributes)),
  ];
}

/**
 * @param {string} id
 * @param {Index["sources"][number]} [source]
 */
function gone(id, source) {
  const ended = "This job has ended: the scheduler no longer lists it as running, nor at the head of the queue.";
  const text = source?.silent ? `Nothing is known of this job, as ${source.name} has not been heard from.` : ended;
  return [heading(`Job ${shortId(id)}`), nothing(id ? text : "Choose a job on the wall.")];
}

/**
 * @param {Job} job
 * @param {number} row
 * @param {Index} index
 */
function about(job, row, index) {
  const source = index.sources[index.jobs.source.codes[row]];
  const waited = isWaiting(index, row) && isKnown(job.submitted) && isKnown(source.time) && source.time - job.submitted;
  const progress =
    job.limit &&
    isKnown(job.wall) &&
    bar(job.wall / job.limit, `${percent(job.wall / job.limit)} of ${duration(job.limit)}`);
  const more = job.nodes.length - NAMED_NODES;
  return facts([
    ["user", userLink(label(index.jobs.user, row))],
    ["group", job.group && jobsLink({ group: job.group }, job.group)],
    ["name", job.name],
    ["id", job.id, job.alias && `, also ${job.alias}`],
    ["source", source.name],
    [source.queue, job.queue],
    ["type", job.type],
    [
      job.nodes.length > 1 ? "nodes" : "node",
      job.nodes.length > 0 && joined(job.nodes.slice(0, NAMED_NODES).map((name) => nodeLink(name, source.name))),
      more > 0 && ` and ${number(more)} more`,
    ],
    ["submitted", moment(job.submitted)],
    ["has waited", waited !== false && duration(waited)],
    ["started", !isWaiting(index, row) && moment(job.started)],
    ["time limit", progress || (job.limit ? duration(job.limit) : "none known")],
    ["restarts", number(job.restarts)],
    ["efficiency", !isWaiting(index, row) && efficiency(job)],
  ]);
}

/** @param {Job} job */
function asks(job) {
  return facts([
    ["jobs", job.count > 1 && `${number(job.count)}, each asking for this`],
    ["cores", number(job.cores), job.node_count > 1 && ` on ${count(job.node_count, "node")}`],
    ["memory", size(job.memory)],
    ["GPUs", job.gpus > 0 && `${job.gpus} ${job.gpu_model}`],
  ]);
}

/** @param {Job} job */
function usage(job) {
  /** @type {(a: number | null, b: number | null) => number | null} */
  const times = (a, b) => (a === null || b === null ? null : a * b);
  const resident = job.resident_peak ?? job.resident;
  const rows = [
    [
      "cores",
      number(job.cores),
      number(times(job.efficiency, job.cores_measured ?? job.cores), 2),
      bar(job.efficiency),
    ],
    [
      "resident memory",
      size(job.memory),
      sizeAndPeak(job.resident, job.resident_peak),
      bar(job.memory ? times(resident, 1 / job.memory) : null),
    ],
    ["virtual memory", "", sizeAndPeak(job.virtual, job.virtual_peak), ""],
  ];
  if (job.gpus) {
    rows.push([`GPUs ${job.gpu_model}`, number(job.gpus), number(times(job.gpu_use, job.gpus), 2), bar(job.gpu_use)]);
    rows.push(["GPU memory", "", sizeAndPeak(job.gpu_memory, job.gpu_memory_peak), ""]);
  }
  return plainTable("usage", ["resource", "asked for", "used", "share"], rows);
}

/** @param {Job} job */
function parts(job) {
  const rows = job.parts.map((part, n) => ({ ...part, node: job.nodes[n] }));
  /** @type {import("../table.js").Column<typeof rows[number]>[]} */
  const all = [
    { title: "node", value: (part) => part.node, cell: (part) => nodeLink(part.node) },
    { title: "cores", value: (part) => part.cores, format: number },
    { title: "efficiency", value: (part) => part.efficiency, format: percent, cell: (part) => bar(part.efficiency) },
    { title: "memory asked for", value: (part) => part.memory, format: size },
    { title: "resident", value: (part) => part.resident, format: size },
    { title: "GPUs", value: (part) => part.gpus, format: number },
  ];
  return table("parts", all, rows);
}

/**
 * The totals of the jobs that were submitted together with this one.
 * @param {Generation} generation
 * @param {Job} job
 * @param {number} row
 */
async function batch(generation, job, row) {
  const [index, { batch: batches }] = await Promise.all([generation.index(), generation.ids()]);
  const { source } = index.jobs;
  const members = job.batch
    ? [...batches.codes.keys()].filter(
        (n) => batches.codes[n] === batches.codes[row] && source.codes[n] === source.codes[row],
      )
    : [];
  if (members.length < 2) return null;
  const all = await generation.figures();
  const [started, waiting] = [false, true].map((waits) => members.filter((n) => isWaiting(index, n) === waits));
  const counts = [
    count(started.length, "job"),
    waiting.length > 0 && ` started, ${number(sum(waiting, all.count))} at the head of the queue`,
  ];
  return section(
    "Its batch",
    facts([
      ["batch", jobsLink({ source: label(source, row), batch: job.batch }, job.batch)],
      ["jobs", ...counts],
      ["cores", number(sum(started, all.cores))],
      ["memory asked for", size(sum(started, all.memory))],
      ["GPUs", sum(started, all.gpus) > 0 && number(sum(started, all.gpus))],
      ["efficiency", started.length ? percent(meanEfficiency(started, index)) : muted("none has started")],
    ]),
  );
}

/**
 * @param {string} name
 * @param {string[]} titles
 * @param {(string | HTMLElement)[][]} rows
 */
function plainTable(name, titles, rows) {
  /** @type {import("../table.js").Column<typeof rows[number]>[]} */
  const all = titles.map((title, n) => ({
    title,
    value: () => null,
    cell: (row) => row[n],
    prose: rows.some((row) => typeof row[n] === "string" && row[n].length > 60),
  }));
  return table(name, all, rows, { fixed: true });
}
