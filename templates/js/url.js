/* What a page shows is in its address, after the #, so that it can be pasted and Back works. */

import { el } from "./dom.js";
import { shortId } from "./format.js";

const TYPING_PAUSE_MILLISECONDS = 1500;

/** @type {Map<string, string>} */
const seen = new Map();

/** @param {string} name */
export function setting(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name) ?? "";
}

/**
 * Whether a setting that is a switch is on.
 * @param {string} name
 */
export function isOn(name) {
  return !["", "0", "false", "no", "off"].includes(setting(name).toLowerCase());
}

/**
 * Change some settings; an empty value removes one. Pages redraw on `popstate`, which Back and Forward send too.
 * @param {Record<string, string>} changes
 * @param {{replace?: boolean, step?: string, quietly?: boolean}} how `replace` adds no step for Back; changes in a row
 *   that name the same `step` are one; `quietly` redraws nothing
 */
export function change(changes, { replace = false, step = "", quietly = false } = {}) {
  const all = { ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))), ...changes };
  const next = address(location.href.split("#")[0], all);
  if (next === location.href) return;
  if (replace || (step && step === history.state)) history.replaceState(history.state, "", next);
  else history.pushState(step, "", next);
  if (quietly) for (const [name, value] of Object.entries(changes)) seen.set(name, value);
  else dispatchEvent(new PopStateEvent("popstate"));
}

/**
 * Call something when one setting has changed, other than quietly.
 * @param {string} name
 * @param {() => void} react
 */
export function onChange(name, react) {
  seen.set(name, setting(name));
  addEventListener("popstate", () => {
    if (seen.get(name) !== setting(name)) react();
    seen.set(name, setting(name));
  });
}

/**
 * @param {string} page
 * @param {Record<string, string>} settings
 */
export function address(page, settings) {
  const hash = new URLSearchParams(Object.entries(settings).filter(([, value]) => value)).toString();
  return hash ? `${page}#${hash}` : page;
}

/**
 * A search for exactly these values.
 * @param {Record<string, string>} values by field
 */
export function query(values) {
  const terms = Object.entries(values).map(
    ([field, value]) => `${field}:${/^[\w.@-]+$/.test(value) ? value : JSON.stringify(value)}`,
  );
  return terms.join(" ");
}

/** @type {(source: string, id: string) => string} */
export const jobAddress = (source, id) => address("job.html", { source, id });

/** @type {(name: string, source?: string) => string} */
export const nodeAddress = (name, source = "") => address("node.html", { name, source });

/** @type {(source: string, id: string, text?: string) => HTMLElement} */
export const jobLink = (source, id, text) => el("a", { href: jobAddress(source, id) }, text || shortId(id));

/** @type {(name: string, source?: string) => HTMLElement} */
export const nodeLink = (name, source) => el("a", { href: nodeAddress(name, source) }, name);

/** @type {(values: Record<string, string>, text: string) => HTMLElement} */
export const jobsLink = (values, text) => el("a", { href: address("jobs.html", { q: query(values) }) }, text);

/** @type {(user: string) => HTMLElement} */
export const userLink = (user) => jobsLink({ user }, user || "unknown");

/**
 * Keep a search box and the `q` setting in step. Typing is one step for Back, until Enter or a pause.
 * @param {HTMLInputElement} input
 */
export function bindSearch(input) {
  let [began, lastKey, timer] = [0, 0, 0];
  const send = () => {
    clearTimeout(timer);
    change({ q: input.value }, { step: `search ${began}` });
  };
  input.value = setting("q");
  input.addEventListener("input", () => {
    if (Date.now() - lastKey > TYPING_PAUSE_MILLISECONDS) began = Math.max(Date.now(), began + 1);
    lastKey = Date.now();
    clearTimeout(timer);
    timer = setTimeout(send, 100);
  });
  input.addEventListener("change", () => {
    send();
    lastKey = 0;
  });
  onChange("q", () => {
    if (input.value === setting("q")) return;
    clearTimeout(timer);
    input.value = setting("q");
    lastKey = 0;
  });
}
