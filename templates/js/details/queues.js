/* For each queue and each model of GPU: what runs, what waits, and why. */

import { el, joined, muted } from "../dom.js";
import { count, duration, moment, number, percent, shortId } from "../format.js";
import { waitCell } from "../free/tables.js";
import { comingCallout } from "../reservations.js";
import { table } from "../table.js";
import { change, isOn, jobLink, jobsLink, setting, userLink } from "../url.js";
import { bar, heading, nothing, section, tag, toggle, toggles } from "./parts.js";
import { SOON } from "./waiting.js";

/**
 * The records of mosaic/analysis/queues.py, as mosaic/site/_queues.py splits them. A `Queue` only counts its rows.
 * @typedef {Record<"id" | "alias" | "user" | "name" | "batch" | "state", string> & Record<"count" | "cores" | "gpus", number>
 *   & Record<"seconds" | "progress" | "place" | "expected", number | null> & {why: number}} Row
 * @typedef {Record<"source" | "word" | "name" | "note" | "order", string>
 *   & Record<"running" | "suspended" | "cores" | "more_running" | "more_waiting" | "runs" | "waits" | "shard", number>
 *   & Record<"pending" | "held", number | null>
 *   & {open: boolean | null, exact: boolean, active: boolean, gpus: Record<string, number> | null}} Queue
 * @typedef {Record<"runs" | "waits", Row[]>} Rows
 * @typedef {Record<number, import("./waiting.js").Why>} Whys
 */

/** @param {import("../data.js").Generation} generation */
export async function queuesPage(generation) {
  /** @type {{queues: Queue[], idle: string, coming: import("../free/types.js").Reservation[]}} */
  const { queues, idle, coming } = await generation.file("queues");
  const activeOnly = isOn("active");
  const all = queues.filter((queue) => queue.active || !activeOnly);
  const chosen = all.find((queue) => keyOf(queue) === setting("queue")) ?? all.find((queue) => queue.waits) ?? all[0];
  const top = [
    heading("Queues", toggles("Show", toggle("active only", activeOnly, { active: activeOnly ? "" : "1" }))),
    el("p", {}, `${idle} `, el("a", { href: "free.html" }, "What is free")),
    comingCallout(coming),
  ];
  if (!chosen) return [...top, nothing("There is no queue to show.")];
  /** @type {{rows: Record<number, Rows>, whys: Whys}} */
  const { rows, whys } = await generation.file(`queue-${chosen.shard}`);
  return [...top, overview(all, chosen), ...inDetail(chosen, rows[queues.indexOf(chosen)], whys)];
}

/** @param {Queue} queue */
const keyOf = ({ source, word, name }) => [source, word, name].join("/");

/** @param {Queue} queue */
const isHeard = ({ open, running }) => open !== null || running > 0;

/** @param {Queue} queue */
const openness = ({ open }) => (open === null ? "unknown" : open ? "open" : "closed");

/**
 * @param {Queue[]} all
 * @param {Queue} chosen
 */
function overview(all, chosen) {
  /** @param {Queue} queue */
  const opener = (queue) => {
    const click = () => change({ queue: keyOf(queue) });
    const attributes = {
      type: "button",
      id: `queue-${all.indexOf(queue)}`,
      class: "opener",
      "aria-pressed": String(queue === chosen),
      click,
    };
    return el("button", attributes, queue.name || "unnamed");
  };
  /** @type {(key: "pending" | "held") => import("../table.js").Column<Queue>} */
  const waiting = (key) => ({
    title: key === "held" ? key : "waiting",
    value: (queue) => queue[key],
    format: number,
    cell: (queue) => (queue.exact || queue[key] === null ? "" : "at least ") + number(queue[key]),
  });
  /** @type {import("../table.js").Column<Queue>[]} */
  const columns = [
    { title: "name", value: (queue) => queue.name, cell: opener },
    { title: "kind", value: (queue) => queue.word },
    { title: "source", value: (queue) => queue.source },
    { title: "state", value: openness },
    { title: "running", value: (queue) => (isHeard(queue) ? queue.running : null), format: number },
    { title: "cores", value: (queue) => (isHeard(queue) ? queue.cores : null), format: number },
    waiting("pending"),
    waiting("held"),
    {
      title: "note",
      prose: true,
      value: ({ note, gpus, open }) =>
        gpus && open !== null
          ? `${number(gpus.busy)} of ${count(gpus.total, "GPU")} busy, ${number(gpus.idle)} free`
          : note,
    },
  ];
  return table("queues", columns, all, { page: 20, csv: true });
}

/**
 * @param {Queue} queue
 * @param {Rows} rows
 * @param {Whys} whys
 */
function inDetail(queue, rows, whys) {
  const { source } = queue;
  /** @param {Row} row */
  const name = (row) =>
    joined(
      [
        row.count > 1 && row.batch
          ? jobsLink({ source, batch: row.batch }, shortId(row.batch))
          : jobLink(source, row.id, row.alias),
        row.name && muted(row.name.slice(0, 40)),
      ],
      " ",
    );
  /** @type {import("../table.js").Column<Row>[]} */
  const common = [
    { title: "job", value: (row) => row.alias || row.id, cell: name },
    { title: "name", value: (row) => row.name, csvOnly: true },
    { title: "user", value: (row) => row.user, cell: (row) => userLink(row.user) },
    { title: "state", value: (row) => row.state },
    { title: "jobs", value: (row) => row.count, format: number },
    { title: "cores", value: (row) => row.cores, format: number },
    { title: "GPUs", value: (row) => row.gpus, format: number },
  ];
  /** @param {Row} row */
  const usual = (row) => (row.place ? whys[row.why].usual : null);
  /** @type {(column: import("../table.js").Column<Row>) => boolean} The reason needs the room, and tells of a hold. */
  const isBlank = ({ title }) => title === "state" || (title === "GPUs" && !rows.waits.some((row) => row.gpus));
  /** @type {import("../table.js").Column<Row>[]} */
  const waits = [
    ...common.map((column) => ({ ...column, csvOnly: column.csvOnly || isBlank(column) })),
    { title: "place", value: (row) => row.place, format: (place) => (place ? number(place) : "") },
    { title: "has waited", value: (row) => row.seconds, format: duration, unit: "s" },
    {
      title: "estimated start",
      value: ({ expected }) => (expected ? new Date(expected * 1000).toISOString() : ""),
      cell: ({ expected }) => Boolean(expected) && moment(expected, SOON),
      csvOnly: !rows.waits.some((row) => row.expected),
    },
    {
      title: "usual wait",
      value: (row) => usual(row)?.range ?? "",
      cell: (row) => usual(row) && waitCell(usual(row)),
      csvOnly: !rows.waits.some(usual),
    },
    { title: "why", value: (row) => whys[row.why].lines.join(" "), prose: true },
  ];
  /** @type {import("../table.js").Column<Row>[]} */
  const runs = [
    ...common,
    { title: "has run", value: (row) => row.seconds, format: duration, unit: "s" },
    { title: "of its time limit", value: (row) => row.progress, format: percent, cell: (row) => bar(row.progress) },
  ];
  /** @param {number} more */
  const rest = (more) => more > 0 && el("p", { class: "table-foot" }, `And ${count(more, "more job")}.`);
  const noneWaits = muted(queue.pending === null ? "What waits is not known." : "Nothing waits.");
  return [
    heading(queue.name || "unnamed", tag(queue.word), tag(openness(queue)), muted(source)),
    section(
      `Waiting: the head of the queue in ${queue.order}`,
      queue.waits
        ? table("waiting", waits, rows.waits, { fixed: true, page: 15, csv: true, stacked: true })
        : !queue.more_waiting && noneWaits,
      rest(queue.more_waiting),
    ),
    section(
      "Running",
      queue.runs
        ? table("runs", runs, rows.runs, { sort: "-cores", page: 15, csv: true })
        : muted(isHeard(queue) ? "Nothing runs." : "What runs is not known."),
      rest(queue.more_running),
    ),
  ];
}
