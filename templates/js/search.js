/*
 * The search language. Every term must match. A term is a value or `field:value`; a value may have `*`, commas for
 * "or" and host-list ranges, unless it is in double quotes. A bare value that is nothing's whole name matches parts.
 */

import { aliasTest, escaped, idTest, patternTest } from "./patterns.js";

/** @import { Test } from "./patterns.js" */
/** @import { Ids, Index, Labels, Links, Places } from "./types.js" */
/** @import { Strip } from "./strip.js" */
/** @typedef {{nodes: Places, states: string[], names?: string[], index?: Index, ids?: Ids}} Known */
/** @typedef {{jobs: Uint8Array, nodes: Uint8Array, states: Uint8Array}} Term what one term matches, as 1s */

const FIELDS = "user|group|job|batch|node|partition|queue|site|source|state|type|basis|finding|rack";
const TERM = new RegExp(`(?:(${FIELDS}):)?("(?:[^"\\\\]|\\\\.)*"|(?:\\[[^\\]]*\\]|\\S)+)`, "gi");

/**
 * @param {string} text
 * @param {Known} known
 * @returns {Term[]}
 */
export function parse(text, known) {
  return [...text.matchAll(TERM)].map(([, field = "", value]) => {
    const literal = unquoted(value);
    if (literal !== null) {
      const jobTests = /^[\w.#/-]+$/.test(literal) ? { id: idTest(literal) } : {};
      return matching(field.toLowerCase(), (name) => name === literal, jobTests, known);
    }
    const id = idTest(value);
    /** @type {Test} */
    const batch = (name) => name !== "" && id(name);
    const term = matching(field.toLowerCase(), patternTest(value), { id, alias: aliasTest(value), batch }, known);
    if (field || findsAny(term)) return term;
    const part = new RegExp(escaped(value), "i");
    return matching("", (name) => part.test(name), {}, known);
  });
}

/**
 * Whether a search asks for more than a frame of the replay holds.
 * @param {string} text
 * @param {Known} known
 */
export function needsJobs(text, known) {
  const held = ["partition", "site", "source", "state", known.names && "node"];
  return [...text.matchAll(TERM)].some(([whole, field]) =>
    field ? !held.includes(field.toLowerCase()) : !parse(whole, known).some(findsAny),
  );
}

/** @param {Term} term */
const findsAny = (term) => Object.values(term).some((mask) => mask.includes(1));

/**
 * Which runs match every term.
 * @param {Term[]} terms
 * @param {Strip} strip
 * @param {Links} [links]
 */
export function matchRuns(terms, strip, links) {
  const found = new Uint8Array(strip.length).fill(1);
  for (const { jobs, nodes, states } of terms) {
    const shared = Object.entries(links?.sharers ?? {}).filter(
      ([run, others]) => found[+run] && others.some((job) => jobs[job]),
    );
    for (let run = 0; run < found.length; run++) {
      const job = links ? links.job[run] : -1;
      found[run] &= nodes[strip.node[run]] | states[strip.state[run]] | (job < 0 ? 0 : jobs[job]);
    }
    for (const [run] of shared) found[+run] = 1;
  }
  return found;
}

/**
 * Which jobs match every term, by what they are or by where they run.
 * @param {Term[]} terms
 * @param {Strip} strip
 * @param {Links} links
 * @param {number} jobCount
 */
export function matchJobs(terms, strip, links, jobCount) {
  const found = new Uint8Array(jobCount).fill(1);
  for (const term of terms) {
    const byPlace = matchRuns([{ ...term, jobs: new Uint8Array(jobCount) }], strip, links);
    const placed = jobsOf(byPlace, links, jobCount);
    for (let job = 0; job < jobCount; job++) found[job] &= term.jobs[job] | placed[job];
  }
  return found;
}

/**
 * Which nodes match every term: by what they are, by a job on them, by their state, or by a part of one of `texts`.
 * @param {string} text
 * @param {Known & {index: Index}} known
 * @param {Strip} strip
 * @param {Labels} states
 * @param {Labels[]} texts
 */
export function matchNodes(text, known, strip, states, texts) {
  const found = new Uint8Array(states.codes.length).fill(1);
  for (const [whole, field = "", value] of text.matchAll(TERM)) {
    const word = unquoted(value) ?? value;
    const isState = patternTest(word);
    // A state's name means that state, and not the jobs in it or a reason that has the word.
    const ofState = field.toLowerCase() === "state" || (!field && states.names.includes(word.toLowerCase()));
    const [term] = parse(whole, known);
    const nodes = ofState ? new Uint8Array(found.length) : term.nodes;
    /** @type {(labels: Labels, test: Test) => void} */
    const mark = ({ names, codes }, test) => {
      const hits = names.map(test);
      for (let row = 0; row < codes.length; row++) if (hits[codes[row]]) nodes[row] = 1;
    };
    if (ofState) mark(states, isState);
    else for (const run of marked(matchRuns([term], strip, known.index.cores))) nodes[strip.node[run]] = 1;
    for (const labels of field || ofState ? [] : texts)
      mark(labels, (name) => name.toLowerCase().includes(word.toLowerCase()));
    for (let row = 0; row < found.length; row++) found[row] &= nodes[row];
  }
  return found;
}

/**
 * The jobs on the marked runs.
 * @param {Uint8Array} runs
 * @param {Links} links
 * @param {number} jobCount
 */
export function jobsOf(runs, links, jobCount) {
  const jobs = new Uint8Array(jobCount);
  for (let run = 0; run < runs.length; run++) if (runs[run] && links.job[run] >= 0) jobs[links.job[run]] = 1;
  for (const [run, others] of Object.entries(links.sharers)) for (const job of runs[+run] ? others : []) jobs[job] = 1;
  return jobs;
}

/**
 * The places of the 1s.
 * @param {Uint8Array} mask
 */
export function marked(mask) {
  const places = [];
  for (let n = 0; n < mask.length; n++) if (mask[n]) places.push(n);
  return places;
}

/**
 * @param {string} field
 * @param {Test} test
 * @param {{id?: Test, alias?: Test, batch?: Test}} jobTests what finds a job, where that is more than `test`
 * @param {Known} known
 * @returns {Term}
 */
function matching(field, test, jobTests, { nodes, states, index, ids, names = index?.nodes.names }) {
  /** @param {string} name */
  const wanted = (name) => !field || field === name;
  /** @type {(mask: Uint8Array, labels: Labels, passes?: Test) => void} */
  const mark = (mask, { names, codes }, passes = test) => {
    const hits = names.map(passes);
    if (hits.includes(true)) for (let n = 0; n < codes.length; n++) if (hits[codes[n]]) mask[n] = 1;
  };
  /** @type {(mask: Uint8Array, names: string[], passes: Test) => void} */
  const markEach = (mask, names, passes) => {
    for (let n = 0; n < names.length; n++) if (passes(names[n])) mask[n] = 1;
  };
  /** @type {(separator: string) => Test} A user or a host may be named without its domain. */
  const without = (separator) => (name) => test(name) || test(name.split(separator, 1)[0]);

  const term = {
    jobs: new Uint8Array(index?.jobs.judged.length ?? 0),
    nodes: new Uint8Array(nodes.glidein.length),
    states: Uint8Array.from(states, (state) => Number(wanted("state") && test(state))),
  };
  for (const key of /** @type {const} */ (["source", "site"])) if (wanted(key)) mark(term.nodes, nodes[key]);
  /** @type {Test} */
  const anyOf = (names) => names.split(",").some(test);
  if (wanted("partition")) mark(term.nodes, nodes.partitions, anyOf);
  if (names && wanted("node")) markEach(term.nodes, names, without("."));
  if (!index) return term;
  if (wanted("rack") && index.nodes.rack) mark(term.nodes, index.nodes.rack);
  if (wanted("user")) mark(term.jobs, index.jobs.user, index.jobs.user.names.some(test) ? test : without("@"));
  if (wanted("queue") || field === "partition") mark(term.jobs, index.jobs.queue, anyOf);
  for (const key of /** @type {const} */ (["group", "state", "source"]))
    if (wanted(key)) mark(term.jobs, index.jobs[key]);
  if (field === "type" || field === "basis" || field === "site") mark(term.jobs, index.jobs[field]);
  if (field === "finding") {
    const names = ["", ...index.findings.map(([kind]) => kind)];
    mark(term.jobs, { names, codes: index.jobs.finding }, (kind) => kind !== "" && test(kind));
    mark(term.nodes, { names, codes: index.nodes.finding }, (kind) => kind !== "" && test(kind));
  }
  if (ids && wanted("job")) {
    markEach(term.jobs, ids.ids, jobTests.id ?? test);
    mark(term.jobs, ids.alias, jobTests.alias);
    if (jobTests.batch) mark(term.jobs, ids.batch, jobTests.batch);
  }
  if (ids && wanted("batch")) mark(term.jobs, ids.batch);
  return term;
}

/** @param {string} value */
function unquoted(value) {
  try {
    return value.startsWith('"') ? /** @type {string} */ (JSON.parse(value)) : null;
  } catch {
    return value.replaceAll('"', "");
  }
}
