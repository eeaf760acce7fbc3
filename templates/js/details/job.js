/* One job: what it asked for, what it uses, and what is wrong with it. */

import { label } from "../data.js";
import { el, facts, joined, muted } from "../dom.js";
import { count, duration, isKnown, moment, number, percent, shortId, size } from "../format.js";
import { bounded, efficiency } from "../proofs.js";
import { batchTotals, isWaiting } from "../totals.js";
import { address, jobsLink, nodeLink, query, setting, userLink } from "../url.js";
import { bar, callout, columns, figures, findingCallout, heading, nothing, plainTable, section, tag } from "./parts.js";
import { caveats, members, options, parts, usage, wanted } from "./resources.js";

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
  const request = await generation.request(job);
  const excuse = index.excuses[index.jobs.excuse[row]];
  const source = index.sources[index.jobs.source.codes[row]];
  const waiting = isWaiting(index, row);
  /** @type {import("./queues.js").Queues | null} */
  const queues = waiting ? await generation.file("queues") : null;
  // In quotes, as an array's last task has the id of the whole array.
  const onWall = address("index.html", { q: `${query({ source: source.name })} job:${JSON.stringify(id)}` });
  const attributes = source.attributes.map(
    (name, n) => /** @type {[string, string]} */ ([name, String(job.attributes[n] ?? "")]),
  );
  return [
    heading(
      `Job ${shortId(id)}`,
      tag(job.state),
      job.phase && tag(job.phase),
      job.backfill && tag("backfill"),
      !waiting && el("a", { href: onWall }, "Show on the wall"),
    ),
    !waiting &&
      figures(
        [
          bounded(job, "cpu", job.efficiency, percent),
          job.efficiency === null ? "efficiency" : `efficiency, ${job.basis === "rate" ? "sampled" : job.basis}`,
        ],
        isKnown(index.jobs.recent[row]) && [bounded(job, "cpu", index.jobs.recent[row], percent), "recently"],
        [number(job.cores), job.cores === 1 ? "core" : "cores"],
        [duration(job.wall), "wall time"],
        [bounded(job, "cpu", job.cpu, duration), "CPU time"],
      ),
    queues && callout(job.state === "held" ? "Why it is held" : "Why it waits", queues.whys[queues.why_of[row]].lines),
    !waiting &&
      job.reason &&
      callout(
        job.phase ? `Not judged while it is ${job.phase}` : "The scheduler says",
        [job.reason],
        Boolean(job.phase),
      ),
    findingCallout(index, advice.texts[advice.job[row]]),
    excuse && !(job.phase && job.reason) && callout("Why it is not blamed for low CPU use", [excuse], true),
    columns(
      section("About", about(job, row, index)),
      el(
        "div",
        { class: "stack" },
        waiting ? wanted(job) : usage(job, request),
        caveats(job),
        options(request),
        await batch(generation, job, row),
      ),
    ),
    members(job),
    parts(job),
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
    ["memory limit", Boolean(job.memory_limit) && size(job.memory_limit)],
    ["restarts", number(job.restarts)],
    ["efficiency", !isWaiting(index, row) && efficiency(job, index.jobs.watched[row], index.oldFigure)],
  ]);
}

/**
 * The totals of the jobs that were submitted together with this one.
 * @param {Generation} generation
 * @param {Job} job
 * @param {number} row
 */
async function batch(generation, job, row) {
  if (!job.batch) return null;
  const [index, ids, all] = await Promise.all([generation.index(), generation.ids(), generation.figures()]);
  const { started, waiting, cores, memory, gpus, efficiency } = batchTotals(row, ids.batch, index, all);
  if (started + waiting < 2) return null;
  return section(
    "Its batch",
    facts([
      ["batch", jobsLink({ source: label(index.jobs.source, row), batch: job.batch }, job.batch)],
      ["jobs", count(started, "job"), waiting > 0 && ` started, ${number(waiting)} at the head of the queue`],
      ["cores", number(cores)],
      ["memory held", started > 0 && size(memory)],
      ["GPUs", gpus > 0 && number(gpus)],
      ["efficiency", started ? percent(efficiency) : muted("none has started")],
    ]),
  );
}
