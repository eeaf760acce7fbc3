/* The form that asks about a job, and its answer. What is typed is kept in the address. */

import { byId, el, fill, joined, muted } from "../dom.js";
import { count, number, size, timeLimit } from "../format.js";
import { change, isOn, nodeLink, setting } from "../url.js";
import { fit, shorterLimit, usualWait } from "./fit.js";
import { partitionName } from "./tables.js";

/** @import { Fit } from "./fit.js" */
/** @import { Partition, Wish } from "./types.js" */

const AMOUNTS = ["cores", "memory", "hours", "gpus"];
const NAMED_NODES = 4;
const SHOWN = 12;
const GIB = 2 ** 30;

/** @param {string} name */
const field = (name) => byId(name, HTMLInputElement);

export function bindForm() {
  byId("wish").addEventListener("submit", (event) => event.preventDefault());
  byId("wish").addEventListener("input", () => {
    const typed = Object.fromEntries([...AMOUNTS, "model"].map((name) => [name, field(name).value]));
    change({ ...typed, whole: field("whole").checked ? "1" : "" }, { step: "wish", quietly: true });
    dispatchEvent(new Event("wish"));
  });
}

/**
 * Put the address's job into the form, and offer the GPUs that there are.
 * @param {Partition[]} partitions
 */
export function showForm(partitions) {
  const models = [...new Set(partitions.flatMap(({ gpus }) => Object.keys(gpus ?? {})))].sort();
  const choices = [...new Set(["", ...models, setting("model")])];
  const select = byId("model", HTMLSelectElement);
  if (String(choices) !== String([...select.options].map((option) => option.value)))
    fill(select, ...choices.map((value) => el("option", { value }, value || "any")));
  // Setting a value that is there already would move the caret of someone who is typing.
  for (const name of [...AMOUNTS, "model"]) if (field(name).value !== setting(name)) field(name).value = setting(name);
  field("whole").checked = isOn("whole");
  for (const name of ["gpus", "model"])
    field(name)
      .closest("label")
      ?.toggleAttribute("hidden", !models.length && !setting(name));
  byId("ask").hidden = !partitions.length;
}

/** @param {Partition[]} partitions */
export function showAnswer(partitions) {
  // A field drops what is not a number, if that comes from the address.
  const wrong = AMOUNTS.map(field).find((input) => !input.validity.valid || input.value !== setting(input.id));
  if (wrong) {
    const name = wrong.labels?.[0].textContent?.trim();
    fill(byId("answer"), el("p", { class: "failure" }, `${name}: ${wrong.validationMessage || "Enter a number."}`));
    return;
  }
  const wish = readWish();
  const fits = partitions.map((partition) => ({ partition, found: fit(partition, wish) }));
  const rank = (/** @type {Fit} */ { jobs, longest }) => jobs || (longest && shorterLimit(longest) ? 0.5 : 0);
  const listed = fits.filter(({ found }) => found.obstacle !== "gpus").sort((a, b) => rank(b.found) - rank(a.found));
  const items = listed.map(({ partition, found }) => answer(partition, wish, found));
  const more = items.splice(SHOWN);
  fill(
    byId("answer"),
    items.length ? el("ul", { class: "fits" }, ...items) : el("p", {}, "No partition has such GPUs."),
    more.length > 0 &&
      el("details", {}, el("summary", {}, count(more.length, "more partition")), el("ul", { class: "fits" }, ...more)),
    el(
      "p",
      { class: "muted" },
      "For a job on one node. Your own limits, and jobs ahead of yours, can still make it wait.",
    ),
  );
}

/** @returns {Wish} */
function readWish() {
  const [cores, memory, hours, gpus] = AMOUNTS.map((name) => field(name).valueAsNumber);
  const model = field("model").value;
  return {
    cores: cores || 1,
    memory: Math.round(memory * GIB) || null,
    seconds: Math.round(hours * 3600) || null,
    gpus: Number.isNaN(gpus) ? Number(Boolean(model)) : gpus,
    gpu_model: model,
    whole_nodes: field("whole").checked,
  };
}

/**
 * @param {Partition} partition
 * @param {Wish} wish
 * @param {Fit} found
 */
function answer(partition, wish, found) {
  const [kind, verdict, detail] = found.jobs ? fitting(partition, found) : lacking(partition, wish, found);
  const usual = ["", "time", "choosy", "room"].includes(found.obstacle) && usualWait(partition, wish);
  return el(
    "li",
    { "data-fit": kind },
    el("p", {}, partitionName(partition), el("b", {}, verdict)),
    el("p", {}, detail),
    usual && el("p", { title: usual.text }, muted(`Usual wait: ${usual.range} (${count(usual.jobs, "job")})`)),
  );
}

/** @typedef {[kind: "yes" | "maybe" | "no", verdict: string, detail: import("../dom.js").Child]} Wording */

/**
 * @param {Partition} partition
 * @param {Fit} found
 * @returns {Wording}
 */
function fitting({ source, unseen, failing }, { jobs, nodes }) {
  const named = nodes.slice(0, NAMED_NODES).map((name) => nodeLink(name, source));
  const rest = nodes.length > NAMED_NODES && ` and ${number(nodes.length - NAMED_NODES)} more`;
  const where = named.length > 0 && el("span", {}, ", on ", joined(named), rest);
  const doubt = unseen && ` Not checked: ${unseen}.`;
  const bad = failing.filter((name) => nodes.includes(name));
  const warning = bad.length > 0 && ` Several users' jobs fail at once on ${bad.join(", ")}.`;
  return ["yes", "Fits now", el("span", {}, `Room for ${count(jobs, "such job")}`, where, ".", doubt, warning)];
}

/**
 * @param {Partition} partition
 * @param {Wish} wish
 * @param {Fit} found
 * @returns {Wording}
 */
function lacking(partition, wish, { obstacle, longest }) {
  if (longest) {
    const limit = shorterLimit(longest);
    const cause = longest.until === "kept" ? "kept for a waiting job" : "reserved";
    if (!limit) return ["no", "Not now", `The free nodes that could hold it are ${cause}.`];
    return ["maybe", "Fits if shorter", `With a time limit of up to ${timeLimit(limit)}. Then the nodes are ${cause}.`];
  }
  if (obstacle === "unknown") return ["maybe", "Not known", `${partition.source} has not been heard from.`];
  if (obstacle === "choosy") return ["maybe", "May fit", "The nodes with room have rules about which jobs they take."];
  if (obstacle === "closed") return ["no", "Closed", "It starts no new jobs."];
  if (obstacle === "nodes")
    return ["no", "Not allowed", `Its jobs need ${count(partition.least_nodes, "node")} or more.`];
  if (obstacle === "limit") return ["no", "Too long", `Its time limit is ${timeLimit(partition.time_limit)}.`];
  if (obstacle === "memory") return ["no", "Too large", `It allows a job ${size(partition.node_memory)} on a node.`];
  if (obstacle === "size") return ["no", "Too large", `None of its nodes has more than ${ceiling(partition, wish)}.`];
  const whole = wish.whole_nodes || partition.whole_nodes;
  return ["no", "Not now", whole ? "No empty node has that much." : "No node has that much free."];
}

/**
 * The size of a partition's nodes, in the resource of which the job asks too much.
 * @param {Partition} partition
 * @param {Wish} wish
 */
function ceiling({ most }, wish) {
  if (wish.cores > most.cores) return count(most.cores, "core");
  return wish.gpus > most.gpus ? count(most.gpus, "GPU") : `${size(most.memory)} of memory`;
}
