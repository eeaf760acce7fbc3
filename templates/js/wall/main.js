/* The wall's pages: whenever the address or the data changes, draw what they now say. */

import { isAdmin, load } from "../data.js";
import { byId, fill, keepingFocus } from "../dom.js";
import { offerJob, offerUser } from "../ended.js";
import { follow, showFragments } from "../live.js";
import { change, isOn, onChange, setting } from "../url.js";
import { asTable } from "./astext.js";
import { onAttention, pointedRuns } from "./attention.js";
import { bindControls, chosen, currentView, searchText, showControls } from "./controls.js";
import { listenToKeys, listenToPointers } from "./gestures.js";
import { Badges } from "./lettering.js";
import { showMatches } from "./matches.js";
import { paint } from "./paint.js";
import { Pointing } from "./pointing.js";
import { chosenFrame, frameNotice, showReplay } from "./replay.js";
import { Scene } from "./scene.js";
import { clamp, Stage } from "./stage.js";

/** @import { Generation } from "../data.js" */

const stage = new Stage(byId("wall", HTMLCanvasElement));
const pointing = new Pointing(stage);

/** @type {Generation | null} */
let latest = null;
let drawn = { key: "", scene: /** @type {Scene | null} */ (null) };
let requests = 0;
let saving = 0;

async function draw() {
  const [generation, request] = [latest, ++requests];
  if (!generation) return;
  const status = await generation.status();
  const [view, frame, text] = [currentView(status), chosenFrame(status.frames), searchText()];
  const [colour, group, asText] = [chosen("colour", frame > 0), chosen("group", frame > 0), isOn("table")];
  // The first picture does not wait for the index, unless it depends on it.
  const named = isAdmin && !frame;
  const needsIndex =
    text || asText || stage.camera.node || colour !== "efficiency" || group === "user" || group === "rack";
  const [squares, colours, badges, index, ids, nodes, pastNames, words] = await Promise.all([
    frame ? load(`frames/${frame}.js`) : generation.squares(),
    generation.colours(),
    named && view !== "gpu" ? Badges.load(status) : null,
    named && (needsIndex || drawn.scene) ? generation.index() : undefined,
    named && text ? generation.ids() : undefined,
    named && asText ? generation.nodes() : null,
    isAdmin && frame ? load(`frames/${frame}.names.js`).catch(console.warn) : null,
    named && text ? generation.words() : undefined,
  ]);
  if (request !== requests) return;

  const key = [generation.name, view, frame, group].join();
  const scene = (key === drawn.key && drawn.scene) || new Scene(squares, colours, view, group, index);
  scene.index = index;
  scene.names = index?.nodes.names ?? pastNames ?? undefined;
  drawn = { key, scene };
  showFragments({ ...status.fragments.all, ...status.fragments[view] }, view);
  showControls(status, frame > 0, draw);
  document.documentElement.dataset.colour = index ? colour : "efficiency";
  byId("empty").textContent = status.views[view].empty;
  byId("empty").hidden = scene.order.length > 0;
  byId("table").hidden = !asText;
  stage.canvas.hidden = asText;

  const lit = showMatches(scene, text, ids, frame > 0 && isAdmin, words);
  byId("matches").prepend(...frameNotice(frame));
  keepingFocus(() => fill(byId("table"), asText && asTable(scene, lit, nodes)));
  showReplay(status.frames, frame);
  stage.show(scene, paint(scene, chosen("palette"), colour, (!frame && pointedRuns(scene)) || lit), badges);
  if (named && !index) generation.index().then(draw).catch(console.warn);
  else pointing.use(generation, scene);
  if (named && setting("q")) offerEnded(generation, request).catch(console.warn);
}

/**
 * Add a link to the ended job or the user that is typed. The wall does not wait for it.
 * @param {Generation} generation
 * @param {number} request
 */
async function offerEnded(generation, request) {
  const [text, unmatched] = [setting("q"), !byId("matches").querySelector("a")];
  const link = (unmatched && (await offerUser(generation, text))) || (await offerJob(generation, text, unmatched));
  if (link && request === requests) byId("matches").append(link);
}

function readCamera() {
  clearTimeout(saving);
  const parts = setting("zoom").split(",");
  const [zoom = 1, tile = 0, x = 0, y = 0] = parts.slice(0, 4).filter(Boolean).map(Number).filter(Number.isFinite);
  stage.camera = { zoom: clamp(zoom, 1, 400), tile: Math.floor(tile), x, y, node: parts.slice(4).join() };
}

function saveCamera() {
  const { zoom, tile, x, y, node } = stage.camera;
  const value = zoom > 1 ? [zoom.toFixed(3), tile, x.toFixed(3), y.toFixed(3), ...(node ? [node] : [])].join() : "";
  change({ zoom: value }, { step: value && "zoom", quietly: true });
}

/** @type {import("./gestures.js").Reactions} */
const reactions = {
  point: (cell, pinned) => pointing.point(cell, pinned),
  tap(cell) {
    saveCamera();
    pointing.tap(cell);
  },
  open(cell, apart) {
    saveCamera();
    pointing.open(cell, apart);
  },
  moved() {
    clearTimeout(saving);
    saving = setTimeout(saveCamera, 150);
  },
};

listenToPointers(stage, reactions);
listenToKeys(stage, reactions);
onAttention(() => isOn("table") || draw().catch(console.warn));
bindControls((factor) => {
  stage.move(factor);
  saveCamera();
});
byId("search").addEventListener(
  "focus",
  () => isAdmin && Promise.all([latest?.ids(), latest?.words()]).catch(console.warn),
);
new ResizeObserver(() => stage.fit()).observe(stage.frame);
onChange("zoom", readCamera);
addEventListener("popstate", () => draw().catch(console.warn));
readCamera();
follow((generation) => {
  latest = generation;
  return draw();
});
