/* The line of the attention list that is pointed at or has the focus, and the cores that it lights. */

import { byId } from "../dom.js";
import { jobsOn } from "../strip.js";

/** @import { Scene } from "./scene.js" */

/** The line's id, which outlives a refresh of the list. */
let pointed = "";

/** @param {() => void} redraw called when another line, or none, is pointed at */
export function onAttention(redraw) {
  /** @param {EventTarget | null} target */
  const point = (target) => {
    const id = (target instanceof Element && target.closest("#attention li a")?.id) || "";
    if (id === pointed) return;
    pointed = id;
    redraw();
  };
  const list = byId("attention");
  for (const type of ["pointerover", "focusin"]) list.addEventListener(type, ({ target }) => point(target));
  list.addEventListener("pointerleave", () => point(null));
  addEventListener("pagehide", () => point(null));
  list.addEventListener("focusout", ({ relatedTarget }) => point(relatedTarget));
}

/**
 * 1 for each run of the line's nodes, or of its user's jobs that have a finding. Null if that is none on show.
 * @param {Scene} scene
 */
export function pointedRuns({ strip, order, index, links }) {
  const { nodes, user } = document.getElementById(pointed)?.dataset ?? {};
  if (!nodes && user === undefined) return null;
  const lit = new Uint8Array(strip.length);
  for (const node of nodes ? nodes.split(",").map(Number) : []) lit.fill(1, strip.first[node], strip.first[node + 1]);
  if (user !== undefined && index && links) {
    const [{ names, codes }, { finding }] = [index.jobs.user, index.jobs];
    const code = names.indexOf(user);
    /** @param {number} job */
    const wastes = (job) => codes[job] === code && finding[job] > 0;
    for (let run = 0; run < lit.length; run++) lit[run] = Number(wastes(links.job[run]));
    for (const run of Object.keys(links.sharers)) lit[+run] = Number(jobsOn(links, [+run]).some(wastes));
  }
  return order.some((run) => lit[run]) ? lit : null;
}
