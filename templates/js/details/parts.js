/* The pieces that the detail pages are made of. */

import { el, muted } from "../dom.js";
import { isKnown, percent, shortId } from "../format.js";
import { table } from "../table.js";
import { change } from "../url.js";

/** @import { Child } from "../dom.js" */

/**
 * @param {string} title
 * @param {Child[]} beside
 */
export function heading(title, ...beside) {
  return el("div", { class: "heading" }, el("h2", {}, title), ...beside);
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
export function section(title, ...content) {
  return el("section", {}, el("h3", {}, title), ...content);
}

/** @param {Child[]} sections */
export function columns(...sections) {
  return el("div", { class: "columns" }, ...sections);
}

/** @param {([value: string, label: string] | false)[]} items */
export function figures(...items) {
  const each = items.map(
    (item) => item && el("span", { class: "figure" }, el("b", {}, item[0]), el("span", {}, item[1])),
  );
  return el("div", { class: "figures" }, ...each);
}

/** @param {string} text */
export function tag(text) {
  return el("span", { class: "tag" }, text);
}

/** @param {Child[]} content */
export function nothing(...content) {
  return el("p", { class: "empty" }, ...content);
}

/**
 * A share as a bar, with its figure beside it.
 * @param {number | null} share
 */
export function bar(share, text = percent(share)) {
  if (!isKnown(share)) return muted(text);
  const filled = el("i");
  filled.style.width = `${Math.min(share, 1) * 100}%`;
  return el("span", { class: "bar" }, el("span", { class: "track" }, filled), el("span", {}, text));
}

/**
 * A button that is pressed or not, and changes a setting.
 * @param {string} text
 * @param {boolean} pressed
 * @param {Record<string, string>} changes
 */
export function toggle(text, pressed, changes) {
  const id = `toggle-${text.replace(/\W/g, "-")}`;
  return el("button", { type: "button", id, "aria-pressed": String(pressed), click: () => change(changes) }, text);
}

/**
 * @param {string} label
 * @param {Child[]} buttons
 */
export function toggles(label, ...buttons) {
  return el("div", { class: "toggles", role: "group", "aria-label": label }, muted(label), ...buttons);
}

/**
 * A finding, or why a job waits.
 * @param {string} title
 * @param {string[]} lines
 * @param {boolean} calm where nothing is wrong
 */
export function callout(title, lines, calm = false) {
  return el(
    "section",
    { class: calm ? "callout calm" : "callout" },
    el("h3", {}, title),
    ...lines.map((line) => el("p", {}, line)),
  );
}

/**
 * Lines for a script or a shell, with a button that copies them.
 * @param {string} lines
 */
export function toCopy(lines) {
  return el("div", { class: "to-copy" }, el("code", {}, lines), copyButton("Copy", lines));
}

/**
 * @param {string} label
 * @param {string} text
 */
export function copyButton(label, text) {
  const button = el("button", { type: "button", click: copy }, label);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // Pages that come over plain HTTP have no clipboard, but can still copy a selection.
      const area = el("textarea", {}, text);
      button.after(area);
      area.select();
      document.execCommand("copy");
      area.remove();
      button.focus();
    }
    button.textContent = "Copied";
    setTimeout(() => button.replaceChildren(label), 2000);
  }
  return button;
}

/**
 * A button that copies what the page says of a job, for a mail to its owner. None if there is nothing to say.
 * @param {{id: string, alias: string | null}} job
 * @param {string} user
 * @param {string} source
 * @param {string[]} paragraphs
 */
export function messageButton({ id, alias }, user, source, paragraphs) {
  const told = paragraphs.filter(Boolean);
  const message = [`Job ${alias || shortId(id)} of ${user} on ${source}.`, ...told].join("\n\n");
  return told.length > 0 && copyButton("Copy message", `${message}\n`);
}

/**
 * The finding of one job or node, if it has one.
 * @param {import("../types.js").Index} index
 * @param {import("../types.js").Advice["texts"][number] | undefined} text
 */
export function findingCallout(index, text) {
  return text && callout(new Map(index.findings).get(text[0]) ?? text[0], text.slice(1));
}

/**
 * A table of cells that are ready to show, in a fixed order.
 * @param {string} name
 * @param {string[]} titles
 * @param {(string | HTMLElement)[][]} rows
 */
export function plainTable(name, titles, rows) {
  /** @type {import("../table.js").Column<typeof rows[number]>[]} */
  const all = titles.map((title, n) => ({
    title,
    value: () => null,
    cell: (row) => row[n],
    prose: rows.some((row) => typeof row[n] === "string" && row[n].length > 60),
  }));
  return table(name, all, rows, { fixed: true });
}

/**
 * What the rankings go by.
 * @param {string} covers which time this page's cost covers
 */
export function costNote(covers) {
  return el(
    "p",
    { class: "muted" },
    "Cost is that of the ",
    el("a", { href: "findings.html" }, "findings"),
    ", in core-hours, with GPUs and memory counted as the cores that they are worth. ",
    `${covers} `,
    "Unused core-hours blame nobody: they include what the rules excuse, such as the cores of GPU jobs.",
  );
}
