/* The time slider. The `at` setting is the time of the frame on show; without it, the wall shows the present. */

import { byId, el } from "../dom.js";
import { moment } from "../format.js";
import { change, setting } from "../url.js";

const FRAME_MILLISECONDS = 200;
/** A frame this many seconds from the time that is asked for needs no notice. */
const NEAR = 600;
const slider = byId("moment", HTMLInputElement);
const button = byId("play");

/** @type {number[]} */
let frames = [];
let playing = false;
let timer = 0;

/**
 * The frame that the address asks for: the nearest that is still kept. 0 for the present.
 * @param {number[]} kept
 */
export function chosenFrame(kept) {
  const at = Number(setting("at"));
  return at && kept.length ? kept.reduce((best, time) => (Math.abs(time - at) < Math.abs(best - at) ? time : best)) : 0;
}

/**
 * Say so, if the time that the address asks for is not the one on show.
 * @param {number} shown
 */
export function frameNotice(shown) {
  const at = Number(setting("at"));
  if (at === 0 || Math.abs(at - shown) <= NEAR) return [];
  const asked = Number.isNaN(new Date(at * 1000).getTime()) ? "that time" : moment(at);
  const instead = shown ? `the nearest, of ${moment(shown)}` : "the present";
  return [el("strong", {}, `No frame of ${asked} is kept. This is ${instead}. `)];
}

/**
 * Call this when a frame, or the present, has been drawn. Playing waits for it, so it slows to what the page can load.
 * @param {number[]} kept
 * @param {number} shown
 */
export function showReplay(kept, shown) {
  frames = kept;
  const position = shown ? frames.indexOf(shown) : frames.length;
  const text = shown ? moment(shown, { weekday: "short", hour: "2-digit", minute: "2-digit" }) : "now";
  Object.assign(slider, { max: frames.length, value: position, ariaValueText: text });
  byId("shown").textContent = text;
  byId("replay").hidden = frames.length < 2;
  document.documentElement.toggleAttribute("data-past", shown > 0);
  clearTimeout(timer);
  setPlaying(playing && shown > 0);
  if (playing) timer = setTimeout(() => goTo(position + 1), FRAME_MILLISECONDS);
}

export function bindReplay() {
  slider.addEventListener("input", () => {
    setPlaying(false);
    goTo(slider.valueAsNumber);
  });
  button.addEventListener("click", () => {
    setPlaying(!playing);
    if (playing) goTo((slider.valueAsNumber + 1) % (frames.length + 1));
  });
}

/** @param {number} position */
function goTo(position) {
  change({ at: String(frames[position] ?? "") }, { step: "replay" });
}

/** @param {boolean} on */
function setPlaying(on) {
  playing = on;
  button.textContent = on ? "Pause" : "Play";
  if (!on) clearTimeout(timer);
}
