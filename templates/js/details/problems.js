/* The list of what is wrong, at the top of the Nodes page. */

import { byId, el, joined, muted } from "../dom.js";
import { number } from "../format.js";
import { address, setting } from "../url.js";
import { whenAndAge } from "./outages.js";
import { toggle } from "./parts.js";

/**
 * The record of mosaic/_problems/problem.py, with only as many names as a page shows.
 * @typedef {Record<"severity" | "since" | "text" | "remedy" | "note" | "hostlist", string>
 *   & {source: string | null, acknowledged: boolean}} Problem
 */

const FIRST = 8;

const toSearch = () => byId("search").scrollIntoView();

/** @param {import("../data.js").Generation} generation */
export async function problemList(generation) {
  /** @type {[Problem[], import("../types.js").Status]} */
  const [problems, { time }] = await Promise.all([generation.file("problems"), generation.status()]);
  if (!problems.length) return [el("p", { class: "well" }, "Nothing is known to be wrong.")];
  const all = Boolean(setting("problems"));
  const shown = all ? problems : problems.slice(0, FIRST);
  return [
    el("h2", {}, "Problems"),
    el("ul", {}, ...shown.map((problem) => item(problem, time))),
    problems.length > FIRST && toggle(`Show all ${number(problems.length)}`, all, { problems: all ? "" : "all" }),
  ];
}

/**
 * @param {Problem} problem
 * @param {number} now
 */
function item({ severity, acknowledged, text, since, source, hostlist, remedy, note }, now) {
  const level = acknowledged ? "acknowledged" : severity;
  const about = [
    el("span", {}, "since ", whenAndAge(since, now)),
    source && !text.includes(source) && source,
    note,
    hostlist && el("a", { href: address("nodes.html", { q: hostlist }), click: toSearch }, "list the nodes"),
  ];
  return el(
    "li",
    { class: `problem ${level}` },
    el("b", { class: `level ${level}` }, level),
    el("p", {}, text),
    el("p", {}, muted(joined([...about, !acknowledged && remedy], " · "))),
  );
}
