/* The JavaScript side of cases.json. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import * as format from "../../templates/js/format.js";
import { asked, efficiency } from "../../templates/js/proofs.js";
import { batchTotals, efficiencyOn } from "../../templates/js/totals.js";
import { found, known } from "./known.js";

const cases = JSON.parse(readFileSync(new URL("cases.json", import.meta.url)));
const plain = (value) => (Number.isNaN(value) ? null : Number(value.toFixed(6)));

for (const [query, job, matches] of cases.ids) {
  test(`${query} ${matches ? "finds" : "misses"} the ${job}`, () => {
    assert.equal(found(`job:${query}`, [cases.jobs[job]]).length, Number(matches));
    if (matches) assert.equal(found(query, [cases.jobs[job]]).length, 1);
  });
}

for (const [text, expected] of cases.searches.rows) {
  const { jobs, nodes } = cases.searches;
  const names = (expected.match(/\S+/g) ?? []).map((name) => jobs[name]?.id ?? name);
  test(`the search ${text}`, () => assert.deepEqual(found(text, Object.values(jobs), nodes), names));
}

for (const [id, short] of cases["short ids"]) {
  test(`${id} is printed in a form that finds it`, () => {
    assert.equal(format.shortId(id), short);
    assert.deepEqual(found(`job:${short}`, [{ id }]), [id]);
  });
}

const FORMATS = { ...format, cores: (value) => format.count(value, "core") };
for (const [name, rows] of Object.entries(cases.formats)) {
  const write = FORMATS[name];
  for (const [value, text] of rows) test(`the ${name} ${value}`, () => assert.equal(write(value), text));
}

for (const [{ watched = null, caveats = [], ...fields }, text] of cases.efficiencies) {
  const usual = { efficiency: 0.5, basis: "measured", wall: 3600, cpu_wall: 3600, samples: 1 };
  const job = { ...usual, cores_measured: null, seconds_measured: null, ...fields };
  job.caveats = caveats.map(([figure, proof]) => ({ figure, proof }));
  test(text, () => assert.equal(efficiency(job, watched, cases["old figure"]), text));
}

for (const [fields, text] of cases.asks) {
  test(text, () => assert.equal(asked({ per: "job", times: 1, name: "", limit: null, ...fields }), text));
}

const { index, ids, figures } = known(cases.pool.jobs);

for (const { about, runs, efficiency } of cases.pool.nodes) {
  test(`a node's efficiency: ${about}`, () => {
    const cores = {
      job: runs.map(([, job]) => job),
      sharers: Object.fromEntries(runs.map(([, , sharers = []], run) => [run, sharers])),
      measured: runs.map(([, , , measured = true]) => Number(measured)),
    };
    const strip = { millis: runs.map(([size]) => size * 1000) };
    assert.equal(plain(efficiencyOn(runs.keys(), strip, { ...index, cores })), efficiency);
  });
}

for (const [job, expected] of cases.pool.batches) {
  test(`the batch of job ${job}`, () => {
    const totals = Object.entries(batchTotals(job, ids.batch, index, figures));
    assert.deepEqual(Object.fromEntries(totals.map(([name, value]) => [name, plain(value)])), expected);
  });
}
