/* What a square is, in words. */

import { label } from "../data.js";
import { byId, el, facts, fill, joined, muted, swatch } from "../dom.js";
import { count, duration, isKnown, number, percent, size, sizeAndPeak } from "../format.js";
import { bounded, efficiency, proves, resident } from "../proofs.js";
import { jobsOn } from "../strip.js";
import { jobAddress, jobLink, nodeAddress, nodeLink } from "../url.js";
import { clamp } from "./stage.js";

/** @import { Generation } from "../data.js" */
/** @import { Gpu, Index, Job } from "../types.js" */
/** @import { Scene } from "./scene.js" */
/** @typedef {{run: number, square: number}} Spot */

const IN_FULL = 2;
const LISTED = 12;
const box = byId("tooltip");

/**
 * The jobs on a square.
 * @param {Scene} scene
 * @param {Spot} spot
 */
export function jobsAt({ strip, links }, { run, square }) {
  return links ? jobsOn(links, [run, ...strip.runsOn(strip.node[run], square)]) : [];
}

/**
 * The page that a click on a square opens.
 * @param {Generation} generation
 * @param {Scene} scene
 * @param {Spot} spot
 */
export async function pageOf(generation, scene, spot) {
  const { index, strip, squares } = scene;
  if (!scene.names) return null;
  const jobs = jobsAt(scene, spot);
  const node = strip.node[spot.run];
  if (!index || jobs.length !== 1) return nodeAddress(scene.names[node], label(squares.nodes.source, node));
  return jobAddress(label(index.jobs.source, jobs[0]), (await generation.job(jobs[0])).id);
}

/**
 * @param {Generation} generation
 * @param {Scene} scene
 * @param {Spot} spot
 * @returns {Promise<import("../dom.js").Child[]>}
 */
export async function describe(generation, scene, spot) {
  const { strip, index, squares, unit } = scene;
  const state = strip.states[strip.state[spot.run]];
  const host = strip.node[spot.run];
  if (!index) {
    return [
      el("b", {}, scene.names?.[host] ?? scene.groupNames[scene.group[spot.run]]),
      el("p", {}, ...fromShade(scene, spot.run)),
      squares.nodes.failing?.includes(host) && el("p", {}, "Jobs fail at once on this node."),
    ];
  }

  const numbers = jobsAt(scene, spot);
  const [node, ...jobs] = await Promise.all([generation.node(host), ...numbers.slice(0, LISTED).map(generation.job)]);
  const finding = index.findings[index.nodes.finding[host] - 1];
  const about = facts([
    [
      "state",
      joined([state !== "busy" && swatch(state), state], " "),
      state === "busy" && !jobs.length && ", with an unknown job",
    ],
    ["note", node.note],
    ["finding", finding?.[1]],
    ["load", number(node.load, 2)],
    ...(scene.view === "gpu" ? gpuFacts(node.gpus[spot.square]) : []),
  ]);
  return [
    el(
      "p",
      {},
      el("b", {}, nodeLink(node.name, label(squares.nodes.source, host))),
      " ",
      muted(`${unit} ${spot.square}`),
    ),
    about,
    ...jobs.map((job, n) =>
      el("div", { class: "job" }, (jobs.length > IN_FULL ? briefly : inFull)(job, numbers[n], index)),
    ),
    numbers.length > LISTED && el("p", {}, muted(`and ${count(numbers.length - LISTED, "more job")}`)),
  ];
}

/**
 * @param {import("../dom.js").Child[]} content
 * @param {{x: number, y: number}} point
 * @param {boolean} pinned whether it stays, with links that can be touched
 */
export function showTooltip(content, { x, y }, pinned) {
  fill(box, ...content).hidden = false;
  box.toggleAttribute("data-pinned", pinned);
  for (const link of box.querySelectorAll("a")) link.tabIndex = -1;
  const { width, height } = box.getBoundingClientRect();
  const left = x + 18 + width < innerWidth ? x + 18 : x - 18 - width;
  const top = y + 18 + height < innerHeight ? y + 18 : y - 18 - height;
  box.style.left = `${clamp(left, 4, innerWidth - width - 4)}px`;
  box.style.top = `${Math.max(top, 4)}px`;
}

export function hideTooltip() {
  box.hidden = true;
}

/**
 * All that the colour tells, which is all that the public site and the replay know.
 * @param {Scene} scene
 * @param {number} run
 */
function fromShade({ strip, colours: { named, steps }, view }, run) {
  const [state, shade] = [strip.states[strip.state[run]], strip.shade[run]];
  if (state !== "busy") return [swatch(named[shade]), ` ${state}`];
  const figure = { young: "a job that has just begun", over: "efficiency over 120 %" }[named[shade]];
  const graded = percent(shade < named.length ? null : ((shade - named.length) % steps) / 100);
  return [
    `busy, ${figure ?? `${view === "gpu" ? "use" : "efficiency"} ${graded}`}`,
    strip.estimated[run] === 1 && " (estimated)",
    strip.excused?.[run] === 1 && ", which is excused",
  ];
}

/**
 * @param {Gpu} gpu
 * @returns {[string, string | false][]}
 */
function gpuFacts(gpu) {
  const used = gpu.state === "busy" || gpu.state === "backfill";
  const of = gpu.memory === null ? "" : ` of ${size(gpu.memory)}`;
  return [
    ["model", gpu.model || "unknown"],
    ["use", used && percent(gpu.use) + (gpu.mean && gpu.use !== null ? ", its job's mean" : "")],
    ["memory", used ? sizeAndPeak(gpu.memory_used, gpu.memory_peak) + of : size(gpu.memory)],
  ];
}

/** @type {(job: Job, row: number, index: Index) => HTMLElement} */
function inFull(job, row, { jobs, findings, excuses, oldFigure }) {
  return facts([
    ["user", el("b", {}, label(jobs.user, row) || "unknown"), job.group && muted(` ${job.group}`)],
    ["job", jobLink(label(jobs.source, row), job.id, job.alias), job.alias && muted(` ${job.id}`)],
    ["name", job.name.slice(0, 200)],
    [
      "holds",
      count(job.cores, "core"),
      job.nodes.length > 1 && ` on ${job.nodes.length} nodes`,
      job.state !== "running" && `, ${job.state}`,
      job.phase && `, ${job.phase}`,
    ],
    ["wall time", duration(job.wall)],
    ["CPU time", bounded(job, "cpu", job.cpu, duration)],
    ["efficiency", el("b", {}, efficiency(job, jobs.watched[row], oldFigure))],
    ["recently", isKnown(jobs.recent[row]) && bounded(job, "cpu", jobs.recent[row], percent)],
    ["resident", resident(job)],
    ["virtual", sizeAndPeak(job.virtual, job.virtual_peak)],
    ["finding", findings[jobs.finding[row] - 1]?.[1]],
    ["excused", excuses[jobs.excuse[row]]],
    [
      "CPU figure",
      job.caveats
        .filter(({ figure }) => figure === "cpu")
        .map(proves)
        .join(". "),
    ],
  ]);
}

/** @type {(job: Job, row: number, index: Index) => HTMLElement} */
function briefly(job, row, { jobs }) {
  const figures = [
    label(jobs.user, row),
    count(job.cores, "core"),
    `efficiency ${bounded(job, "cpu", job.efficiency, percent)}`,
    jobs.excuse[row] > 0 && "excused",
  ];
  return el("p", {}, jobLink(label(jobs.source, row), job.id, job.alias), el("br"), muted(joined(figures)));
}
