/* An ended job: how it ended, what it asked for and used, and what to ask for next time. */

import { el, facts, joined, muted } from "../dom.js";
import { findEnded, ofBatch, outcomeWord } from "../ended.js";
import { count, duration, moment, number, percent, shortId, size, timeLimit } from "../format.js";
import { bounded } from "../proofs.js";
import { address, jobsLink, setting, userLink } from "../url.js";
import { attemptsSection, batchLink, endedJobs, nodeLinks } from "./endedlist.js";
import {
  bar,
  callout,
  columns,
  figures,
  heading,
  messageButton,
  nothing,
  plainTable,
  section,
  tag,
  toCopy,
} from "./parts.js";
import { caveats, gpusAsked, options } from "./resources.js";

/** @import { Generation } from "../data.js" */
/** @import { Ended, EndedJob, Index } from "../types.js" */

const NAMED_NODES = 8;

/**
 * The page of the ended job, or jobs, that a name means; null if the site has none.
 * @param {Generation} generation
 * @param {string} name
 * @param {string} source
 */
export async function endedPage(generation, name, source) {
  const [ended, index] = await Promise.all([generation.ended(), generation.index()]);
  const found = await findEnded(ended, name, source);
  if (!found.jobs.length) return null;
  if (!found.namesakes) return [heading(`Ended jobs of ${shortId(name)}`), ...endedJobs(ended, found)];

  // The address of an attempt leads to the job that it was a part of.
  const job = found.jobs.findLast((each) => each.ended >= Number(setting("ended") || Number.NaN)) ?? found.jobs[0];
  const others = found.jobs.filter((each) => each !== job);
  const tasks = job.batch === job.id && (await ofBatch(ended, job.source, job.batch));
  const ran = job.started !== null;
  return [
    heading(
      `Job ${job.alias || shortId(job.id)}`,
      tag("ended"),
      tag(outcomeWord(job.outcome)),
      messageButton(job, job.user, job.source, [job.ending, ...(ran ? adviceLines(job) : [])]),
    ),
    ran &&
      figures(
        [bounded(job, "cpu", job.efficiency, percent), "efficiency"],
        [number(job.cores), job.cores === 1 ? "core" : "cores"],
        [duration(job.wall_seconds), job.attempts > 1 ? `wall time of ${number(job.attempts)} attempts` : "wall time"],
        [bounded(job, "cpu", job.cpu_seconds, duration), "CPU time"],
        [duration(job.wait_seconds), "waited"],
      ),
    callout("How it ended", [job.ending], !ended.failures.includes(job.outcome)),
    ran && nextTime(job),
    others.length > 0 && namesakes(others),
    columns(
      section("About", about(job, index)),
      el("div", { class: "stack" }, resources(job), caveats(job), options(job.request)),
    ),
    job.last_attempt && attemptsSection("Attempts", [...job.earlier_attempts, job.last_attempt], job.source),
    tasks && tasks.jobs.length > 1 && section(`Its array, ${job.batch}`, stack(endedJobs(ended, tasks))),
  ];
}

/**
 * @param {Generation} generation
 * @param {string} batch
 * @param {string} source
 */
export async function batchPage(generation, batch, source) {
  const ended = await generation.ended();
  const tasks = await ofBatch(ended, source, batch);
  if (!tasks.jobs.length) return null;
  const [{ user, name }] = tasks.jobs;
  return [
    heading(
      `Batch ${shortId(batch)}`,
      muted(joined([userLink(user), name, source], " · ")),
      jobsLink({ source, batch }, "List those that run or wait"),
    ),
    ...endedJobs(ended, tasks),
  ];
}

/**
 * Say why the site does not have a job, and where to look.
 * @param {Ended} ended
 * @param {string} id
 * @param {boolean} unlisted whether jobs wait beyond the listed head of the queue
 */
export function notOnTheSite({ enabled, since, parts, notes }, id, unlisted) {
  const gone = `No job with this id is listed now. It may ${unlisted ? "wait far back in the queue, " : ""}be over, or never have existed.`;
  if (!enabled) return [nothing(`${gone} The ledger of ended jobs is turned off.`)];
  const crowded = parts.some((part) => part.left_out) ? ", but on busy days only some of each user's" : "";
  const held = `This site holds the jobs that ended since ${moment(since, { dateStyle: "medium" })}${crowded}.`;
  return [
    callout(
      "It is not on this site",
      [gone, `${held} One that has only just ended comes with the next collection.`],
      true,
    ),
    section("To search the whole ledger", toCopy(`mosaic show ${/^[\w.+/][\w.+/-]*$/.test(id) ? id : quoted(id)}`)),
    ledgerNotes(notes),
  ];
}

/** @param {string[]} notes */
export function ledgerNotes(notes) {
  return notes.length > 0 && section("What the ledger lacks", ...notes.map((line) => el("p", {}, muted(line))));
}

/** @param {import("../dom.js").Child[]} content */
export const stack = (content) => el("div", { class: "stack close" }, ...content);

/** @param {string} word for a shell, which must take it neither as code nor as an option */
const quoted = (word) =>
  `${word.startsWith("-") ? "-- " : ""}'${word.replace(/\p{C}/gu, " ").replaceAll("'", "'\\''")}'`;

/** @type {(change: import("../types.js").NextTime["changes"][number]) => string} */
const changeText = ({ why, text }) => `${why} ${text[0].toUpperCase()}${text.slice(1)}.`;

/** @param {EndedJob} job */
const adviceLines = ({ next_time: { changes } }) => changes.flatMap((each) => [changeText(each), each.submit ?? ""]);

/** @param {EndedJob} job */
function nextTime({ next_time: { summary, changes } }) {
  const lines = changes.flatMap((change) => change.submit ?? []);
  return el(
    "section",
    { class: changes.length ? "callout advice" : "callout calm" },
    el("h3", {}, "Next time"),
    ...changes.map((change) => el("p", {}, changeText(change))),
    lines.length > 0 && toCopy(lines.join("\n")),
    el("p", { class: changes.length > 0 && "muted" }, summary),
  );
}

/** @param {EndedJob[]} jobs */
function namesakes(jobs) {
  const links = jobs.map(({ source, id, ended, user, outcome }) => {
    const href = address("job.html", { source, id, ended: String(ended) });
    return el("a", { href }, `${moment(ended)} (${user}, ${outcomeWord(outcome)})`);
  });
  return el("p", {}, `${jobs.length > 1 ? "Other jobs" : "Another job"} with this id ended on `, joined(links), ".");
}

/**
 * @param {EndedJob} job
 * @param {Index} index
 */
function about(job, index) {
  const summed = job.attempts > 1 && !job.last_attempt;
  return facts([
    ["user", userLink(job.user)],
    ["group", job.group && jobsLink({ group: job.group }, job.group)],
    ["name", job.name],
    ["id", job.id, job.alias && `, also ${job.alias}`],
    ["stands for", job.count > 1 && count(job.count, "job")],
    ["batch", job.batch && batchLink(job.source, job.batch)],
    ["source", job.source],
    [index.sources.find(({ name }) => name === job.source)?.queue ?? "queue", job.queue],
    [job.nodes.length > 1 ? "nodes" : "node", job.nodes.length > 0 && nodeLinks(job.nodes, job.source, NAMED_NODES)],
    ["submitted", moment(job.submitted)],
    ["started", job.started === null ? "never" : moment(job.started)],
    ["ended", moment(job.ended)],
    ["attempts", number(job.attempts), summed && muted("; the scheduler keeps only their sums, and the last node")],
  ]);
}

/** @param {EndedJob} job */
function resources(job) {
  const { request, cores, gpus, memory, memory_peak: peak, limit_seconds: limit, last_wall_seconds: ran } = job;
  const asked = {
    cores: request?.whole_nodes ? "whole nodes" : request?.cores ? number(request.cores) : "",
    memory: request?.memory ? size(request.memory) : request ? "none" : "",
  };
  if (job.started === null) {
    const amounts = facts([
      ["cores", asked.cores || (cores > 0 && number(cores))],
      ["memory", asked.memory || (memory !== null && size(memory))],
      ["GPUs", gpus > 0 && number(gpus)],
      ["time limit", Boolean(limit) && timeLimit(limit)],
    ]);
    return amounts.children.length > 0 && section("It asked for", amounts);
  }
  /** @type {(figure: string, amount: number | null, share: number | null, format: typeof size) => (string | HTMLElement)[]} */
  const used = (figure, amount, share, format) => [
    bounded(job, figure, amount, format),
    bar(share, bounded(job, figure, share, percent)),
  ];
  /** @type {(figure: string, held: number, share: number | null) => (string | HTMLElement)[]} */
  const busy = (figure, held, share) => used(figure, share === null ? null : held * share, share, (n) => number(n, 2));
  /** @type {(part: number | null, whole: number | null) => number | null} */
  const ratio = (part, whole) => (part === null || !whole ? null : part / whole);
  const rows = [
    ["cores", asked.cores, number(cores), ...busy("cpu", cores, job.efficiency)],
    ["peak memory", asked.memory, size(memory), ...used("memory", peak, ratio(peak, memory), size)],
  ];
  if (gpus) rows.push(["GPUs", gpusAsked(request), number(gpus), ...busy("gpu", gpus, job.gpu_use)]);
  const time = job.attempts > 1 ? "time, last attempt" : "time";
  const spent = (ran ?? 0) < 3600 ? timeLimit : duration;
  if (limit) rows.push([time, timeLimit(limit), "", ...used("time", ran, ratio(ran, limit), spent)]);
  return section("Resources", plainTable("usage", ["resource", "asked for", "held", "used", "share"], rows));
}
