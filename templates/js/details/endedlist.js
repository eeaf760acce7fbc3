/* Tables of ended jobs, with batches folded, as mosaic/report/_ended.py lists them for the terminal. */

import { el, joined, muted } from "../dom.js";
import { outcomeWord } from "../ended.js";
import { cost, duration, moment, number, percent, shortId, size } from "../format.js";
import { bounded } from "../proofs.js";
import { table } from "../table.js";
import { address, nodeLink, setting, userLink } from "../url.js";
import { bar, figures, plainTable, section, toggle, toggles } from "./parts.js";

/** @import { Child } from "../dom.js" */
/** @import { Shard } from "../ended.js" */
/** @import { Ended, EndedAttempt, EndedJob, EndedLine } from "../types.js" */

const NAMED_NODES = 3;
/** @type {Intl.DateTimeFormatOptions} */
const WHEN = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };

/** @type {(outcomes: Record<string, number>, only?: string[]) => number} */
const jobsIn = (outcomes, only) =>
  Object.entries(outcomes).reduce((sum, [outcome, n]) => (only?.includes(outcome) === false ? sum : sum + n), 0);

/** @param {EndedLine} line */
const efficiency = (line) => (line.measured_core_seconds ? (line.cpu_seconds ?? 0) / line.measured_core_seconds : null);

/** @type {(job: EndedJob) => EndedLine} */
const lineOf = (job) => ({
  ...job,
  folded: false,
  wall_seconds: job.started === null ? null : job.wall_seconds,
  outcomes: { [job.outcome]: job.count },
});

/**
 * Fold lines into one.
 * @param {EndedLine[]} lines
 * @returns {EndedLine}
 */
function folded(lines) {
  /** @type {(field: "ended" | "wall_seconds" | "memory_peak") => number | null} */
  const most = (field) =>
    lines.reduce((/** @type {number | null} */ a, { [field]: b }) => (b === null ? a : Math.max(a ?? 0, b)), null);
  /** @type {(field: "core_seconds" | "cpu_seconds" | "measured_core_seconds") => number} */
  const sum = (field) => lines.reduce((total, line) => total + (line[field] ?? 0), 0);
  /** @type {Record<string, number>} */
  const outcomes = {};
  for (const [outcome, n] of lines.flatMap((line) => Object.entries(line.outcomes))) {
    outcomes[outcome] = (outcomes[outcome] ?? 0) + n;
  }
  return {
    ...lines[0],
    folded: lines.length > 1 || lines[0].folded,
    ended: most("ended") ?? 0,
    wall_seconds: most("wall_seconds"),
    memory_peak: most("memory_peak"),
    core_seconds: sum("core_seconds"),
    cpu_seconds: sum("cpu_seconds"),
    measured_core_seconds: sum("measured_core_seconds"),
    caveats: [...new Set(lines.map((line) => line.caveats))].flat(),
    outcomes,
  };
}

/**
 * Totals and a table, with failures first and a choice of one outcome.
 * @param {Ended} ended
 * @param {Shard} found
 * @param {{fold?: boolean}} options `fold` gives each batch one row
 * @returns {Child[]}
 */
export function endedJobs(ended, { jobs, rest }, { fold = false } = {}) {
  // What the site has no room for is counted in its batch, or in one row for all the others.
  const counted = rest.map((line) => ({ ...line, id: "", alias: null, name: line.batch && line.name, folded: true }));
  const all = [...jobs.map(lineOf), ...counted];
  /** @type {(line: EndedLine, n: number) => string | number} */
  const key = (line, n) => (line.folded || (fold && line.batch) ? `${line.source}\0${line.batch}` : n);
  const whole = folded(all);
  const only = Object.hasOwn(whole.outcomes, setting("outcome")) ? setting("outcome") : "";
  /** @param {EndedLine} line */
  const failed = (line) => Number(jobsIn(line.outcomes, ended.failures) > 0);
  const rows = [...Map.groupBy(all, key).values()].map(folded).filter((line) => !only || line.outcomes[only]);
  rows.sort((a, b) => failed(b) - failed(a) || b.ended - a.ended);
  const [total, failures] = [jobsIn(whole.outcomes), jobsIn(whole.outcomes, ended.failures)];
  const choices = failuresFirst(ended, whole.outcomes).map(([each, n]) =>
    toggle(`${outcomeWord(each)} (${number(n)})`, each === only, { outcome: each === only ? "" : each }),
  );
  const unlisted = rest.reduce((sum, line) => sum + jobsIn(line.outcomes), 0);
  return [
    figures(
      [number(total), total === 1 ? "ended job" : "ended jobs"],
      [number(failures), failures === 1 ? "failure" : "failures"],
      [cost(whole.core_seconds / 3600), "core-hours held"],
      [bounded(whole, "cpu", efficiency(whole), percent), "efficiency"],
    ),
    choices.length > 1 && toggles("Only", ...choices),
    endedTable(ended, "ended", rows),
    unlisted > 0 &&
      muted(
        `The site has room for a page of only ${number(total - unlisted)} of these jobs. `,
        el("code", {}, "mosaic jobs"),
        " lists them all.",
      ),
  ];
}

/**
 * @param {Ended} ended
 * @param {string} name
 * @param {EndedLine[]} rows
 */
export function endedTable(ended, name, rows) {
  /** @type {(field: "user" | "source") => boolean} */
  const differ = (field) => rows.some((line) => line[field] !== rows[0][field]);
  /** @type {(import("../table.js").Column<EndedLine> | false)[]} */
  const columns = [
    { title: "job", value: (line) => (line.folded ? line.batch : (line.alias ?? line.id)), cell: link },
    {
      title: "outcome",
      value: (line) => outcomeCell(ended, line).textContent,
      cell: (line) => outcomeCell(ended, line),
    },
    differ("user") && { title: "user", value: (line) => line.user, cell: (line) => userLink(line.user) },
    differ("source") && { title: "source", value: (line) => line.source },
    rows.some((line) => line.name) && { title: "name", value: (line) => line.name, cell: (line) => cut(line.name) },
    { title: "ended", value: (line) => line.ended, format: (time) => moment(time, WHEN), unit: "s since 1970" },
    {
      title: rows.some((line) => line.folded) ? "longest run" : "ran",
      value: (line) => line.wall_seconds,
      format: (seconds) => (seconds === null ? "never" : duration(seconds)),
      unit: "s",
    },
    { title: "core-hours", value: (line) => line.core_seconds / 3600, format: cost },
    {
      title: "efficiency",
      value: efficiency,
      format: percent,
      cell: (line) =>
        line.wall_seconds !== null && bar(efficiency(line), bounded(line, "cpu", efficiency(line), percent)),
    },
    {
      title: "peak memory",
      value: (line) => line.memory_peak,
      format: size,
      unit: "bytes",
      cell: (line) => line.wall_seconds !== null && bounded(line, "memory", line.memory_peak, size),
    },
    rows.some((line) => !line.folded) && {
      title: "nodes",
      value: (line) => (line.folded ? "" : line.nodes.join(" ")),
      cell: (line) => !line.folded && nodeLinks(line.nodes, line.source, NAMED_NODES),
    },
  ];
  return table(
    name,
    columns.filter((column) => column !== false),
    rows,
    { csv: true, page: 50 },
  );
}

/**
 * @param {string} title
 * @param {EndedAttempt[]} attempts
 * @param {string} source
 */
export function attemptsSection(title, attempts, source) {
  const rows = attempts.map((each, n) => [
    String(n + 1),
    each.started === null ? "never" : moment(each.started, WHEN),
    each.wait_seconds === null ? "" : duration(each.wait_seconds),
    each.started === null ? "" : duration(each.wall_seconds),
    nodeLinks(each.nodes, source, NAMED_NODES),
    each.ending,
  ]);
  return section(title, plainTable("attempts", ["attempt", "started", "waited", "ran", "nodes", "outcome"], rows));
}

/** @type {(names: string[], source: string, most: number) => HTMLElement} */
export const nodeLinks = (names, source, most) =>
  joined([
    ...names.slice(0, most).map((name) => nodeLink(name, source)),
    names.length > most && `${number(names.length - most)} more`,
  ]);

/** @type {(source: string, batch: string, text?: string) => HTMLElement} */
export const batchLink = (source, batch, text = shortId(batch)) =>
  el("a", { href: address("job.html", { source, batch }) }, text);

/** @param {EndedLine} line */
function link({ source, id, alias, batch, ended, folded, outcomes }) {
  const jobs = muted(` ${number(jobsIn(outcomes))} jobs`);
  if (folded) return el("span", {}, batch ? batchLink(source, batch) : "others", jobs);
  return el("a", { href: address("job.html", { source, id, ended: String(ended) }) }, cut(alias ?? shortId(id), 60));
}

/** @type {(text: string, most?: number) => string} */
const cut = (text, most = 40) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** @type {(ended: Ended, outcomes: Record<string, number>) => [string, number][]} */
const failuresFirst = ({ failures }, outcomes) =>
  Object.entries(outcomes).sort(([a, m], [b, n]) => +failures.includes(b) - +failures.includes(a) || n - m);

/** @type {(ended: Ended, outcome: string, text: string) => HTMLElement} */
const marked = ({ failures }, outcome, text) => el("span", { class: failures.includes(outcome) && "failure" }, text);

/** @type {(ended: Ended, outcomes: Record<string, number>) => HTMLElement} */
export const outcomeCounts = (ended, outcomes) =>
  joined(failuresFirst(ended, outcomes).map(([each, n]) => marked(ended, each, `${number(n)} ${outcomeWord(each)}`)));

/**
 * @param {Ended} ended
 * @param {EndedLine} line
 */
function outcomeCell(ended, { outcomes, signal, exit_code: code }) {
  if (jobsIn(outcomes) !== 1) return outcomeCounts(ended, outcomes);
  const [outcome] = Object.keys(outcomes);
  const why = signal ? `, signal ${signal}` : code ? `, exit ${code}` : "";
  return marked(ended, outcome, outcomeWord(outcome) + (outcome === "failed" ? why : ""));
}
