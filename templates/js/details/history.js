/* Charts and rankings over a day, a week, a month and a year. */

import { el, muted } from "../dom.js";
import { cost, moment, number, percent } from "../format.js";
import { table } from "../table.js";
import { jobsLink, setting } from "../url.js";
import { chart } from "./chart.js";
import { bar, columns, costNote, heading, nothing, section, toggle, toggles } from "./parts.js";

/**
 * The records of mosaic/history/.
 * @typedef {Record<"efficiency" | "running" | "pending" | "held", (number | null)[]> & Record<"cores" | "idle", Record<string, (number | null)[]>>} Series
 * @typedef {Record<"held_core_hours" | "used_core_hours" | "wasted_core_hours" | "efficiency" | "cost", number | null>
 *   & {name: string, cost_coverage: number}} Rank
 * @typedef {{start: number, step: number, total: Series, sources: Record<string, Series>, users: Rank[], groups: Rank[],
 *   all_users: Rank | null, since: string, until: string}} Period
 */

const STACK = ["busy", "backfill", "claimed", "idle", "owner", "offline", "maintenance", "down", "unknown"];

/** @param {import("../data.js").Generation} generation */
export async function historyPage(generation) {
  /** @type {[{periods: Record<string, Period>, problems?: string[]}, import("../types.js").Status]} */
  const [{ periods, problems = [] }, { frames }] = await Promise.all([generation.file("history"), generation.status()]);
  const name = Object.hasOwn(periods, setting("period")) ? setting("period") : "day";
  const period = periods[name];
  const notices = problems.map((line) => el("p", { class: "notice", role: "alert" }, el("b", {}, "History: "), line));
  if (!period && problems.length) return [heading("History"), ...notices];
  if (!period)
    return [
      heading("History"),
      nothing("No history is kept: it is switched off, or this site was built from saved output."),
    ];

  const sources = Object.keys(period.sources);
  const source = sources.includes(setting("source")) ? setting("source") : "";
  const { cores, idle, efficiency, running, pending, held } = source ? period.sources[source] : period.total;
  /** @param {number | null} value */
  const format = (value) => number(value, value !== null && value < 10 ? 1 : 0);
  const states = STACK.filter((state) => state === "busy" || cores[state].some(Boolean)).map((state) => ({
    name: state,
    colour: { busy: "var(--good)", idle: "var(--line)" }[state] ?? `var(--${state})`,
    values: cores[state],
  }));
  const jobs = [
    { name: "running", colour: "var(--good)", values: running },
    { name: "waiting", colour: "var(--link)", values: pending },
    { name: "held", colour: "var(--warning)", values: held },
  ];
  const parts = [
    { name: "usable", colour: "var(--good)", values: idle.usable },
    { name: "stranded for lack of memory", colour: "var(--warning)", values: idle.stranded },
    { name: "kept for a waiting job", colour: "var(--link)", values: idle.kept },
  ];
  return [
    heading(
      "History",
      toggles("Last", ...Object.keys(periods).map((each) => toggle(each, each === name, { period: each }))),
      sources.length > 1 &&
        toggles(
          "Only",
          ...sources.map((each) => toggle(each, each === source, { source: each === source ? "" : each })),
        ),
      frames.length > 1 && el("a", { href: "movie/timelapse.gif" }, "Time-lapse of the day"),
    ),
    ...notices,
    section("Cores", chart("Cores by state", period, states, { format, stacked: true })),
    columns(
      section(
        "Efficiency",
        chart("Efficiency", period, [{ name: "efficiency", colour: "var(--good)", values: efficiency }], {
          format: percent,
          least: 1,
        }),
      ),
      section("Jobs", chart("Jobs running, waiting and held", period, jobs, { format })),
      section("Idle cores", chart("Idle cores by what keeps them idle", period, parts, { format, stacked: true })),
    ),
    columns(ranking("Users", "user", period.users, period), ranking("Groups", "group", period.groups, period)),
    costNote(
      `Here it covers the last ${name}, with the jobs that have ended since, so the order can differ from that in Users. ` +
        "A habit of the last week's ended jobs counts a seventh on each day on which it is named.",
    ),
    period.all_users !== null &&
      period.all_users.cost_coverage < 1 &&
      muted(
        `Cost was recorded for only ${percent(Math.floor(period.all_users.cost_coverage * 100) / 100)} of these core-hours.`,
      ),
  ];
}

/**
 * @param {string} title
 * @param {string} key
 * @param {Rank[]} ranks
 * @param {Period} period
 */
function ranking(title, key, ranks, { all_users: total, since, until }) {
  /** @param {number} hours */
  const format = (hours) => number(hours, 0);
  /** @type {import("../table.js").Column<Rank>[]} */
  const all = [
    { title: key, value: (rank) => rank.name, cell: ({ name }) => jobsLink({ [key]: name }, name || `no ${key}`) },
    {
      title: "cost",
      value: (rank) => rank.cost,
      format: cost,
      cell: (rank) => (rank.cost !== null && rank.cost_coverage < 1 ? "at least " : "") + cost(rank.cost),
      unit: "core-hours",
    },
    { title: "held", value: (rank) => rank.held_core_hours, format, unit: "core-hours" },
    { title: "used", value: (rank) => rank.used_core_hours, format, unit: "core-hours" },
    { title: "unused", value: (rank) => rank.wasted_core_hours, format, unit: "core-hours" },
    { title: "efficiency", value: (rank) => rank.efficiency, format: percent, cell: (rank) => bar(rank.efficiency) },
    { title: "cost coverage", value: (rank) => rank.cost_coverage, csvOnly: true },
    { title: "since", value: () => since, csvOnly: true },
    { title: "until", value: () => until, csvOnly: true },
  ];
  const caption = `${title}, in core-hours on all sources`;
  if (!ranks.length || !total) return section(caption, muted("Nothing is recorded yet."));
  return section(
    caption,
    el("p", { class: "muted" }, [since, until].map((time) => moment(Date.parse(time) / 1000)).join(" to ")),
    table(`${key}s`, all, ranks, { sort: "-cost", csv: true, page: 10, total }),
  );
}
