/* The jobs that a search finds: a user's, a group's, a batch's, a node's. */

import { el } from "../dom.js";
import { cost, number, percent } from "../format.js";
import { marked, matchJobs, parse } from "../search.js";
import { Strip } from "../strip.js";
import { isWaiting, meanEfficiency, sum } from "../totals.js";
import { address, setting } from "../url.js";
import { jobTable } from "./joblist.js";
import { figures, heading, nothing, section } from "./parts.js";

/** @param {import("../data.js").Generation} generation */
export async function jobsPage(generation) {
  const text = setting("q");
  const [squares, colours, index, ids, columns] = await Promise.all([
    generation.squares(),
    generation.colours(),
    generation.index(),
    generation.ids(),
    generation.figures(),
  ]);
  const terms = parse(text, { nodes: squares.nodes, states: colours.states, index, ids });
  const found = marked(matchJobs(terms, Strip.of(squares.cores, colours), index.cores, ids.ids.length));
  const [started, waiting] = [false, true].map((waits) => found.filter((job) => isWaiting(index, job) === waits));
  return [
    heading("Jobs", el("a", { href: address("index.html", { q: text }) }, "Show on the wall")),
    !found.length && nothing("No job matches."),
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
  ];
}
