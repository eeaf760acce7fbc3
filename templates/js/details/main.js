/* The pages beside the wall: whenever the address or the data changes, draw what they now say. */

import { byId, fill, keepingFocus } from "../dom.js";
import { follow, showFragments } from "../live.js";
import { bindSearch } from "../url.js";
import { findingsPage } from "./findings.js";
import { historyPage } from "./history.js";
import { jobPage } from "./job.js";
import { jobsPage } from "./jobs.js";
import { nodePage } from "./node.js";
import { nodesPage } from "./nodes.js";
import { problemList } from "./problems.js";
import { queuesPage } from "./queues.js";
import { usersPage } from "./users.js";

/** @import { Generation } from "../data.js" */

/** @type {Record<string, (generation: Generation) => Promise<import("../dom.js").Child[]>>} */
const PAGES = {
  findings: findingsPage,
  history: historyPage,
  job: jobPage,
  jobs: jobsPage,
  node: nodePage,
  nodes: nodesPage,
  queues: queuesPage,
  users: usersPage,
};
const page = document.documentElement.dataset.page ?? "";
const siteTitle = document.querySelector("h1")?.textContent;

/** @type {Generation | null} */
let latest = null;
let requests = 0;

async function draw() {
  const [generation, request] = [latest, ++requests];
  if (!generation) return;
  const [status, content, problems] = await Promise.all([
    generation.status(),
    PAGES[page](generation),
    page === "nodes" && problemList(generation),
  ]);
  if (request !== requests) return;
  showFragments(status.fragments.all, page);
  keepingFocus(() => fill(byId("content"), ...content));
  if (problems) keepingFocus(() => fill(byId("problems"), ...problems));
  document.title = `${document.querySelector("#content h2")?.textContent} · ${siteTitle}`;
}

if (["jobs", "nodes", "findings"].includes(page)) bindSearch(byId("search", HTMLInputElement));
addEventListener("popstate", () => draw().catch(console.warn));
follow((generation) => {
  latest = generation;
  return draw();
});
