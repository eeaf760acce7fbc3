/* The colour of each run, as a whole pixel in one number: red in the lowest byte, as a canvas has it. */

/** @import { Ints } from "../types.js" */
/** @import { Scene } from "./scene.js" */
/** @typedef {Int32Array} Groups for each run, a number that never falls */

/** How a run's squares are drawn, as bits. */
export const STYLE = { joined: 1, outlined: 2, dotted: 4, dimmed: 8, slow: 16, flagged: 32 };

/**
 * @typedef {object} Paint
 * @property {Uint32Array} colour
 * @property {Uint32Array} far the colours where squares are too small to tell apart
 * @property {Uint8Array} style
 * @property {Int32Array | null} lit the runs on show that are not dimmed; null if none is
 * @property {Uint8Array | null} litNodes 1 for their nodes
 * @property {number} background
 * @property {number} outline
 * @property {number} slowStart
 */

export const WHITE = 0xffffffff;
const NO_STEP = 255;

/**
 * @param {Scene} scene
 * @param {string} palette
 * @param {string} mode what to colour by
 * @param {Uint8Array | null} matching the runs that are not dimmed; null for all
 * @returns {Paint}
 */
export function paint(scene, palette, mode, matching) {
  const { strip, colours } = scene;
  const shades = pixels(colours.palettes[palette]);
  const [background, outline, notWaste] = [colours.background, colours.outline, colours.excused].map(fromHex);
  const shade = (mode === "recent" && scene.links?.recentShade) || strip.shade;
  const excused = palette !== "contrast" ? null : shade === strip.shade ? strip.excused : scene.links?.recentExcused;
  const other = otherColours(scene, mode, shades);
  const joined = scene.view === "gpu" ? strip.stateMask() : strip.stateMask("busy", "backfill", "claimed");
  const idle = colours.named.indexOf("idle");
  const [finding, farIdle, slowStart] = [colours.finding, colours.farIdle, colours.slowStart].map(fromHex);
  const lit = mode === "findings" ? withFaults(scene, matching) : matching;
  const ofEfficiency = (/** @type {Groups} */ groups) => meanColours(scene, palette, shade, groups);
  const ofNode = ofEfficiency(strip.node);
  const ofRun = mode === "plain" ? ofEfficiency(strip.node.map((_, run) => run)) : null;
  const dotsSlow = palette === "classic" && !other && !ofRun && mode !== "findings";
  const busy = strip.states.indexOf("busy");
  const [colour, far] = [new Uint32Array(strip.length), new Uint32Array(strip.length)];
  const style = new Uint8Array(strip.length);
  for (let run = 0; run < strip.length; run++) {
    const [flagged, isBusy] = [strip.flagged?.[run], strip.state[run] === busy];
    const chosen = mode === "findings" && flagged ? finding : other?.(run) || 0;
    colour[run] = chosen || (ofRun && isBusy ? ofRun[run] : excused?.[run] ? notWaste : shades[shade[run]]);
    const outlined = colour[run] === shades[idle];
    far[run] = chosen || (outlined ? farIdle : isBusy ? ofNode[strip.node[run]] : colour[run]);
    style[run] =
      (joined[strip.state[run]] ? STYLE.joined : 0) |
      (outlined ? STYLE.outlined : 0) |
      (strip.estimated[run] && !other && shade === strip.shade ? STYLE.dotted : 0) |
      (dotsSlow && colours.slow[shade[run]] ? STYLE.slow : 0) |
      (flagged && mode !== "findings" ? STYLE.flagged : 0);
    if (lit && !lit[run]) {
      colour[run] = mix(background, colour[run], 0.13);
      far[run] = mix(background, far[run], 0.18);
      style[run] = (style[run] & STYLE.joined) | STYLE.dimmed;
    } else if (chosen === finding)
      far[run] = mix(background, finding, 0.55); // so that the marks on nodes stand out
    else if (matching && isBusy && !chosen) far[run] = mix(far[run], WHITE, 0.25);
  }
  const litRuns = lit && scene.order.filter((run) => lit[run]);
  const litNodes = litRuns && new Uint8Array(strip.first.length);
  if (litNodes) for (const run of litRuns) litNodes[strip.node[run]] = 1;
  return { colour, far, style, lit: litRuns, litNodes, background, outline, slowStart };
}

/**
 * For each group of runs, the colour of their mean efficiency, whatever their age. mosaic/site/views.py does the same.
 * @param {Scene} scene
 * @param {string} palette
 * @param {Ints} shade
 * @param {Groups} groups
 */
function meanColours({ strip, colours, links }, palette, shade, groups) {
  const { named, steps } = colours;
  const excused = shade === strip.shade ? strip.excused : links?.recentExcused;
  const [scale, over] = [pixels(colours.far[palette]), named.indexOf("over")];
  const [known, used, spared] = [0, 1, 2].map(() => new Float64Array((groups.at(-1) ?? 0) + 1));
  for (let run = 0; run < strip.length; run++) {
    if (shade[run] < named.length && shade[run] !== over) continue;
    known[groups[run]] += strip.millis[run];
    used[groups[run]] += strip.millis[run] * (shade[run] === over ? 100 : (shade[run] - named.length) % steps);
    if (excused?.[run]) spared[groups[run]] += strip.millis[run];
  }
  const noFigure = pixels(colours.palettes[palette].subarray(0, 3 * named.length))[named.indexOf("busy")];
  return new Uint32Array(known.length).map((_, n) =>
    known[n] ? scale[Math.round(used[n] / known[n]) + (2 * spared[n] > known[n] ? steps : 0)] : noFigure,
  );
}

/**
 * The runs whose job has a finding, or whose node has one or a fault, among those that match.
 * @param {Scene} scene
 * @param {Uint8Array | null} matching
 */
function withFaults({ strip, marked, index }, matching) {
  const nodes = Uint8Array.from(index?.nodes.finding ?? new Uint8Array(strip.first.length));
  for (const [name, rows] of Object.entries(marked))
    for (const node of name === "draining" ? [] : rows) nodes[node] = 1;
  const unknown = strip.states.indexOf("unknown");
  return new Uint8Array(strip.length).map((_, run) =>
    (strip.flagged?.[run] || nodes[strip.node[run]] || strip.state[run] === unknown) && (matching?.[run] ?? 1) ? 1 : 0,
  );
}

/**
 * For colouring by something else than efficiency: a run's colour, or 0 where its state's stands.
 * @param {Scene} scene
 * @param {string} mode
 * @param {Uint32Array} shades
 * @returns {((run: number) => number) | null}
 */
function otherColours({ strip, colours, index, links }, mode, shades) {
  if (!index || !links || !Object.hasOwn(colours.ramps, mode)) return null;
  const ramp = pixels(colours.ramps[mode]);
  const noFigure = shades[colours.named.indexOf("busy")];
  /** @param {number} step */
  const at = (step) => (step === NO_STEP ? noFigure : ramp[step]);
  if (mode === "load") {
    const serving = strip.stateMask("busy", "backfill", "claimed", "idle");
    return (run) => (serving[strip.state[run]] ? at(index.nodes.loadStep[strip.node[run]]) : 0);
  }
  const { user, memoryStep, ageStep } = index.jobs;
  const steps = mode === "user" ? user.codes.map((code) => code % ramp.length) : mode === "age" ? ageStep : memoryStep;
  const busy = strip.stateMask("busy");
  return (run) => (busy[strip.state[run]] ? at(links.job[run] < 0 ? NO_STEP : steps[links.job[run]]) : 0);
}

/**
 * @param {number} from
 * @param {number} to
 * @param {number} share how far towards `to`
 */
export function mix(from, to, share) {
  const weight = (share * 256) | 0;
  const redAndBlue = ((from & 0xff00ff) * (256 - weight) + (to & 0xff00ff) * weight) >>> 8;
  const green = ((from & 0xff00) * (256 - weight) + (to & 0xff00) * weight) >>> 8;
  return 0xff000000 | (redAndBlue & 0xff00ff) | (green & 0xff00);
}

/** @param {number} pixel */
export function isLight(pixel) {
  return 0.3 * (pixel & 255) + 0.59 * ((pixel >> 8) & 255) + 0.11 * ((pixel >> 16) & 255) > 112;
}

/** @param {Uint8Array} rgb */
function pixels(rgb) {
  return new Uint32Array(rgb.length / 3).map(
    (_, n) => 0xff000000 | (rgb[3 * n + 2] << 16) | (rgb[3 * n + 1] << 8) | rgb[3 * n],
  );
}

/** @param {string} hex */
function fromHex(hex) {
  return pixels(Uint8Array.from([1, 3, 5], (n) => Number.parseInt(hex.slice(n, n + 2), 16)))[0];
}
