/* Keeping an open page current, and honest about its age when nothing new comes. */

import { Generation, load } from "./data.js";
import { byId, keepingFocus } from "./dom.js";
import { duration } from "./format.js";

const root = document.documentElement;
/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Show the page's own generation, and then each new one as it is published.
 * @param {(generation: Generation) => Promise<void>} show
 */
export function follow(show) {
  let current = "";
  let pause = 5;
  let busy = false;
  let timer = 0;

  /** @param {string} name */
  async function adopt(name) {
    const generation = new Generation(name);
    const status = await generation.status();
    // After an upgrade the data may have a shape that this script does not know.
    if (status.code !== root.dataset.code) return location.reload();
    pause = Math.min(Math.max(status.interval / 10, 1), 30);
    await show(generation);
    current = root.dataset.generation = name;
    root.dataset.ready = "";
  }

  /** @param {string} [known] */
  async function poll(known) {
    if (busy) return;
    busy = true;
    clearTimeout(timer);
    let wait = 0;
    try {
      const name = known ?? (await load(`data/current.js?${Date.now()}`));
      if (name !== current) await adopt(name);
      wait = pause;
    } catch (error) {
      // What is on show stays, and grows stale. A cached page whose data has gone asks for the newest at once.
      console.warn(error);
      wait = known ? 0 : pause;
    }
    busy = false;
    timer = setTimeout(() => poll(), wait * 1000);
  }

  document.addEventListener("visibilitychange", () => document.hidden || poll());
  setInterval(showAges, 1000);
  showAges();
  poll(root.dataset.generation);
}

/**
 * Put in the parts of the page that the renderer has written.
 * @param {Record<string, string>} fragments HTML by element id
 * @param {string} tab
 */
export function showFragments(fragments, tab) {
  keepingFocus(() => {
    for (const [id, html] of Object.entries(fragments)) {
      const element = byId(id);
      if (shown.get(element) === html) continue;
      const wasOpen = element.querySelector("details[open]");
      element.innerHTML = html;
      element.querySelector("details")?.toggleAttribute("open", Boolean(wasOpen));
      shown.set(element, html);
    }
  });
  for (const link of byId("tabs").querySelectorAll("a")) link.ariaCurrent = link.dataset.tab === tab ? "page" : null;
  showAges();
}

function showAges() {
  const now = Date.now() / 1000;
  for (const time of document.querySelectorAll("time")) {
    const age = now - Date.parse(time.dateTime) / 1000;
    const text = age < -120 ? `at ${time.title}` : age < 60 ? "just now" : `${duration(age)} ago`;
    if (time.textContent !== text) time.textContent = text;
  }
  for (const notice of byId("notices").querySelectorAll("p")) notice.hidden = now < Number(notice.dataset.from ?? 0);
  root.toggleAttribute("data-stale", Boolean(byId("notices").querySelector("p:not([hidden])")));
}
