/* One machine: its state, its cores, its GPUs, its jobs and what has happened to it. */

import { label } from "../data.js";
import { el, facts, joined, muted, swatch } from "../dom.js";
import { isKnown, number, percent, size, sizeAndPeak } from "../format.js";
import { comingCallout } from "../reservations.js";
import { jobsOn, Strip } from "../strip.js";
import { table } from "../table.js";
import { efficiencyOn } from "../totals.js";
import { address, jobLink, query, setting, userLink } from "../url.js";
import { endedTable, outcomeCounts } from "./endedlist.js";
import { jobTable } from "./joblist.js";
import { emptyBy, noteText, reason, since, transition, troubleOf, when } from "./outages.js";
import { bar, callout, columns, figures, findingCallout, heading, nothing, section, tag, toCopy } from "./parts.js";

/** @import { Generation } from "../data.js" */
/** @import { Host, LogLine, Trouble } from "../types.js" */

/** @param {Generation} generation */
export async function nodePage(generation) {
  const [squares, index] = await Promise.all([generation.squares(), generation.index()]);
  const name = setting("name");
  const rows = find(index.nodes.names, name);
  // Glideins at different sites, or in another source's job, may have one host name.
  const own = rows.filter((row) => label(squares.nodes.source, row) === setting("source"));
  const shown = await Promise.all((own.length ? own : rows).slice(0, 20).map((row) => machine(generation, row)));
  if (shown.length) return shown.flat();
  return [
    heading(name || "Node"),
    nothing(name ? "No source reports this machine now." : "Choose a node on the wall."),
  ];
}

/**
 * By its name as it is, or with or without its domain.
 * @param {string[]} names
 * @param {string} name
 */
function find(names, name) {
  const wanted = name.toLowerCase();
  /** @param {(each: string) => boolean} test */
  const where = (test) => [...names.keys()].filter((row) => test(names[row].toLowerCase()));
  const exact = where((each) => each === wanted);
  return exact.length ? exact : where((each) => each.startsWith(`${wanted}.`) || wanted.startsWith(`${each}.`));
}

/**
 * @param {Generation} generation
 * @param {number} row
 */
async function machine(generation, row) {
  const [squares, colours, index, advice, node, log, ended, nodes, status, reservations] = await Promise.all([
    generation.squares(),
    generation.colours(),
    generation.index(),
    generation.advice(),
    generation.node(row),
    generation.changes(),
    generation.ended(),
    generation.nodes(),
    generation.status(),
    generation.reservations(),
  ]);
  const strip = Strip.of(squares.cores, colours);
  const runs = strip.runsOf(row);
  /** @param {number[]} some */
  const cores = (some) => some.reduce((total, run) => total + strip.millis[run], 0) / 1000;
  const states = strip.states
    .map((state, code) => ({ state, cores: cores(runs.filter((run) => strip.state[run] === code)) }))
    .filter((each) => each.cores > 0);
  const gpus = Strip.of(squares.gpus, colours);
  const working = jobsOn(index.cores, runs);
  const jobs = [...new Set([...working, ...jobsOn(index.gpus, gpus.runsOf(row)), ...(nodes.suspended[row] ?? [])])];
  const [state, trouble] = [label(nodes.state, row), troubleOf(nodes, row)];
  /** @type {import("./joblist.js").Column} */
  const here = {
    title: "cores here",
    value: (job) => cores(runs.filter((run) => jobsOn(index.cores, [run]).includes(job))),
    format: number,
  };
  const changes = log.filter((line) => line.nodes.includes(node.name));
  const [, failing, lately] = ended.nodes.find((each) => each[0] === row) ?? [];
  const onWall = address(node.glidein ? "glidein.html" : "index.html", { q: query({ node: node.name }) });
  return [
    heading(
      node.name,
      tag(state),
      node.glidein && tag("glidein"),
      trouble.health && tag(trouble.health),
      el("a", { href: onWall }, "Show on the wall"),
    ),
    figures(
      [number(cores(runs)), "cores"],
      working.length > 0 && [percent(efficiencyOn(runs, strip, index)), "efficiency of its jobs"],
      [number(node.load, 2), "load"],
      [size(node.memory), "memory"],
    ),
    whyOut(trouble, state, node.note, status.time),
    comingCallout(reservations.filter((each) => each.nodes.includes(node.name))),
    failing ? failure(index, failing) : findingCallout(index, advice.texts[advice.node[row]]),
    columns(
      section(
        "About",
        facts([
          [
            "cores",
            joined(
              states.map((each) =>
                el("span", {}, each.state !== "busy" && swatch(each.state), ` ${number(each.cores)} ${each.state}`),
              ),
            ),
          ],
          ["status", node.status],
          ["source", label(squares.nodes.source, row)],
          ["partitions", label(nodes.partitions, row)],
          ["site", node.site],
          ["threads a core", node.threads > 1 && number(node.threads)],
          [
            "memory given out",
            share(node, node.memory !== null && node.memory_free !== null ? node.memory - node.memory_free : null),
          ],
          ["memory in use", share(node, node.memory_used), node.memory_used !== null && muted(" including file cache")],
        ]),
      ),
      section("Recent changes", changes.length ? facts(changes.map(told)) : muted("None is on record.")),
    ),
    node.gpus.length > 0 && section("GPUs", await gpuTable(generation, node, gpus.first[row])),
    section(
      "Jobs",
      jobs.length ? await jobTable(generation, "jobs", jobs, { first: [here] }) : muted("No known job is on it."),
    ),
    lately &&
      section(
        "Lately ended here",
        el("p", {}, muted("In the last week: "), outcomeCounts(ended, lately.outcomes)),
        endedTable(ended, "ended", lately.lines),
      ),
  ];
}

/**
 * @param {import("../types.js").Index} index
 * @param {import("../types.js").FailingNode} finding
 */
function failure(index, { evidence, advice, submit, victims }) {
  const box = callout(new Map(index.findings).get("failing_node") ?? "", [
    evidence,
    submit ? advice.replace(submit, "") : advice,
  ]);
  box.append(submit ? toCopy(submit) : "", el("p", {}, muted("All the jobs of "), joined(victims.map(userLink))));
  return box;
}

/** @type {(node: Host, bytes: number | null) => HTMLElement} */
const share = (node, bytes) => bar(node.memory && isKnown(bytes) ? bytes / node.memory : null, size(bytes));

/** @type {(line: LogLine) => [string, ...import("../dom.js").Child[]]} */
const told = (line) => [
  when(line.time),
  transition(line),
  " ",
  muted(joined([line.reason, line.by && `by ${line.by}`])),
];

/**
 * @param {Partial<Trouble>} trouble
 * @param {string} state
 * @param {string} note all that is said of it, which may be more than the reasons
 * @param {number} now
 */
function whyOut({ outage, noted }, state, note, now) {
  if (!outage && !noted) return note && callout("Note", [note]);
  const box = callout(outage ? "It takes no new jobs" : "An operator has marked it as out", []);
  const said = [outage?.reason, noted?.reason].filter(Boolean);
  box.append(
    facts([
      ["reason", outage && reason(outage)],
      ["by", outage?.by],
      ["since", outage && since(outage, now)],
      ["empty", outage && state === "draining" && emptyBy(outage)],
      ["operator's note", noted && noteText(noted)],
      ["note", !said.some((each) => note.includes(each ?? "")) && note],
    ]),
  );
  return box;
}

/**
 * @param {Generation} generation
 * @param {Host} node
 * @param {number} first where its GPUs begin among all
 */
async function gpuTable(generation, node, first) {
  const [{ jobs, gpus }, { ids, alias }] = await Promise.all([generation.index(), generation.ids()]);
  const rows = node.gpus.map((gpu, number) => ({
    ...gpu,
    number,
    job: gpus.job[first + number],
    used: ["busy", "backfill"].includes(gpu.state),
  }));
  /** @param {import("../types.js").Gpu} gpu */
  const mean = (gpu) => gpu.mean && gpu.use !== null && muted("its job's mean");
  /** @type {import("../table.js").Column<typeof rows[number]>[]} */
  const all = [
    { title: "GPU", value: (gpu) => gpu.number },
    { title: "model", value: (gpu) => gpu.model || "unknown" },
    { title: "state", value: (gpu) => gpu.state },
    { title: "use", value: (gpu) => gpu.use, cell: (gpu) => gpu.used && joined([bar(gpu.use), mean(gpu)], " ") },
    { title: "memory", value: (gpu) => size(gpu.memory) },
    { title: "memory used", value: (gpu) => (gpu.used ? sizeAndPeak(gpu.memory_used, gpu.memory_peak) : "") },
    {
      title: "job",
      value: () => null,
      cell: ({ job }) => job >= 0 && jobLink(label(jobs.source, job), ids[job], label(alias, job)),
    },
    { title: "user", value: () => null, cell: ({ job }) => job >= 0 && userLink(label(jobs.user, job)) },
  ];
  return table("gpus", all, rows, { fixed: true });
}
