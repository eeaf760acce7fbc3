/* The colour of each run, as a whole pixel in one number: red in the lowest byte, as a canvas has it. */

/** @import { Scene } from "./scene.js" */

/** How a run's squares are drawn, as bits. */
export const STYLE = { joined: 1, outlined: 2, dotted: 4, dimmed: 8 };

/** @typedef {{colour: Uint32Array, style: Uint8Array, background: number, outline: number}} Paint */

const NO_STEP = 255;

/**
 * @param {Scene} scene
 * @param {string} palette
 * @param {string} mode what to colour by
 * @param {Uint8Array | null} lit the runs that are not dimmed; null for all
 * @returns {Paint}
 */
export function paint(scene, palette, mode, lit) {
  const { strip, colours } = scene;
  const shades = pixels(colours.palettes[palette]);
  const [background, outline, notWaste] = [colours.background, colours.outline, colours.excused].map(fromHex);
  const shade = (mode === "recent" && scene.links?.recentShade) || strip.shade;
  const excused = palette !== "contrast" ? null : shade === strip.shade ? strip.excused : scene.links?.recentExcused;
  const other = otherColours(scene, mode, shades);
  const joined = scene.view === "gpu" ? strip.stateMask() : strip.stateMask("busy", "backfill", "claimed");
  const idle = colours.named.indexOf("idle");
  const colour = new Uint32Array(strip.length);
  const style = new Uint8Array(strip.length);
  for (let run = 0; run < strip.length; run++) {
    colour[run] = other?.(run) || (excused?.[run] ? notWaste : shades[shade[run]]);
    style[run] =
      (joined[strip.state[run]] ? STYLE.joined : 0) |
      (colour[run] === shades[idle] ? STYLE.outlined : 0) |
      (strip.estimated[run] && !other && shade === strip.shade ? STYLE.dotted : 0);
    if (lit && !lit[run]) {
      colour[run] = mix(background, colour[run], 0.13);
      style[run] = (style[run] & STYLE.joined) | STYLE.dimmed;
    }
  }
  return { colour, style, background, outline };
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
