/* Reservations and maintenance, as a table and as sentences. */

import { callout, section } from "./details/parts.js";
import { count, duration, moment, number } from "./format.js";
import { table } from "./table.js";

/** @import { Reservation } from "./free/types.js" */

const TOLD = 5;

/** @param {Reservation} reservation */
const title = ({ maintenance, name }) => [maintenance ? "Maintenance" : "Reservation", name].filter(Boolean).join(" ");

/** @param {string | null} time */
const when = (time) => moment(time ? Date.parse(time) / 1000 : null);

/** @param {Reservation} reservation */
const start = ({ active, begins, begins_in }) =>
  begins_in === null ? (active ? "in force" : when(begins)) : `${when(begins)}, in ${duration(begins_in)}`;

/** @param {Reservation[]} reservations */
export function reservationTable(reservations) {
  /** @type {import("./table.js").Column<Reservation>[]} */
  const columns = [
    { title: "what", value: title },
    { title: "source", value: (each) => each.source },
    { title: "begins", value: start },
    { title: "ends", value: (each) => when(each.ends) },
    { title: "cores", value: (each) => each.cores, format: number },
    { title: "nodes", value: (each) => each.where, wrap: true },
    { title: "partitions", value: (each) => each.partitions.join(", "), wrap: true },
  ];
  return (
    reservations.length > 0 &&
    section(
      "Reservations and maintenance",
      table("reservations", columns, reservations, { fixed: true, stacked: true, page: 10 }),
    )
  );
}

/**
 * The next of those that have yet to begin.
 * @param {Reservation[]} reservations
 */
export function comingCallout(reservations) {
  const lines = reservations
    .filter((each) => each.begins_in !== null)
    .slice(0, TOLD)
    .map((each) => {
      const span = `begins ${start(each)}${each.ends ? `, and ends ${when(each.ends)}` : ""}`;
      return `${title(each)} ${span}: ${count(each.cores, "core")} of ${each.source}, on ${each.where}.`;
    });
  return (
    lines.length > 0 && callout("Coming up", [...lines, "No other job starts there unless it ends in time."], true)
  );
}
