/* Reads pairs of a partition of free.json and a job, and prints the form's answer to each. test_fit.py runs it. */

import { json } from "node:stream/consumers";
import { fit, usualWait } from "../../templates/js/free/fit.js";

const answers = (await json(process.stdin)).map(([partition, wish]) => ({
  ...fit(partition, wish),
  wait: usualWait(partition, wish)?.text ?? null,
}));
console.log(JSON.stringify(answers));
