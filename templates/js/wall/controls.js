/* The buttons and menus round the wall. Each only changes the address, and is set from it. */

import { byId } from "../dom.js";
import { address, bindSearch, change, isOn, setting } from "../url.js";
import { ZOOM_STEP } from "./gestures.js";
import { bindReplay } from "./replay.js";

/** @import { Status } from "../types.js" */

const root = document.documentElement;
const USUAL = { colour: "efficiency", palette: root.dataset.palette ?? "classic", group: "home" };
const LEAST_TURN = 2;
const USUAL_TURN = "30";
/** @type {Record<string, string[] | undefined>} All that these menus can offer for a frame of the replay. */
const IN_FRAMES = { colour: ["efficiency"], group: ["home", "source", "partition", "site"] };

let turn = 0;
let turning = { seconds: 0, timer: 0 };

/**
 * The value of a menu: the address's, if the menu has it.
 * @param {keyof typeof USUAL} name
 * @param {boolean} past whether a frame is on show
 */
export function chosen(name, past = false) {
  const options = [...(byId(name, HTMLSelectElement)?.options ?? [])];
  const value = setting(name);
  return options.some((option) => option.value === value) && isOffered(name, value, past) ? value : USUAL[name];
}

/** @type {(menu: string, value: string, past: boolean) => boolean} */
const isOffered = (menu, value, past) => !past || (IN_FRAMES[menu]?.includes(value) ?? true);

/** The search, with the states that are picked in the legend. */
export function searchText() {
  return [setting("q"), setting("state") && `state:${setting("state")}`].filter(Boolean).join(" ");
}

/**
 * The page's own view, or the one whose turn it is in a kiosk.
 * @param {Status} status
 */
export function currentView({ views }) {
  const own = root.dataset.page ?? "wall";
  const others = Object.keys(views).filter((view) => view !== own && !views[view].empty);
  return isOn("kiosk") ? [own, ...others][turn % (others.length + 1)] : own;
}

/** @param {(factor: number) => void} zoom */
export function bindControls(zoom) {
  /** @type {(id: string, action: (event: Event) => void) => void} */
  const onClick = (id, action) => byId(id).addEventListener("click", action);
  for (const [name, usual] of Object.entries(USUAL)) {
    const menu = byId(name, HTMLSelectElement);
    menu?.addEventListener("change", () => change({ [name]: menu.value === usual ? "" : menu.value }));
  }
  onClick("legend", ({ target }) => {
    const state = /** @type {Element} */ (target).closest("button")?.dataset.state;
    const picked = new Set(setting("state").split(",").filter(Boolean));
    if (state && !picked.delete(state)) picked.add(state);
    change({ state: [...picked].join(",") });
  });
  onClick("zoom-in", () => zoom(ZOOM_STEP));
  onClick("zoom-out", () => zoom(1 / ZOOM_STEP));
  onClick("zoom-fit", () => zoom(0));
  onClick("as-table", () => change({ table: isOn("table") ? "" : "1" }));
  onClick("kiosk", () => change({ kiosk: "1", rotate: setting("rotate") || USUAL_TURN, zoom: "", table: "", at: "" }));
  byId("tabs").addEventListener("click", (event) => {
    if (!isOn("kiosk")) return;
    event.preventDefault();
    change({ kiosk: "" });
  });

  const search = byId("search", HTMLInputElement);
  bindSearch(search);
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && isOn("kiosk")) change({ kiosk: "" });
    if (event.key === "Enter" && event.target === search && search.value === setting("q")) {
      byId("matches").querySelector("a")?.click();
    }
    if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  });
  bindReplay();
}

/**
 * @param {Status} status
 * @param {boolean} past whether a frame is on show
 * @param {() => void} redraw
 */
export function showControls({ views }, past, redraw) {
  for (const name of /** @type {const} */ (["colour", "palette", "group"])) {
    const menu = byId(name, HTMLSelectElement);
    for (const option of menu?.options ?? []) option.disabled = !isOffered(name, option.value, past);
    if (menu) menu.value = chosen(name, past);
  }
  root.dataset.palette = chosen("palette");
  root.toggleAttribute("data-kiosk", isOn("kiosk"));
  byId("as-table").ariaPressed = String(isOn("table"));
  for (const button of byId("legend").querySelectorAll("button")) {
    button.ariaPressed = String(
      setting("state")
        .split(",")
        .includes(button.dataset.state ?? ""),
    );
  }
  const carried = Object.fromEntries(["q", "colour", "palette", "group", "at"].map((name) => [name, setting(name)]));
  for (const link of byId("tabs").querySelectorAll("a")) {
    const view = views[link.dataset.tab ?? ""];
    if (view) link.href = address(view.address, carried);
  }

  const seconds = isOn("kiosk") && Number(setting("rotate")) > 0 ? Math.max(Number(setting("rotate")), LEAST_TURN) : 0;
  if (seconds === turning.seconds) return;
  clearInterval(turning.timer);
  const next = () => {
    turn++;
    redraw();
  };
  turn = 0;
  turning = { seconds, timer: seconds && setInterval(next, seconds * 1000) };
}
