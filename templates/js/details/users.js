/* Who holds what, by any mix of user, group, type and site. The sums are mosaic/analysis/usage.py's, added up. */

import { el, muted } from "../dom.js";
import { cost, duration, number, percent, size } from "../format.js";
import { table } from "../table.js";
import { jobsLink, setting, userLink } from "../url.js";
import { bar, costNote, heading, nothing, section, toggle, toggles } from "./parts.js";
import { toldSection } from "./told.js";

/** @typedef {{names: Record<string, string[]>, keys: Record<string, number[]>, sums: Record<string, number[]>}} Cube */
/** @typedef {{user: string, amount: number, share: number}} Holder */
/** @typedef {{of: Record<string, string>, sums: Record<string, number>}} Row */

const KEYS = ["user", "group", "type", "site"];
const TOP = 5;

/** @param {import("../data.js").Generation} generation */
export async function usersPage(generation) {
  /** @type {{cube: Cube, top: Record<string, Holder[]>, costliest: Holder[]}} */
  const { cube, top, costliest } = await generation.file("usage");
  const asked = KEYS.filter((key) => setting("by").split(",").includes(key));
  const by = asked.length ? asked : ["user"];
  const rows = regrouped(cube, by);
  /** @param {string} key */
  const button = (key) =>
    toggle(key, by.includes(key), { by: KEYS.filter((each) => by.includes(each) !== (each === key)).join() });
  const told = await toldSection(generation);
  if (!rows.length) return [heading("Users and groups"), nothing("No running job is known."), told];
  return [
    heading("Users and groups"),
    el(
      "div",
      { class: "columns narrow" },
      leaders("Costliest findings now, in core-hours", costliest, cost, "None so far."),
      leaders("Most cores", top.cores, number),
      leaders("Most memory", top.memory, size),
      leaders("Most GPUs", top.gpus, number),
    ),
    told,
    toggles("A row for each", ...KEYS.map(button)),
    table("usage", [...by.map(keyColumn), ...FIGURES], rows, { sort: "-cost", csv: true }),
    costNote(
      "Here it covers the jobs that run now, since each began, and the bad habits in the last week's ended jobs. " +
        "What other jobs wasted before they ended is only in History.",
    ),
  ];
}

/**
 * @param {Cube} cube
 * @param {string[]} by
 */
function regrouped({ names, keys, sums }, by) {
  /** @type {Map<string, Row>} */
  const rows = new Map();
  const amounts = Object.entries(sums);
  for (const cell of sums.jobs.keys()) {
    const id = by.map((key) => keys[key][cell]).join();
    const row = rows.get(id) ?? {
      of: Object.fromEntries(by.map((key) => [key, names[key][keys[key][cell]]])),
      sums: {},
    };
    for (const [name, values] of amounts) row.sums[name] = (row.sums[name] ?? 0) + values[cell];
    rows.set(id, row);
  }
  return [...rows.values()].sort((a, b) => b.sums.cores - a.sums.cores);
}

/** @type {(key: string) => import("../table.js").Column<Row>} */
const keyColumn = (key) => ({
  title: key,
  value: ({ of }) => of[key],
  // A row without running jobs has only the cost of ended ones, which are on the user's page.
  cell: ({ of, sums }) => jobsLink(sums.jobs || !of.user ? of : { user: of.user }, of[key] || `no ${key}`),
});

/** @param {Row} row */
const efficiency = ({ sums }) => sums.used_cores / sums.judged_cores;

/** @type {import("../table.js").Column<Row>[]} */
const FIGURES = [
  { title: "cost", value: ({ sums }) => sums.cost, format: cost, unit: "core-hours" },
  { title: "jobs", value: ({ sums }) => sums.jobs, format: number },
  { title: "cores", value: ({ sums }) => sums.cores, format: number },
  { title: "efficiency", value: efficiency, format: percent, cell: (row) => bar(efficiency(row)) },
  { title: "cores covered", value: ({ sums }) => sums.judged_cores / sums.busy_cores, format: percent },
  {
    title: "unused core-hours",
    value: ({ sums }) => (sums.judged_cores && sums.wall_jobs ? sums.wasted_core_hours : null),
    format: (hours) => number(hours, 1),
  },
  {
    title: "wall time",
    value: ({ sums }) => (sums.wall_jobs ? Math.round(sums.wall_seconds) : null),
    format: duration,
    unit: "s",
  },
  {
    title: "CPU time",
    value: ({ sums }) => (sums.cpu_jobs ? Math.round(sums.cpu_seconds) : null),
    format: duration,
    unit: "s",
  },
  { title: "memory", value: ({ sums }) => (sums.memory_jobs ? sums.memory : null), format: size, unit: "bytes" },
  { title: "GPUs", value: ({ sums }) => sums.gpus, format: number },
];

/**
 * @param {string} title
 * @param {Holder[]} holders
 * @param {(amount: number) => string} format
 */
function leaders(title, holders, format, none = "Nobody holds any.") {
  const rows = holders
    .slice(0, TOP)
    .flatMap(({ user, amount, share }) => [
      el("dt", {}, userLink(user)),
      el("dd", {}, bar(amount / holders[0].amount, format(amount)), muted(percent(share))),
    ]);
  return section(title, rows.length ? el("dl", { class: "facts leaders" }, ...rows) : muted(none));
}
