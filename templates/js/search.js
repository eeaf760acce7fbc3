/*
 * The search language. Every term must match. A term is a value or `field:value`; a value may have `*`, commas for
 * "or" and host-list ranges, unless it is in double quotes. A bare value is tried as the name of a user, job, node or
 * place; then as a job's name, a GPU's model or a node's status; then as a part of any of these, or of a reason.
 */

import { aliasTest, choices, escaped, idTest, patternTest } from "./patterns.js";

/** @import { Test } from "./patterns.js" */
/** @import { Ids, Index, Labels, Links, Places, Words } from "./types.js" */
/** @import { Strip } from "./strip.js" */
/** @typedef {{nodes: Places, states: string[], names?: string[], index?: Index, ids?: Ids, words?: Words}} Known */
/** @typedef {{jobs: Uint8Array, nodes: Uint8Array, states: Uint8Array}} Term what one term matches, as 1s */

const FIELDS = "user|group|job|batch|name|node|partition|queue|site|source|state|type|basis|finding|rack|gpu|reason";
const TERM = new RegExp(`(?:(${FIELDS}):)?("(?:[^"\\\\]|\\\\.)*"|(?:\\[[^\\]]*\\]|\\S)+)`, "gi");

/**
 * The terms as they are written, without the marks that pages put between names, as in "pool / batch".
 * @param {string} text
 */
export function termsOf(text) {
  const terms = [...text.matchAll(TERM)].filter(([whole]) => !/^[/·,]$/.test(whole));
  return terms.map(([whole, field = "", value]) => ({
    whole,
    field: field.toLowerCase(),
    value,
    word: unquoted(value) ?? value,
  }));
}

/**
 * @param {string} text
 * @param {Known} known
 * @returns {Term[]}
 */
export function parse(text, known) {
  const terms = termsOf(text);
  if (terms.length > 1 && !terms.some(({ field }) => field)) {
    // A pasted name or reason that has spaces is one term, whatever its words mean alone.
    const phrase = new RegExp(`^${escaped(text.trim())}$`, "im");
    /** @type {Test} */
    const test = (name) => phrase.test(name);
    const term = withWords(matching("group", test, {}, known), "", test, test, known);
    if (findsAny(term)) return [term];
  }
  return terms.map(({ field, value }) => parseTerm(field, value, known));
}

/**
 * @param {string} field
 * @param {string} value
 * @param {Known} known
 */
function parseTerm(field, value, known) {
  const literal = unquoted(value);
  const pattern = new RegExp(escaped(literal ?? value), "i");
  /** @type {Test} */
  const part = (name) => pattern.test(name);
  /** @type {Test} */
  const whole = literal === null ? patternTest(value) : (name) => name === literal;
  const id = idTest(literal ?? value);
  const jobTests =
    literal === null
      ? { id, alias: aliasTest(value), batch: (/** @type {string} */ name) => name !== "" && id(name) }
      : { id: /^[\w.#/-]+$/.test(literal) ? id : whole };
  const term = matching(field, whole, jobTests, known);
  if (field) return withWords(term, field, whole, (name) => whole(name) || part(name), known);
  if (findsAny(term) && choices(value).length < 2) return term;
  if (findsAny(withWords(term, "", whole, () => false, known))) return term;
  return literal === null
    ? withWords(matching("", part, {}, known), "", part, part, known)
    : withWords(term, "", whole, part, known);
}

/**
 * Add to a term the jobs and nodes that it matches by their words.
 * @param {Term} term
 * @param {string} field
 * @param {Test} test
 * @param {Test} textTest for models of GPU and reasons, which people seldom type whole
 * @param {Known} known
 */
function withWords(term, field, test, textTest, { words, index, states }) {
  if (!words || !index) return term;
  /** @type {(name: string, mask: Uint8Array, labels: Labels, passes: Test) => void} */
  const add = (name, mask, labels, passes) => {
    if (!field || field === name) mark(mask, labels, (text) => text !== "" && passes(text));
  };
  /** @type {Test} */
  const anyModel = (models) => textTest(models) || models.split(", ").some(test);
  add("name", term.jobs, words.name, test);
  add("gpu", term.jobs, words.jobGpu, anyModel);
  add("gpu", term.nodes, words.nodeGpu, anyModel);
  add("reason", term.nodes, words.reason, textTest);
  // A state that cores have means those cores, and not the whole of their nodes.
  /** @type {Test} */
  const ofNode = (state) => !states.includes(state.toLowerCase()) && test(state);
  add("state", term.nodes, words.state, ofNode);
  add("state", term.nodes, words.status, (status) => ofNode(status) || status.split("+").some(ofNode));
  const names = ["", ...index.findings.map((kindAndTitle) => kindAndTitle.join("\n"))];
  /** @type {Test} */
  const ofFinding = (lines) => lines.split("\n").some(test);
  add("finding", term.jobs, { names, codes: index.jobs.finding }, ofFinding);
  add("finding", term.nodes, { names, codes: index.nodes.finding }, ofFinding);
  return term;
}

/** @type {(mask: Uint8Array, labels: Labels, passes: Test) => void} */
function mark(mask, { names, codes }, passes) {
  const hits = names.map(passes);
  if (hits.includes(true)) for (let n = 0; n < codes.length; n++) if (hits[codes[n]]) mask[n] = 1;
}

/**
 * Whether a search asks for more than a frame of the replay holds.
 * @param {string} text
 * @param {Known} known
 */
export function needsJobs(text, known) {
  const held = ["partition", "site", "source", "state", known.names && "node"];
  return termsOf(text).some(({ whole, field }) =>
    field ? !held.includes(field) : !parse(whole, known).some(findsAny),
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
  for (const { whole, field, word } of termsOf(text)) {
    const isState = patternTest(word);
    // A state's name means that state, and not the jobs in it or a reason that has the word.
    const ofState = field === "state" || (!field && states.names.includes(word.toLowerCase()));
    const [term] = parse(whole, known);
    const nodes = ofState ? new Uint8Array(found.length) : term.nodes;
    if (ofState) mark(nodes, states, isState);
    else for (const run of marked(matchRuns([term], strip, known.index.cores))) nodes[strip.node[run]] = 1;
    for (const labels of field || ofState ? [] : texts)
      mark(nodes, labels, (name) => name.toLowerCase().includes(word.toLowerCase()));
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
  for (const key of /** @type {const} */ (["source", "site"])) if (wanted(key)) mark(term.nodes, nodes[key], test);
  /** @type {Test} */
  const anyOf = (names) => names.split(",").some(test);
  if (wanted("partition")) mark(term.nodes, nodes.partitions, anyOf);
  if (names && wanted("node")) markEach(term.nodes, names, without("."));
  if (!index) return term;
  if (wanted("rack") && index.nodes.rack) mark(term.nodes, index.nodes.rack, test);
  if (wanted("user")) mark(term.jobs, index.jobs.user, index.jobs.user.names.some(test) ? test : without("@"));
  if (wanted("queue") || field === "partition") mark(term.jobs, index.jobs.queue, anyOf);
  for (const key of /** @type {const} */ (["group", "state", "source"]))
    if (wanted(key)) mark(term.jobs, index.jobs[key], test);
  if (field === "type" || field === "basis" || field === "site") mark(term.jobs, index.jobs[field], test);
  if (ids && wanted("job")) {
    markEach(term.jobs, ids.ids, jobTests.id ?? test);
    mark(term.jobs, ids.alias, jobTests.alias ?? test);
    if (jobTests.batch) mark(term.jobs, ids.batch, jobTests.batch);
  }
  if (ids && wanted("batch")) mark(term.jobs, ids.batch, test);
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
