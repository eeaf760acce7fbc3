/* What the search and the legend leave lit, and its totals. */

import { label } from "../data.js";
import { byId, el, fill } from "../dom.js";
import { count, isKnown, percent } from "../format.js";
import { jobsOf, marked, matchJobs, matchRuns, meanEfficiency, parse } from "../search.js";
import { address, jobLink, nodeLink } from "../url.js";

/** @import { Ids } from "../types.js" */
/** @import { Scene } from "./scene.js" */

/**
 * Sift the scene, and say what is left. Returns 1 for each run that stays lit, or null if nothing is asked.
 * @param {Scene} scene
 * @param {string} text
 * @param {Ids} [ids]
 */
export function showMatches(scene, text, ids) {
  const { strip, index, links, squares } = scene;
  const terms = parse(text, { nodes: squares.nodes, states: strip.states, index, ids });
  const line = fill(byId("matches"));
  if (!terms.length) return null;

  const lit = matchRuns(terms, strip, links);
  const onNode = new Uint8Array(squares.nodes.glidein.length);
  const shown = new Uint8Array(strip.length);
  let millis = 0;
  for (const run of scene.order) {
    if (!lit[run]) continue;
    millis += strip.millis[run];
    shown[run] = onNode[strip.node[run]] = 1;
  }
  const nodes = marked(onNode);
  line.append(
    nodes.length ? `${count(millis / 1000, scene.unit)} on ${count(nodes.length, "node")}` : "Nothing here matches",
  );
  if (!index || !links || !ids) return lit;

  const total = index.jobs.judged.length;
  const everywhere = marked(matchJobs(terms, strip, links, total));
  const inView = jobsOf(shown, links, total);
  const here = everywhere.filter((job) => inView[job]);
  const efficiency = meanEfficiency(here, index);
  if (here.length)
    line.append(`, ${count(here.length, "job")}`, isKnown(efficiency) ? `, ${percent(efficiency)} efficient` : "");
  if (nodes.length === 1) line.append(nodeLink(index.nodes.names[nodes[0]], label(squares.nodes.source, nodes[0])));
  const [first] = everywhere;
  if (everywhere.length === 1) line.append(jobLink(label(index.jobs.source, first), ids.ids[first], "Open the job"));
  else if (everywhere.length)
    line.append(el("a", { href: address("jobs.html", { q: text }) }, `List all ${count(everywhere.length, "job")}`));
  return lit;
}
