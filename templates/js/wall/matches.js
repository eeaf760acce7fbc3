/* What the search and the legend leave lit, and its totals. */

import { label } from "../data.js";
import { byId, el, fill } from "../dom.js";
import { count, isKnown, percent } from "../format.js";
import { jobsOf, marked, matchJobs, matchRuns, needsJobs, parse } from "../search.js";
import { Strip } from "../strip.js";
import { efficiencyOn, meanEfficiency } from "../totals.js";
import { address, jobLink, nodeLink } from "../url.js";

/** @import { Child } from "../dom.js" */
/** @import { Term } from "../search.js" */
/** @import { Ids } from "../types.js" */
/** @import { Scene } from "./scene.js" */

const NO_JOBS_IN_THE_PAST = "The replay can be searched only by node, partition, site, source and state";

/**
 * Sift the scene, and say what is left. Returns 1 for each run that stays lit, or null if nothing is asked.
 * @param {Scene} scene
 * @param {string} text
 * @param {Ids | undefined} ids
 * @param {boolean} past whether it is a frame, which lacks the names that the present has
 * @param {import("../types.js").Words} [words]
 */
export function showMatches(scene, text, ids, past, words) {
  const { strip, index, links, squares } = scene;
  const known = { nodes: squares.nodes, states: strip.states, names: scene.names, index, ids, words };
  const terms = parse(text, known);
  const line = fill(byId("matches"));
  if (!terms.length) return null;

  const lit = matchRuns(terms, strip, links);
  const runs = scene.order.filter((run) => lit[run]);
  const onNode = new Uint8Array(squares.nodes.glidein.length);
  for (const run of runs) onNode[strip.node[run]] = 1;
  const nodes = marked(onNode);
  const size = runs.reduce((millis, run) => millis + strip.millis[run], 0) / 1000;
  const none = past && needsJobs(text, known) ? NO_JOBS_IN_THE_PAST : "Nothing here matches";
  const totals = nodes.length ? `${count(size, scene.unit)} on ${count(nodes.length, "node")}` : none;
  fill(line, totals, ...(ids ? aboutJobs(scene, terms, text, runs, nodes, ids) : []), elsewhere(scene, lit, text));
  return lit;
}

/**
 * The totals of the jobs that match, and links. Enter follows the first.
 * @param {Scene} scene
 * @param {Term[]} terms
 * @param {string} text
 * @param {Int32Array} runs those that match and are in view
 * @param {number[]} nodes theirs
 * @param {Ids} ids
 * @returns {Child[]}
 */
function aboutJobs({ strip, index, links, squares, colours, view }, terms, text, runs, nodes, { ids }) {
  if (!index || !links) return [];
  const matching = matchJobs(terms, Strip.of(squares.cores, colours), index.cores, ids.length);
  const shown = new Uint8Array(strip.length);
  for (const run of runs) shown[run] = 1;
  const [all, inView] = [marked(matching), jobsOf(shown, links, ids.length)];
  const here = all.filter((job) => inView[job]);
  const efficiency = view === "gpu" ? meanEfficiency(here, index) : efficiencyOn(runs, strip, index, matching);
  const toNode = nodes.length === 1 && nodeLink(index.nodes.names[nodes[0]], label(squares.nodes.source, nodes[0]));
  const toJobs =
    all.length === 1
      ? jobLink(label(index.jobs.source, all[0]), ids[all[0]], "Open the job")
      : all.length > 1 && el("a", { href: address("jobs.html", { q: text }) }, `List all ${count(all.length, "job")}`);
  return [
    here.length > 0 && `, ${count(here.length, "job")}`,
    isKnown(efficiency) && `, ${percent(efficiency)} efficient`,
    ...(terms.some((term) => term.jobs[all[0]]) ? [toJobs, toNode] : [toNode, toJobs]),
  ];
}

/**
 * A link to the matches on the other side of the line between glideins and the rest.
 * @param {Scene} scene
 * @param {Uint8Array} lit
 * @param {string} text
 */
function elsewhere({ strip, squares, view }, lit, text) {
  if (view === "gpu" || (view === "sugar" && !squares.nodes.glidein.includes(0))) return null;
  const other = Number(view !== "glidein");
  const millis = lit.reduce(
    (sum, on, run) => (on && squares.nodes.glidein[strip.node[run]] === other ? sum + strip.millis[run] : sum),
    0,
  );
  const [page, place] = other ? ["glidein.html", "on glideins"] : ["index.html", "on the wall"];
  return millis > 0 && el("a", { href: address(page, { q: text }) }, `${count(millis / 1000, "core")} ${place}`);
}
