/* The pages' search, beyond the cases that it shares with `mosaic show`. */

import assert from "node:assert/strict";
import test from "node:test";
import { matchJobs, matchRuns, parse } from "../../templates/js/search.js";
import { Strip } from "../../templates/js/strip.js";
import { found, known } from "./known.js";

const [A, B, C] = ["12.0", "12.1", "130.0"].map((id) => `ap1.example.org#${id}#1700000000`);
const JOBS = [
  { id: A, user: "ada@lab.example", group: "dark matter" },
  { id: B, user: "ada@lab.example" },
  { id: C, user: "adam" },
  { id: "23", alias: "22_1", batch: "22", user: "brian" },
  { id: "22", alias: "22_[4-6]", batch: "22", user: "brian" },
];
const NODES = ["cn01.example.org", "cn02", "cn2", "gpu1"].map((name) => ({ name, partitions: "batch,long" }));

for (const [text, expected] of [
  ["12.0,130.0", [A, C]],
  ["ap1#12.1,23", [B, "23"]],
  ["job:12.*", [A, B]],
  ["job:12.[1-9]", [B]],
  ["job:17*", []],
  ["job:22", ["23", "22"]],
  ['job:"22"', ["22"]],
  ["job:22_*", ["23", "22"]],
  ["22_1,22_5", ["23", "22"]],
  ["ada", [A, B]],
  ["ada*", [A, B, C]],
  ["ria", ["23", "22"]],
  ["user:ria", []],
  ['group:"dark matter"', [A]],
  ["cn[01-02]", ["cn01.example.org", "cn02"]],
  ["NODE:GPU*,cn2", ["cn2", "gpu1"]],
  ["partition:long", NODES.map((node) => node.name)],
  ["(+[", []],
]) {
  test(`${text} finds what it should`, () => assert.deepEqual(found(text, JOBS, NODES), expected));
}

test("every term must match, and a job that shares cores lights them", () => {
  const data = known(JOBS, NODES.slice(0, 2));
  const packed = { perNode: [2, 1], millis: [1000, 1000, 2000], shade: [0, 1, 0] };
  const strip = new Strip(packed, { states: data.states, named: data.states });
  const links = { job: [0, -1, 2], sharers: { 2: [1] } };
  const runs = (text) => [...matchRuns(parse(text, data), strip, links)];
  assert.deepEqual(runs("ada"), [1, 0, 1]);
  assert.deepEqual(runs("ada cn02"), [0, 0, 1]);
  assert.deepEqual(runs("state:idle"), [0, 1, 0]);
  assert.deepEqual([...matchJobs(parse("ada cn02", data), strip, links, JOBS.length)], [0, 1, 0, 0, 0]);
});
