/* What is wasted and why, costliest first, each with a message to send. */

import { label } from "../data.js";
import { el, joined, muted } from "../dom.js";
import { cost, count, number } from "../format.js";
import { escaped, idTest, patternTest } from "../patterns.js";
import { matchJobs, parse, termsOf } from "../search.js";
import { Strip } from "../strip.js";
import { address, jobLink, nodeLink, query, setting, userLink } from "../url.js";
import { copyButton, figures, heading, nothing, toggle, toggles } from "./parts.js";

/**
 * The records of mosaic/findings/report.py.
 * @typedef {Record<"kind" | "title" | "source" | "batch" | "evidence" | "advice" | "message", string>
 *   & Record<"count" | "wasted_cores" | "cost", number> & Record<"user" | "submit", string | null>
 *   & Record<"jobs" | "nodes", number[]> & Record<"examples" | "victims", string[]> & {ended: boolean}} Fold
 * @typedef {Record<"jobs" | "nodes" | "habits" | "wasted_cores" | "wasted_gpus" | "cost", number> & {kinds: Record<string, number>}} Tally
 */

const NAMED = 4;

/** @param {import("../data.js").Generation} generation */
export async function findingsPage(generation) {
  /** @type {[{folded: Fold[], more: number, totals: Tally}, import("../types.js").Index]} */
  const [{ folded, more, totals }, index] = await Promise.all([generation.file("findings"), generation.index()]);
  if (!folded.length)
    return [heading("Findings"), nothing("There is no finding among the jobs and nodes that can be judged.")];

  const kind = setting("kind");
  const kinds = index.findings.filter(([each]) => totals.kinds[each]);
  const text = setting("q").trim();
  const shown = (text ? await search(generation, folded, text) : folded).filter((fold) => !kind || fold.kind === kind);
  const onWall = address("index.html", { q: `finding:${kind || "*"} ${text}`.trim() });
  return [
    heading(
      "Findings",
      shown.some((fold) => fold.jobs.length || fold.nodes.length) && el("a", { href: onWall }, "Show on the wall"),
    ),
    figures(
      [number(totals.wasted_cores, 0), "cores wasted now"],
      totals.wasted_gpus > 0 && [
        number(totals.wasted_gpus, 2),
        totals.wasted_gpus === 1 ? "GPU held but unused" : "GPUs held but unused",
      ],
      [cost(totals.cost), "core-hours of cost: running jobs, and a week's habits"],
      [number(totals.jobs), totals.jobs === 1 ? "job" : "jobs"],
      [number(totals.nodes), totals.nodes === 1 ? "node" : "nodes"],
      totals.habits > 0 && [number(totals.habits), "on the last week's ended jobs"],
    ),
    toggles(
      "Only",
      ...kinds.map(([each, title]) =>
        toggle(`${title} (${number(totals.kinds[each])})`, each === kind, { kind: each === kind ? "" : each }),
      ),
    ),
    text &&
      shown.length > 0 &&
      el(
        "p",
        { class: "muted" },
        `Matches: ${number(shown.length)} of ${number(folded.length)}. The figures above are for all.`,
      ),
    shown.length ? await cards(generation, shown) : nothing("No finding matches."),
    more > 0 &&
      muted(
        `${number(more)} cheaper ones are left out here. `,
        el("a", { href: address("jobs.html", { q: `finding:${kind || "*"} ${text}`.trim() }) }, "List every job"),
      ),
  ];
}

/**
 * The folds that match every term, by a job or node of theirs or by what their card says.
 * @param {import("../data.js").Generation} generation
 * @param {Fold[]} folds
 * @param {string} text
 */
async function search(generation, folds, text) {
  const [squares, colours, index, ids, words] = await Promise.all([
    generation.squares(),
    generation.colours(),
    generation.index(),
    generation.ids(),
    generation.words(),
  ]);
  const known = { nodes: squares.nodes, states: colours.states, index, ids, words };
  return termsOf(text).reduce((left, { whole, field, word }) => {
    const terms = parse(whole, known);
    const jobs = matchJobs(terms, Strip.of(squares.cores, colours), index.cores, ids.ids.length);
    const [isName, isId, isWord] = [patternTest(word), idTest(word), new RegExp(`\\b${escaped(word)}\\b`, "i")];
    /** @param {Fold} fold */
    const says = ({ user, victims, source, kind, examples, title, evidence }) => {
      const users = [user ?? "", ...victims].flatMap((name) => [name, name.split("@")[0]]);
      const names = Object.entries({ user: users, source: [source], finding: [kind] });
      return (
        names.some(([key, values]) => (!field || field === key) && values.some(isName)) ||
        ((!field || field === "job") && examples.some(isId)) ||
        (!field && /\p{L}/u.test(word) && isWord.test(`${title} ${evidence}`))
      );
    };
    return left.filter(
      (fold) => fold.jobs.some((job) => jobs[job]) || fold.nodes.some((node) => terms[0].nodes[node]) || says(fold),
    );
  }, folds);
}

/**
 * @param {import("../data.js").Generation} generation
 * @param {Fold[]} folds
 */
export async function cards(generation, folds) {
  const [index, { ids, alias }] = await Promise.all([generation.index(), generation.ids()]);
  /** @param {Fold} fold */
  const named = (fold) => [
    ...fold.jobs.slice(0, NAMED).map((job) => jobLink(label(index.jobs.source, job), ids[job], label(alias, job))),
    ...fold.nodes.slice(0, NAMED).map((node) => nodeLink(index.nodes.names[node], fold.source)),
  ];
  return el("div", { class: "cards" }, ...folds.map((fold) => card(fold, named(fold))));
}

/**
 * @param {Fold} fold
 * @param {HTMLElement[]} links
 */
function card(fold, links) {
  const { user, source, batch, kind, submit } = fold;
  const all =
    user === null
      ? address("index.html", { q: query({ source, finding: kind }) })
      : address("jobs.html", { q: query({ user, source, ...(batch ? { batch } : {}), finding: kind }) });
  const rest = !fold.ended && fold.count > NAMED && el("a", { href: all }, `all ${number(fold.count)}`);
  const subject =
    user === null && fold.ended && links[0]
      ? links.pop()
      : count(fold.count, user === null ? "node" : fold.ended ? "ended job" : "job");
  const examples = fold.examples.slice(0, NAMED).map((id) => jobLink(source, id));
  const [before, after] = submit && fold.advice.includes(submit) ? fold.advice.split(submit) : [fold.advice];
  return el(
    "article",
    { class: "card" },
    el("div", { class: "figure" }, el("b", {}, cost(fold.cost)), el("span", {}, "core-hours")),
    el(
      "div",
      {},
      el("h3", {}, fold.title, " ", muted(joined([user !== null && userLink(user), subject, source], " · "))),
      el("p", { class: "muted" }, fold.evidence),
      el("p", {}, before, after !== undefined && el("code", {}, submit), after),
      links.length > 0 && el("p", {}, joined([...links, rest])),
      examples.length > 0 && el("p", {}, muted("For example: "), joined(examples)),
      fold.victims.length > 0 && el("p", {}, muted("All the jobs of "), joined(fold.victims.map(userLink))),
    ),
    copyButton("Copy message", fold.message),
  );
}
