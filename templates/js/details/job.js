/* One job: what it asked for, what it uses, and what is wrong with it. */

import { label } from "../data.js";
import { el, facts, muted } from "../dom.js";
import { meanings } from "../ended.js";
import { count, duration, isKnown, moment, number, percent, shortId, size, timeLimit } from "../format.js";
import { bounded, efficiency } from "../proofs.js";
import { batchTotals, isWaiting } from "../totals.js";
import { address, jobsLink, query, setting, userLink } from "../url.js";
import { batchPage, endedPage, notOnTheSite } from "./ended.js";
import { attemptsSection, nodeLinks } from "./endedlist.js";
import { jobTable } from "./joblist.js";
import {
  bar,
  callout,
  columns,
  figures,
  findingCallout,
  heading,
  messageButton,
  nothing,
  plainTable,
  section,
  tag,
} from "./parts.js";
import { caveats, members, options, parts, usage, wanted } from "./resources.js";
import { waitingParts } from "./waiting.js";

/** @import { Generation } from "../data.js" */
/** @import { Index, Job } from "../types.js" */

const NAMED_NODES = 8;
const LAST_MOMENT = 2e11;

/** @param {Generation} generation */
export async function jobPage(generation) {
  const name = (setting("id") || setting("batch")).trim();
  if (!name) return [heading("Job"), nothing("Choose a job on the wall.")];
  const [index, { ids, alias, batch }] = await Promise.all([generation.index(), generation.ids()]);
  // A source may have been renamed since the address was saved.
  const source = index.sources.find((each) => each.name === setting("source"));
  /** @param {(names: import("../ended.js").Names) => boolean} test */
  const present = async (test) => {
    const rows = [...ids.keys()].filter(
      (n) =>
        test([ids[n], label(alias, n), label(batch, n)]) && (!source || label(index.jobs.source, n) === source.name),
    );
    if (rows.length < 2) return rows.length ? presentJob(generation, rows[0]) : null;
    return [heading(`Jobs of ${shortId(name)}`), await jobTable(generation, "jobs", rows)];
  };
  // A link to a job that has ended must not lead to the others of its array that still run.
  const [whole, aliased, short] = meanings(name).map((test) => () => present(test));
  const ended = () => endedPage(generation, name, source?.name ?? "");
  const ways = setting("ended") ? [ended, whole] : [whole, aliased, ended, short];
  for (const way of setting("id") ? ways : [() => batchPage(generation, name, setting("source")), short]) {
    const content = await way();
    if (content) return content;
  }
  const silent = source?.silent && `Nothing is known of this job, as ${source.name} has not been heard from.`;
  const unlisted = (source ? [source] : index.sources).some((each) => each.unlisted);
  return [
    heading(`Job ${shortId(name)}`),
    ...(silent ? [nothing(silent)] : notOnTheSite(await generation.ended(), name, unlisted)),
  ];
}

/**
 * @param {Generation} generation
 * @param {number} row
 */
async function presentJob(generation, row) {
  const [index, advice, ended, job] = await Promise.all([
    generation.index(),
    generation.advice(),
    generation.ended(),
    generation.job(row),
  ]);
  const { id } = job;
  const request = await generation.request(job);
  const excuse = index.excuses[index.jobs.excuse[row]];
  const source = index.sources[index.jobs.source.codes[row]];
  const waiting = isWaiting(index, row);
  const earlier = ended.attempts.find((each) => each[0] === source.name && each[1] === id)?.[2];
  const wait = waiting ? await waitingParts(generation, job, row) : null;
  // In quotes, as an array's last task has the id of the whole array.
  const onWall = address("index.html", { q: `${query({ source: source.name })} job:${JSON.stringify(id)}` });
  /** @type {[string, string][]} */
  const attributes = source.attributes.map((name, n) => [
    name,
    attribute(job.attributes[n], source.moments.includes(name)),
  ]);
  const [, ...found] = advice.texts[advice.job[row]] ?? [];
  return [
    heading(
      `Job ${job.alias || shortId(id)}`,
      tag(job.state),
      job.phase && tag(job.phase),
      job.backfill && tag("backfill"),
      messageButton(job, label(index.jobs.user, row), source.name, [...found, ...(wait?.message ?? [])]),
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
    ...(wait?.parts ?? []),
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
    earlier && attemptsSection("Earlier attempts", earlier, source.name),
    members(job),
    parts(job),
    ...job.tables.map(({ title, columns: titles, rows }, n) => section(title, plainTable(`table-${n}`, titles, rows))),
    attributes.some(([, value]) => value) && section("The scheduler's attributes", facts(attributes)),
  ];
}

/**
 * @param {unknown} value
 * @param {boolean} isMoment
 */
function attribute(value, isMoment) {
  const seconds = isMoment ? Number(value) : 0;
  return seconds > 0 && seconds < LAST_MOMENT ? moment(seconds) : String(value ?? "");
}

/**
 * @param {Job} job
 * @param {number} row
 * @param {Index} index
 */
function about(job, row, index) {
  const source = index.sources[index.jobs.source.codes[row]];
  const progress =
    job.limit &&
    isKnown(job.wall) &&
    bar(job.wall / job.limit, `${percent(job.wall / job.limit)} of ${timeLimit(job.limit)}`);
  return facts([
    ["user", userLink(label(index.jobs.user, row))],
    ["group", job.group && jobsLink({ group: job.group }, job.group)],
    ["name", job.name],
    ["id", job.id, job.alias && `, also ${job.alias}`],
    ["source", source.name],
    [source.queue, job.queue],
    ["type", job.type],
    [job.nodes.length > 1 ? "nodes" : "node", job.nodes.length > 0 && nodeLinks(job.nodes, source.name, NAMED_NODES)],
    ["submitted", moment(job.submitted)],
    ["started", !isWaiting(index, row) && moment(job.started)],
    ["time limit", progress || (job.limit ? timeLimit(job.limit) : "none known")],
    ["memory limit", Boolean(job.memory_limit) && size(job.memory_limit)],
    ["restarts", number(job.restarts)],
    ["work lost", Boolean(job.lost_seconds) && `${duration(job.lost_seconds)}, in earlier attempts`],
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
