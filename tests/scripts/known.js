/* The data of a page, as mosaic/site/ writes it, from a list of jobs. */

import { parse } from "../../templates/js/search.js";

export function labels(values) {
  const names = [...new Set(values)];
  return { names, codes: Uint16Array.from(values, (value) => names.indexOf(value)) };
}

export function known(jobs, nodes = []) {
  const column = (key) => labels(jobs.map((job) => job[key] ?? ""));
  const numbers = (key, usual = Number.NaN) => Float32Array.from(jobs, (job) => job[key] ?? usual);
  const texts = ["source", "state", "basis", "user", "group", "type", "site", "queue"].map((key) => [key, column(key)]);
  const places = ["source", "site", "partitions"].map((key) => [key, labels(nodes.map((node) => node[key] ?? ""))]);
  const ofNodes = (key) => labels(nodes.map((node) => node[key] ?? ""));
  return {
    states: ["busy", "idle"],
    nodes: { glidein: new Uint8Array(nodes.length), ...Object.fromEntries(places) },
    index: {
      jobs: { ...Object.fromEntries(texts), judged: numbers("judged"), efficiency: numbers("efficiency"), finding: [] },
      nodes: { names: nodes.map((node) => node.name), finding: [] },
      findings: [],
    },
    ids: { ids: jobs.map((job) => job.id), alias: column("alias"), batch: column("batch") },
    words: {
      name: column("name"),
      jobGpu: column("gpu_model"),
      nodeGpu: ofNodes("gpu"),
      reason: ofNodes("reason"),
      status: ofNodes("status"),
      state: ofNodes("state"),
    },
    figures: {
      cores: numbers("cores"),
      memory: numbers("memory"),
      gpus: numbers("gpus", 0),
      count: numbers("count", 1),
    },
  };
}

/** The ids of the jobs, and the names of the nodes, that one term finds. */
export function found(text, jobs, nodes = []) {
  const [term] = parse(text, known(jobs, nodes));
  return [...jobs.filter((_, n) => term.jobs[n]), ...nodes.filter((_, n) => term.nodes[n])].map(
    (each) => each.id ?? each.name,
  );
}
