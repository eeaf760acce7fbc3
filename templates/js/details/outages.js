/* Why a node is out, since when and until when, in words. */

import { el, joined, muted } from "../dom.js";
import { duration, moment } from "../format.js";

/** @import { Child } from "../dom.js" */
/** @import { LogLine, Nodes, Note, Outage, Trouble } from "../types.js" */

/** @type {Record<string, string>} */
export const HEALTH = {
  sick: "Jobs run far slower there than elsewhere",
  failing: "Jobs fail at once there",
};

/** @type {(nodes: Nodes, row: number) => Partial<Trouble>} */
export const troubleOf = (nodes, row) => nodes.troubles[nodes.trouble[row]] ?? {};

/** @param {string} iso */
const seconds = (iso) => Date.parse(iso) / 1000;

/**
 * A moment without the parts of its date that today has too.
 * @param {string} iso
 */
export function when(iso) {
  const [then, today] = [new Date(iso), new Date()];
  if (then.getFullYear() !== today.getFullYear()) return moment(seconds(iso));
  const day = then.toDateString() === today.toDateString() ? {} : { day: "numeric", month: "short" };
  return moment(
    seconds(iso),
    /** @type {Intl.DateTimeFormatOptions} */ ({ ...day, hour: "2-digit", minute: "2-digit" }),
  );
}

/**
 * A moment, and how long before the data's time that was.
 * @param {string} iso
 * @param {number} now
 */
export function whenAndAge(iso, now) {
  const age = now - seconds(iso);
  return el("span", {}, when(iso), age >= 60 && muted(` (${duration(age)})`));
}

/** @type {(outage: Outage, now: number) => Child} */
export const since = ({ since, since_basis }, now) =>
  since ? joined([whenAndAge(since, now), since_basis === "seen" && muted("seen by mosaic")], " ") : muted("unknown");

/** @param {Outage} outage of a node that drains */
export const emptyBy = ({ empty_by }) =>
  empty_by ? `by ${when(empty_by)} at the latest` : muted("unknown: a job has no known end");

/** @param {Outage} outage */
export const reason = (outage) =>
  joined([outage.reason ?? muted("no reason given"), outage.cause === "fault" && muted("(a fault)")], " ");

/** @param {Note} note */
export const noteText = ({ reason, by, since }) =>
  joined([reason, (by || since) && muted("(", joined([by, since && when(since)]), ")")], " ");

/** @param {LogLine} line */
export const transition = ({ was, state }) => (was ? `${was} → ${state}` : `found ${state}`);
