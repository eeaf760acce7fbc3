/* Why a job waits, and when it may start. */

import { count, duration, isKnown, moment, number } from "../format.js";
import { comingCallout } from "../reservations.js";
import { callout, figures } from "./parts.js";

/**
 * The records of mosaic/site/_queues.py.
 * @typedef {Record<"lines" | "holders", string[]> & {usual: import("../free/types.js").UsualWait | null}} Why
 * @typedef {{place: number, queue: string, expected: number | null}} Turn
 * @typedef {{whyOf: Record<number, number>, whys: Record<number, Why>, turns: Record<number, Turn>,
 *   estimates: Record<number, string[]>}} Waiting
 */

/** @type {Intl.DateTimeFormatOptions} */
export const SOON = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };

/**
 * The top of a waiting job's page, and the same as paragraphs for its owner, which name nobody else.
 * @param {import("../data.js").Generation} generation
 * @param {import("../types.js").Job} job
 * @param {number} row
 */
export async function waitingParts(generation, job, row) {
  const [index, reservations] = await Promise.all([generation.index(), generation.reservations()]);
  /** @type {Waiting} */
  const { whyOf, whys, turns, estimates } = await generation.file(`waiting-${Math.floor(row / index.shard)}`);
  const [{ lines, holders, usual }, turn, estimate = []] = [whys[whyOf[row]], turns[row], estimates[row]];
  const { name, time, order } = index.sources[index.jobs.source.codes[row]];
  const waited = isKnown(job.submitted) && isKnown(time) ? Math.max(time - job.submitted, 0) : null;
  const lost = job.lost_seconds ? [`It has lost ${duration(job.lost_seconds)} of work in earlier attempts.`] : [];
  // What waits for another job, or for its owner, is not in line, and the waits of others say nothing of it.
  const like = turn && usual;
  const place = turn && `It is number ${number(turn.place)} in line${turn.queue && ` in ${turn.queue}`}, in ${order}.`;
  const longer = like && Number(waited) > like.high ? " This one has waited longer already." : "";
  const when = [...estimate, place, like && like.text + longer].filter((line) => typeof line === "string");
  return {
    message: [...lines, ...lost, ...when],
    parts: [
      figures(
        waited !== null && [duration(waited), "has waited"],
        Boolean(turn) && [number(turn.place), "place in line"],
        estimate.length > 0 && [moment(turn.expected, SOON), "the scheduler's estimate of its start"],
        like ? [like.range, `usual wait of ${count(like.jobs, "job")} like it`] : false,
      ),
      callout(job.state === "held" ? "Why it is held" : "Why it waits", [...lines, ...holders, ...lost]),
      when.length > 0 && callout("When it may start", when, true),
      turn && comingCallout(reservations.filter((each) => each.source === name && reaches(each, turn.queue))),
    ],
  };
}

/** @type {(reservation: import("../free/types.js").Reservation, queue: string) => boolean} */
const reaches = ({ partitions }, queue) => !partitions.length || partitions.includes(queue);
