/* What a page shows is in its address, after the #, so that it can be pasted and Back works. */

import { el } from "./dom.js";
import { shortId } from "./format.js";

/** @type {Map<string, string>} */
const seen = new Map();

/** @param {string} name */
export function setting(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name) ?? "";
}

/**
 * Change some settings; an empty value removes one. Pages redraw on `popstate`, which Back and Forward send too.
 * @param {Record<string, string>} changes
 * @param {{replace?: boolean, quietly?: boolean}} how `replace` adds no step for Back; `quietly` redraws nothing
 */
export function change(changes, { replace = false, quietly = false } = {}) {
  const all = { ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))), ...changes };
  const next = address(location.href.split("#")[0], all);
  if (next === location.href) return;
  history[replace ? "replaceState" : "pushState"](null, "", next);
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
export const jobLink = (source, id, text = shortId(id)) => el("a", { href: jobAddress(source, id) }, text);

/** @type {(name: string, source?: string) => HTMLElement} */
export const nodeLink = (name, source) => el("a", { href: nodeAddress(name, source) }, name);

/** @type {(values: Record<string, string>, text: string) => HTMLElement} */
export const jobsLink = (values, text) => el("a", { href: address("jobs.html", { q: query(values) }) }, text);

/** @type {(user: string) => HTMLElement} */
export const userLink = (user) => jobsLink({ user }, user || "unknown");

/**
 * Keep a search box and the `q` setting in step. One bout of typing is one step for Back.
 * @param {HTMLInputElement} input
 */
export function bindSearch(input) {
  let typing = false;
  let timer = 0;
  const send = () => {
    clearTimeout(timer);
    change({ q: input.value }, { replace: typing });
    typing = true;
  };
  input.value = setting("q");
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(send, 100);
  });
  input.addEventListener("change", () => {
    send();
    typing = false;
  });
  onChange("q", () => {
    if (input.value !== setting("q")) input.value = setting("q");
  });
}
