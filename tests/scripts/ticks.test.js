/* The labels of a chart's time axis, in a zone whose clocks change. */

import assert from "node:assert/strict";
import test from "node:test";
import { timeTicks } from "../../templates/js/ticks.js";

process.env.TZ = "Europe/Berlin";

for (const [start, days, expected] of [
  ["2026-03-28T14:37", 1, ["03-28T18:00", "03-29T00:00", "03-29T06:00", "03-29T12:00"]],
  ["2026-03-26T14:37", 7, ["03-27T00:00", "03-29T00:00", "03-31T00:00", "04-02T00:00"]],
  ["2026-03-11T14:37", 30, ["03-16T00:00", "03-23T00:00", "03-30T00:00", "04-06T00:00"]],
  ["2026-01-11T14:37", 350, ["04-01T00:00", "07-01T00:00", "10-01T00:00"]],
]) {
  test(`${days} days have round ticks`, () => {
    const seconds = (time) => Date.parse(time) / 1000;
    const { times } = timeTicks(seconds(start), seconds(start) + days * 86400);
    assert.deepEqual(
      times,
      expected.map((time) => seconds(`2026-${time}`)),
    );
  });
}
