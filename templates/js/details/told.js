/* Who was told, and whether it helped. The rows are those of api/told.json. */

import { el, muted } from "../dom.js";
import { table } from "../table.js";
import { jobsLink } from "../url.js";
import { section } from "./parts.js";

/** @typedef {{value: number | null, jobs: number}} Figure */
/**
 * @typedef {object} Progress
 * @property {string} user
 * @property {string} person
 * @property {string} told
 * @property {string} about
 * @property {string} measure
 * @property {Figure} before
 * @property {Figure} since
 * @property {keyof typeof RESULTS} result
 * @property {string} text
 */

const RESULTS = { improved: "improved", unchanged: "unchanged", worse: "worse", too_few_jobs: "not known" };
const FIRST_ROWS = 10;

/** @type {import("../table.js").Column<Progress>[]} */
const COLUMNS = [
  { title: "user", value: (row) => row.person, cell: (row) => jobsLink({ user: row.user }, row.person) },
  {
    title: "result",
    value: (row) => RESULTS[row.result],
    cell: (row) => el("span", { class: "tag", "data-result": row.result }, RESULTS[row.result]),
  },
  { title: "when, and the figures", value: (row) => row.told, cell: (row) => row.text, prose: true },
  { title: "about", value: (row) => row.about, wrap: true },
  { title: "measure", value: (row) => row.measure, csvOnly: true },
  { title: "before", value: (row) => row.before.value, csvOnly: true },
  { title: "jobs before", value: (row) => row.before.jobs, csvOnly: true },
  { title: "since", value: (row) => row.since.value, csvOnly: true },
  { title: "jobs since", value: (row) => row.since.jobs, csvOnly: true },
];

/**
 * The section for everybody or for one user. None if nobody was told.
 * @param {import("../data.js").Generation} generation
 * @param {string} [user]
 */
export async function toldSection(generation, user) {
  /** @type {Progress[]} */
  const all = await generation.file("told");
  const rows = all.filter((row) => user === undefined || row.user === user);
  return (
    rows.length > 0 &&
    section(
      "Did it help?",
      table("told", COLUMNS, rows, { csv: user === undefined, stacked: true, page: FIRST_ROWS }),
      el(
        "p",
        {},
        muted("Before: the four weeks up to the message. Since: the ended jobs that were submitted after it."),
      ),
    )
  );
}
