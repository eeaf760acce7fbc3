/* The Free page, which the public site has too. */

import { heading, nothing } from "../details/parts.js";
import { byId, fill, keepingFocus } from "../dom.js";
import { follow, showFragments } from "../live.js";
import { reservationTable } from "../reservations.js";
import { bindForm, showAnswer, showForm } from "./form.js";
import { idleSections, idleSummary, partitionTable } from "./tables.js";

/** @type {import("./types.js").Free | null} */
let free = null;

function draw() {
  if (!free) return;
  const { idle, partitions, reservations } = free;
  const sections = [
    partitions.length ? partitionTable(partitions) : nothing("No node is known."),
    reservationTable(reservations),
    ...idleSections(idle),
  ];
  keepingFocus(() => {
    fill(byId("content"), heading("What is free"), idleSummary(idle));
    fill(byId("rest"), ...sections);
  });
  showForm(partitions);
  showAnswer(partitions);
}

bindForm();
addEventListener("wish", () => free && showAnswer(free.partitions));
addEventListener("popstate", draw);
follow(async (generation) => {
  const [status, loaded] = await Promise.all([generation.status(), generation.file("free")]);
  free = loaded;
  showFragments(status.fragments.all, "free");
  draw();
});
