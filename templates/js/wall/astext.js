/* The wall as a table: a row for each node, or for each group where nodes have no names. */

import { label } from "../data.js";
import { number, percent, size } from "../format.js";
import { jobsOn } from "../strip.js";
import { table } from "../table.js";
import { efficiencyOn, meanEfficiency } from "../totals.js";
import { nodeLink } from "../url.js";

/** @typedef {{group: string, node: number, runs: number[], counts: Float64Array}} Row */

/**
 * @param {import("./scene.js").Scene} scene
 * @param {Uint8Array | null} lit
 * @param {import("../types.js").Nodes | null} nodes
 */
export function asTable({ strip, order, group, groupNames, index, links, names, squares, unit, view }, lit, nodes) {
  /** @type {Row[]} */
  const rows = [];
  const present = new Set();
  for (const run of lit ? order.filter((each) => lit[each]) : order) {
    const [name, node] = [groupNames[group[run]], names ? strip.node[run] : -1];
    if (rows.at(-1)?.group !== name || rows.at(-1)?.node !== node) {
      rows.push({ group: name, node, runs: [], counts: new Float64Array(strip.states.length) });
    }
    rows[rows.length - 1].runs.push(run);
    rows[rows.length - 1].counts[strip.state[run]] += strip.millis[run] / 1000;
    present.add(strip.state[run]);
  }
  /** @type {import("../table.js").Column<Row>[]} */
  const columns = [
    { title: "group", value: (row) => row.group },
    { title: `${unit}s`, value: (row) => row.counts.reduce((a, b) => a + b), format: number },
  ];
  for (const [state, title] of strip.states.entries()) {
    if (present.has(state)) columns.push({ title, value: (row) => row.counts[state], format: number });
  }
  const failing = new Set(squares.nodes.failing);
  /** @param {Row} row */
  const crossed = (row) => new Set(row.runs.map((run) => strip.node[run]).filter((node) => failing.has(node))).size;
  if (failing.size) columns.push({ title: "failing nodes", value: crossed, format: number });
  if (names) {
    /** @param {Row} row */
    const cell = ({ node }) => nodeLink(names[node], label(squares.nodes.source, node));
    columns.unshift({ title: "node", value: (row) => names[row.node], cell });
  }
  if (index && links) {
    columns.push({
      title: "CPU efficiency",
      value: (row) =>
        view === "gpu" ? meanEfficiency(jobsOn(links, row.runs), index) : efficiencyOn(row.runs, strip, index),
      format: percent,
    });
  }
  if (index && nodes) {
    /** @param {Row} row */
    const reason = ({ node }) => {
      const { outage, noted } = nodes.troubles[nodes.trouble[node]] ?? {};
      return [outage?.reason, noted?.reason].filter(Boolean).join("; ");
    };
    columns.push({ title: "memory", value: (row) => nodes.memory[row.node], format: size, unit: "bytes" });
    if (view !== "gpu") columns.push({ title: "GPUs", value: (row) => nodes.gpus.total[row.node], format: number });
    columns.push({ title: "reason", value: reason });
  }
  return table("wall", columns, rows, { csv: true });
}
