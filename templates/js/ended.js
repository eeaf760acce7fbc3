/* Finding ended jobs in the files that mosaic/site/_ended.py writes. They never change, so they outlast a generation. */

import { load } from "./data.js";
import { el } from "./dom.js";
import { count, shortId } from "./format.js";
import { aliasTest, idTest } from "./patterns.js";
import { address, jobsLink } from "./url.js";

/** @import { Generation } from "./data.js" */
/** @import { Ended, EndedJob, EndedLine, EndedPart } from "./types.js" */
/** @typedef {[id: string, alias: string, batch: string]} Names */
/** @typedef {{jobs: EndedJob[], rest: EndedLine[]}} Shard `rest` counts the jobs that the site has no room for */

const KEPT_FILES = 120;
/** @type {Map<string, Promise<any>>} */
const files = new Map();

/**
 * @param {string} name
 * @param {(value: any) => unknown} [read]
 */
function file(name, read) {
  const loading = files.get(name) ?? load(`ended/${name}.js`).then(read);
  files.delete(name);
  files.set(name, loading);
  if (files.size > KEPT_FILES) files.delete([...files.keys()][0]);
  loading.catch(() => files.delete(name));
  return loading;
}

/**
 * @param {Ended} ended
 * @param {EndedPart} part
 * @param {number} number
 * @returns {Promise<Shard>}
 */
function shard(ended, part, number) {
  return file(`${part.name}-${number}`, ({ jobs, shared, rest }) => {
    /** @param {any[]} row */
    const named = (row) => ended.fields.map((field, n) => [field, ended.shared.includes(n) ? shared[row[n]] : row[n]]);
    return { jobs: jobs.map(named).map(Object.fromEntries), rest };
  });
}

/**
 * The shards that hold a job which passes a test, with only those jobs.
 * @param {Ended} ended
 * @param {(names: Names) => boolean} test
 * @returns {Promise<Shard>}
 */
async function where(ended, test) {
  const indexes = await Promise.all(ended.parts.map((part) => file(`${part.name}-ids`)));
  const found = ended.parts.flatMap((part, n) =>
    /** @type {Names[][]} */ (indexes[n]).flatMap((rows, number) =>
      rows.some(test) ? shard(ended, part, number) : [],
    ),
  );
  return sifted(await Promise.all(found), (job) => test([job.id, job.alias ?? "", job.batch]));
}

/**
 * Join shards, newest job first.
 * @param {Shard[]} shards
 * @param {(job: EndedJob | EndedLine) => boolean} keep
 * @returns {Shard}
 */
function sifted(shards, keep) {
  const jobs = shards.flatMap((each) => each.jobs.filter(keep)).sort((a, b) => b.ended - a.ended);
  return { jobs, rest: shards.flatMap((each) => each.rest.filter(keep)) };
}

/**
 * The tests of what a name may mean, in the order of `mosaic show`: an id, an alias or a range, then a short id or batch.
 * @param {string} name
 * @returns {((names: Names) => boolean)[]}
 */
export function meanings(name) {
  const [short, ranged] = [idTest(name), aliasTest(name)];
  // Most ids can be told from the name without a regular expression.
  const digits = /^\d+/.exec(name.split("#")[1] ?? name)?.[0] ?? "";
  const plain = !/[*,]/.test(name);
  return [
    ([id]) => id === name,
    ([, alias]) => alias === name || (plain && alias.includes("[") && alias.startsWith(digits) && ranged(alias)),
    ([id, , batch]) =>
      batch === name || (plain && ((id.includes(digits) && short(id)) || (batch.includes(digits) && short(batch)))),
  ];
}

/**
 * The ended jobs that a name means, newest first. They are `namesakes` if an id has come round again.
 * @param {Ended} ended
 * @param {string} name
 * @param {string} source or "" for any
 */
export async function findEnded(ended, name, source) {
  for (const [n, test] of name ? meanings(name).entries() : []) {
    const { jobs, rest } = sifted([await where(ended, test)], (job) => !source || job.source === source);
    const namesakes = jobs.every((job) => job.source === jobs[0].source && (n < 2 || job.id === jobs[0].id));
    if (jobs.length) return { jobs, rest, namesakes };
  }
  return { jobs: [], rest: [], namesakes: false };
}

/**
 * @param {Ended} ended
 * @param {string} source
 * @param {string} batch
 */
export async function ofBatch(ended, source, batch) {
  return sifted([await where(ended, (names) => names[2] === batch)], (job) => job.source === source);
}

/**
 * A user's last week. The name may lack its domain, or be in another letter case.
 * @param {Ended} ended
 * @param {string} name
 */
export async function ofUser(ended, name) {
  const letters = [
    ...name
      .split("@")[0]
      .replace(/[^A-Za-z0-9]/g, "")
      .toLowerCase(),
  ];
  const number = letters.reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 1_000_003, 0);
  const parts = ended.parts.filter((part) => part.until > ended.week);
  const shards = await Promise.all(parts.map((part) => shard(ended, part, number % part.shards)));
  const week = sifted(shards, (job) => job.ended >= ended.week);
  const exact = sifted([week], (job) => job.user === name);
  if (exact.jobs.length || exact.rest.length) return exact;
  return sifted([week], ({ user }) =>
    [user, user.split("@")[0]].some((each) => each.toLowerCase() === name.toLowerCase()),
  );
}

/**
 * The value of a search that has one term, bare or of this field, and perhaps a source.
 * @param {string} text
 * @param {string} field
 */
export function onlyValue(text, field) {
  const rest = text.replace(/(^|\s)source:("(?:[^"\\]|\\.)*"|\S+)/i, "").trim();
  const [, quoted, plain = ""] =
    new RegExp(`^(?:${field}:)?(?:("(?:[^"\\\\]|\\\\.)*")|([^\\s:"]+))$`, "i").exec(rest) ?? [];
  try {
    return quoted ? /** @type {string} */ (JSON.parse(quoted)) : plain;
  } catch {
    return "";
  }
}

/**
 * A link to the ended job or batch whose id is typed.
 * @param {Generation} generation
 * @param {string} text
 * @param {boolean} anyName whether to try also what does not look like an id, which costs loading every index
 */
export async function offerJob(generation, text, anyName) {
  const name = onlyValue(text, "job");
  if (!anyName && !/^\d|[#/]/.test(name)) return null;
  const { jobs, namesakes } = await findEnded(await generation.ended(), name, "");
  if (!jobs.length) return null;
  const [{ source, id, alias, user, outcome }] = jobs;
  if (!namesakes) {
    return el(
      "a",
      { href: address("job.html", { id: name, ended: "all" }) },
      `List ${count(jobs.length, "ended job")}`,
    );
  }
  const href = address("job.html", { source, id, ended: String(jobs[0].ended) });
  return el("a", { href }, `Open the ended job ${alias ?? shortId(id)} (${user}, ${outcomeWord(outcome)})`);
}

/**
 * A link to the page of a user who has ended jobs.
 * @param {Generation} generation
 * @param {string} text
 */
export async function offerUser(generation, text) {
  const name = onlyValue(text, "user");
  const [job] = name ? (await ofUser(await generation.ended(), name)).jobs : [];
  return job ? jobsLink({ user: job.user }, `List the ended jobs of ${job.user}`) : null;
}

/** @param {string} outcome */
export function outcomeWord(outcome) {
  return { timeout: "timed out", node_failure: "lost with a node" }[outcome] ?? outcome.replaceAll("_", " ");
}
