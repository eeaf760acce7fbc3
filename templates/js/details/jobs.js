/* The jobs that a search finds: a user's, a group's, a batch's, a node's. A user's page adds their last week. */

import { el, muted } from "../dom.js";
import { offerJob, ofUser, onlyValue } from "../ended.js";
import { cost, number, percent } from "../format.js";
import { marked, matchJobs, parse } from "../search.js";
import { Strip } from "../strip.js";
import { isWaiting, meanEfficiency, sum } from "../totals.js";
import { address, setting } from "../url.js";
import { ledgerNotes, stack } from "./ended.js";
import { endedJobs } from "./endedlist.js";
import { cards } from "./findings.js";
import { jobTable } from "./joblist.js";
import { figures, heading, nothing, section } from "./parts.js";
import { toldSection } from "./told.js";

const FEW = 8;

/** @param {import("../data.js").Generation} generation */
export async function jobsPage(generation) {
  const text = setting("q");
  const [squares, colours, index, ids, columns, words] = await Promise.all([
    generation.squares(),
    generation.colours(),
    generation.index(),
    generation.ids(),
    generation.figures(),
    text ? generation.words() : undefined,
  ]);
  const terms = parse(text, { nodes: squares.nodes, states: colours.states, index, ids, words });
  const found = marked(matchJobs(terms, Strip.of(squares.cores, colours), index.cores, ids.ids.length));
  const [started, waiting] = [false, true].map((waits) => found.filter((job) => isWaiting(index, job) === waits));
  const [name, ended] = [onlyValue(text, "user"), await generation.ended()];
  const week = name ? await ofUser(ended, name) : null;
  const user = (week?.jobs[0] ?? week?.rest[0])?.user ?? (index.jobs.user.names.includes(name) ? name : null);
  const past = week && week.jobs.length + week.rest.length > 0 && endedJobs(ended, week, { fold: true });
  const offer = user === null && (await offerJob(generation, text, !found.length));
  /** @type {import("./findings.js").Fold[]} */
  const folds = user === null ? [] : (await generation.file("findings")).folded;
  const habits = folds.filter((fold) => fold.ended && fold.user === user);
  const lastWeek = past ? section("Ended in the last week", stack(past)) : null;
  const down = () => lastWeek?.scrollIntoView();
  return [
    heading(
      user === null ? "Jobs" : `Jobs of ${user}`,
      lastWeek && found.length > FEW && el("button", { type: "button", click: down }, "Go to the ended jobs"),
      found.length > 0 && el("a", { href: address("index.html", { q: text }) }, "Show on the wall"),
    ),
    offer && el("p", {}, offer),
    !found.length && (past || offer ? muted("None runs or waits now.") : nothing("No job matches.")),
    started.length > 0 &&
      figures(
        [percent(meanEfficiency(started, index)), "efficiency"],
        [number(started.length), started.length === 1 ? "job" : "jobs"],
        [number(sum(started, columns.cores)), "cores"],
        [cost(sum(started, columns.cost)), "core-hours of cost so far"],
      ),
    started.length > 0 && (await jobTable(generation, "jobs", started)),
    waiting.length > 0 &&
      section("At the head of the queue", await jobTable(generation, "waiting", waiting, { waiting: true })),
    user !== null && (await toldSection(generation, user)),
    habits.length > 0 && section("Findings on the last week", await cards(generation, habits)),
    lastWeek,
    user !== null && ledgerNotes(ended.notes),
  ];
}
