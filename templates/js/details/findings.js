/* What is wasted and why, costliest first, each with a message to send. */

import { label } from "../data.js";
import { el, joined, muted } from "../dom.js";
import { cost, count, number } from "../format.js";
import { address, jobLink, nodeLink, query, setting, userLink } from "../url.js";
import { figures, heading, nothing, toggle, toggles } from "./parts.js";

/**
 * The records of mosaic/findings/report.py.
 * @typedef {Record<"kind" | "title" | "source" | "batch" | "evidence" | "advice" | "message", string>
 *   & Record<"count" | "wasted_cores" | "cost", number> & Record<"user" | "submit", string | null>
 *   & Record<"jobs" | "nodes", number[]>} Fold
 * @typedef {Record<"jobs" | "nodes" | "wasted_cores" | "wasted_gpus" | "cost", number> & {kinds: Record<string, number>}} Tally
 */

const NAMED = 4;

/** @param {import("../data.js").Generation} generation */
export async function findingsPage(generation) {
  /** @type {[{folded: Fold[], more: number, totals: Tally}, import("../types.js").Index, import("../types.js").Ids]} */
  const [{ folded, more, totals }, index, { ids }] = await Promise.all([
    generation.file("findings"),
    generation.index(),
    generation.ids(),
  ]);
  if (!folded.length)
    return [heading("Findings"), nothing("There is no finding among the jobs and nodes that can be judged.")];

  const kind = setting("kind");
  const kinds = index.findings.filter(([each]) => totals.kinds[each]);
  /** @param {Fold} fold */
  const named = (fold) => [
    ...fold.jobs.slice(0, NAMED).map((job) => jobLink(label(index.jobs.source, job), ids[job])),
    ...fold.nodes.slice(0, NAMED).map((node) => nodeLink(index.nodes.names[node], fold.source)),
  ];
  return [
    heading("Findings", el("a", { href: address("index.html", { q: `finding:${kind || "*"}` }) }, "Show on the wall")),
    figures(
      [number(totals.wasted_cores, 0), "cores wasted now"],
      totals.wasted_gpus > 0 && [
        number(totals.wasted_gpus, 2),
        totals.wasted_gpus === 1 ? "GPU held but unused" : "GPUs held but unused",
      ],
      [cost(totals.cost), "core-hours of cost so far"],
      [number(totals.jobs), totals.jobs === 1 ? "job" : "jobs"],
      [number(totals.nodes), totals.nodes === 1 ? "node" : "nodes"],
    ),
    toggles(
      "Only",
      ...kinds.map(([each, title]) =>
        toggle(`${title} (${number(totals.kinds[each])})`, each === kind, { kind: each === kind ? "" : each }),
      ),
    ),
    el(
      "div",
      { class: "cards" },
      ...folded.filter((fold) => !kind || fold.kind === kind).map((fold) => card(fold, named(fold))),
    ),
    more > 0 &&
      muted(
        `${number(more)} cheaper ones are left out here. `,
        el("a", { href: address("jobs.html", { q: `finding:${kind || "*"}` }) }, "List every job"),
      ),
  ];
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
  const rest = fold.count > NAMED && el("a", { href: all }, `all ${number(fold.count)}`);
  const [before, after] = submit && fold.advice.includes(submit) ? fold.advice.split(submit) : [fold.advice];
  return el(
    "article",
    { class: "card" },
    el("div", { class: "figure" }, el("b", {}, cost(fold.cost)), el("span", {}, "core-hours")),
    el(
      "div",
      {},
      el(
        "h3",
        {},
        fold.title,
        " ",
        muted(
          joined([user !== null && userLink(user), count(fold.count, user === null ? "node" : "job"), source], " · "),
        ),
      ),
      el("p", { class: "muted" }, fold.evidence),
      el("p", {}, before, after !== undefined && el("code", {}, submit), after),
      el("p", {}, joined([...links, rest])),
    ),
    el(
      "button",
      { type: "button", click: (event) => copy(fold.message, /** @type {HTMLElement} */ (event.target)) },
      "Copy message",
    ),
  );
}

/**
 * @param {string} text
 * @param {HTMLElement} button
 */
async function copy(text, button) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Pages that come over plain HTTP have no clipboard, but can still copy a selection.
    const area = el("textarea", {}, text);
    button.after(area);
    area.select();
    document.execCommand("copy");
    area.remove();
    button.focus();
  }
  button.textContent = "Copied";
  setTimeout(() => button.replaceChildren("Copy message"), 2000);
}
