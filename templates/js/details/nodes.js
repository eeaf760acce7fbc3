/* Every node, first those that are out, and one log of their changes of state. */

import { label } from "../data.js";
import { el, joined, muted, swatch } from "../dom.js";
import { count, number, size } from "../format.js";
import { marked, matchNodes } from "../search.js";
import { Strip } from "../strip.js";
import { table } from "../table.js";
import { nodeLink, setting } from "../url.js";
import { emptyBy, HEALTH, noteText, reason, since, transition, troubleOf, when } from "./outages.js";
import { heading, nothing, section, tag, toggle, toggles } from "./parts.js";

/** @import { Generation } from "../data.js" */
/** @import { LogLine, Nodes, Squares, Trouble } from "../types.js" */
/** @typedef {import("../table.js").Column<number>} Column */

/** @type {Record<string, string>} The wall's colour for each state that has one. */
const SHADES = {
  unknown: "unknown",
  down: "down",
  draining: "offline",
  maintenance: "maintenance",
  offline: "offline",
};
const LONGEST_LIST = 200;

/** @param {Generation} generation */
export async function nodesPage(generation) {
  const [status, squares, index, nodes, log] = await Promise.all([
    generation.status(),
    generation.squares(),
    generation.index(),
    generation.nodes(),
    generation.changes(),
  ]);
  const { names } = index.nodes;
  const [text, state] = [setting("q").trim(), setting("state")];
  const found = await search(generation, text);
  const counts = new Uint32Array(nodes.state.names.length);
  for (const row of marked(found)) {
    counts[nodes.state.codes[row]]++;
    if (state && label(nodes.state, row) !== state) found[row] = 0;
  }
  const out = Array.from(nodes.first).filter((row) => found[row]);
  const rows = [...out, ...marked(found).filter((row) => nodes.trouble[row] < 0)];
  const chosen = text || state ? new Set(rows.map((row) => names[row])) : null;
  const changes = chosen ? log.filter((line) => line.nodes.some((name) => chosen.has(name)) || says(line, text)) : log;
  const { identity, figures, why } = columnsOf(nodes, squares, names, status.time);
  /** @param {Column} column */
  const isUsed = (column) => out.some((row) => column.cell?.(row) || column.value(row));
  const buttons = nodes.state.names.map(
    (name, code) =>
      (counts[code] > 0 || name === state) &&
      toggle(`${name} (${number(counts[code])})`, name === state, { state: name === state ? "" : name }),
  );
  return [
    heading("Nodes", toggles("Only", ...buttons)),
    !rows.length && nothing(names.length ? "No node matches." : "No source reports a node."),
    out.length > 0 &&
      section(
        `Out, sick or failing: ${count(out.length, "node")}`,
        table("out", [...identity.slice(0, 2), ...why.filter(isUsed)], out, { page: 25, stacked: true }),
      ),
    rows.length > 0 &&
      section(
        chosen ? `${count(rows.length, "node")} of ${number(names.length)}` : `Every node: ${number(rows.length)}`,
        table("nodes", [...identity, ...figures, ...why.map((each) => ({ ...each, csvOnly: true }))], rows, {
          page: 20,
          csv: true,
        }),
      ),
    section("Changes of state", changes.length ? logTable(changes) : muted("None is on record.")),
  ];
}

/**
 * Mark the nodes that match a search, which here also reads states, reasons, notes and models of GPU.
 * @param {Generation} generation
 * @param {string} text
 */
async function search(generation, text) {
  const [squares, colours, index, nodes] = await Promise.all([
    generation.squares(),
    generation.colours(),
    generation.index(),
    generation.nodes(),
  ]);
  if (!text) return new Uint8Array(index.nodes.names.length).fill(1);
  const [ids, searched] = await Promise.all([generation.ids(), generation.words()]);
  const known = { nodes: squares.nodes, states: [], index, ids, words: searched };
  /** @param {Trouble} trouble */
  const words = ({ outage, noted, health }) =>
    [outage?.cause, outage?.reason, outage?.by, noted?.reason, noted?.by, health].join("\n");
  const texts = [nodes.gpuModel, nodes.status, { names: nodes.troubles.map(words), codes: nodes.trouble }];
  return matchNodes(text, known, Strip.of(squares.cores, colours), nodes.state, texts);
}

/** @type {(line: LogLine, text: string) => boolean} */
const says = ({ hostlist, reason, by }, text) =>
  text !== "" && [hostlist, reason, by].join("\n").toLowerCase().includes(text.toLowerCase());

/**
 * @param {Nodes} nodes
 * @param {Squares} squares
 * @param {string[]} names
 * @param {number} now
 * @returns {Record<"identity" | "figures" | "why", Column[]>}
 */
function columnsOf(nodes, { nodes: places }, names, now) {
  /** @param {number} row */
  const trouble = (row) => troubleOf(nodes, row);
  /** @param {number} row */
  const stateCell = (row) => {
    const [state, { health }] = [label(nodes.state, row), trouble(row)];
    return joined([state in SHADES && swatch(SHADES[state]), state, health && tag(health)], " ");
  };
  /** @type {(title: string, values: ArrayLike<number | null>, format?: Column["format"], unit?: string) => Column} */
  const numeric = (title, values, format = number, unit = "") => ({ title, value: (row) => values[row], format, unit });
  /** @type {(title: string, values: ArrayLike<number>) => Column} */
  const ifHeard = (title, values) => ({
    title,
    value: (row) => (label(nodes.state, row) === "unknown" || values[row] < 0 ? null : values[row]),
    format: number,
  });
  /** @type {(column: Column) => Column} */
  const ofGpus = (column) => ({ ...column, cell: (row) => nodes.gpus.total[row] > 0 && cellText(column, row) });
  /** @type {(title: string, field: keyof import("../types.js").Outage, cell?: (outage: import("../types.js").Outage, row: number) => import("../dom.js").Child) => Column} */
  const ofOutage = (title, field, cell) => ({
    title,
    value: (row) => trouble(row).outage?.[field] ?? "",
    cell: (row) => {
      const { outage } = trouble(row);
      return outage && (cell ? cell(outage, row) : outage[field]);
    },
    csvOnly: !cell && field !== "by",
  });
  /** @type {Column[]} */
  const gpus = [
    numeric("GPUs", nodes.gpus.total),
    ifHeard("GPUs free", nodes.gpus.idle),
    { title: "GPU model", value: (row) => label(nodes.gpuModel, row) },
  ];
  return {
    identity: [
      { title: "node", value: (row) => names[row], cell: (row) => nodeLink(names[row], label(places.source, row)) },
      { title: "state", value: (row) => label(nodes.state, row), cell: stateCell },
      { title: "source", value: (row) => label(places.source, row) },
      {
        title: "partitions",
        value: (row) => label(nodes.partitions, row),
        csvOnly: !nodes.partitions.names.some(Boolean),
      },
      { title: "status", value: (row) => label(nodes.status, row), csvOnly: true },
    ],
    figures: [
      numeric("cores", nodes.cores),
      ifHeard("busy", nodes.busy),
      ifHeard("idle", nodes.idle),
      numeric("memory", nodes.memory, size, "bytes"),
      numeric("memory free", nodes.memoryFree, size, "bytes"),
      ...(nodes.gpus.total.some(Boolean) ? gpus.map(ofGpus) : []),
      numeric("load", nodes.load, (load) => number(load, 1)),
      ifHeard("jobs", nodes.jobs),
    ],
    why: [
      {
        title: "reason",
        value: (row) => [trouble(row).outage?.reason, HEALTH[trouble(row).health ?? ""]].filter(Boolean).join("; "),
        cell: (row) => {
          const { outage, health } = trouble(row);
          return (outage || health) && joined([outage && reason(outage), health && HEALTH[health]], "; ");
        },
        wrap: true,
      },
      ofOutage("cause", "cause"),
      ofOutage("by", "by"),
      ofOutage("since", "since", (outage) => since(outage, now)),
      ofOutage("since basis", "since_basis"),
      ofOutage("empty", "empty_by", (outage, row) => label(nodes.state, row) === "draining" && emptyBy(outage)),
      {
        title: "note",
        value: (row) => trouble(row).noted?.reason ?? "",
        cell: (row) => {
          const { noted } = trouble(row);
          return noted && noteText(noted);
        },
        wrap: true,
      },
    ],
  };
}

/** @type {(column: Column, row: number) => string} */
const cellText = ({ value, format }, row) => (format ? format(/** @type {number} */ (value(row))) : String(value(row)));

/** @param {LogLine[]} lines */
function logTable(lines) {
  /** @param {LogLine} line */
  const hosts = ({ nodes, hostlist }) => {
    if (nodes.length === 1) return nodeLink(hostlist);
    const shown = hostlist.length > LONGEST_LIST ? `${hostlist.slice(0, LONGEST_LIST)}…` : hostlist;
    return el("span", {}, shown, muted(` (${count(nodes.length, "node")})`));
  };
  /** @type {import("../table.js").Column<LogLine>[]} */
  const columns = [
    { title: "seen", value: (line) => line.time, cell: (line) => when(line.time) },
    { title: "change", value: transition },
    { title: "nodes", value: (line) => line.hostlist, cell: hosts, wrap: true },
    { title: "reason", value: (line) => line.reason ?? "", wrap: true },
    { title: "by", value: (line) => line.by ?? "", csvOnly: !lines.some((line) => line.by) },
  ];
  return table("changes", columns, lines, { page: 15, csv: true, stacked: true });
}
