"""The admin wall in Chromium, over HTTP. Times are taken by the page's own clock."""

import statistics
from pathlib import Path
from typing import Any, NamedTuple

from tests.support.browser import chromium, ready, served

REFRESHES = 200

# Each gives the milliseconds until the frame that shows the result has been drawn.
_PROBES = """
const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
const changed = (element, options) => new Promise((done) =>
  new MutationObserver((_, observer) => done(observer.disconnect())).observe(element, options));
const timed = async (act, element, options) => {
  const [start, change] = [performance.now(), changed(element, options)];
  act();
  await change;
  await painted();
  return performance.now() - start;
};
const byId = (id) => document.getElementById(id);
const pointer = (type, x, y) =>
  byId("wall").dispatchEvent(new PointerEvent(type, { clientX: x, clientY: y, pointerId: 1 }));
window.drawn = changed(document, { subtree: true, attributeFilter: ["data-ready"] }).then(async () => {
  const loaded = ["navigation", "resource"].flatMap((kind) => performance.getEntriesByType(kind));
  await painted();
  return [performance.now(), loaded.reduce((sum, entry) => sum + entry.encodedBodySize, 0)];
});
window.tooltip = (x, y) => Promise.race([
  timed(() => pointer("pointermove", x, y), byId("tooltip"), { childList: true }),
  new Promise((done) => setTimeout(done, 1000, null)),
]);
window.enter = (id, value) => timed(() => {
  byId(id).value = value;
  byId(id).dispatchEvent(new Event("change"));
}, document.documentElement, { attributeFilter: ["data-colour"] });
window.pan = async () => {
  const start = performance.now();
  for (let frame = 0; frame < 60; frame++) {
    byId("wall").dispatchEvent(new WheelEvent("wheel", { deltaX: frame % 20 < 10 ? 9 : -9 }));
    await new Promise(requestAnimationFrame);
  }
  return (performance.now() - start) / 60;
};
"""


class Speeds(NamedTuple):
    """In seconds and bytes."""

    drawn: float
    downloaded: int
    tooltip: float
    search: float
    recolour: float
    frame: float
    heaps: tuple[int, int] | None
    """After the first few refreshes, and after the last."""


def measure(site: Path, user: str, refresh: bool) -> Speeds:
    """The best of three loads, the median tooltip, and the slowest search, recolouring and zoom to pan at."""
    with chromium() as browser, served(site / "admin") as base:
        loads = []
        for _ in range(3):
            page = browser.new_page(viewport={"width": 1920, "height": 1080})
            page.add_init_script(f"(() => {{{_PROBES}}})()")
            page.goto(f"{base}/index.html")
            loads.append(page.evaluate("drawn"))
            page.wait_for_load_state("networkidle")
            if len(loads) < 3:
                page.close()
        points = [[200 + 97 * n, 300 + 31 * n] for n in range(16)]
        tooltip = statistics.median(filter(None, (page.evaluate("([x, y]) => tooltip(x, y)", p) for p in points)))
        page.click("#search")
        page.wait_for_timeout(500)  # about as long as it takes to type a name
        search = max(_enter(page, "search", text) for text in (user, "down", "*r[01-20]*", "zzz", ""))
        recolour = max(_enter(page, "colour", name) for name in ("memory", "user", "load", "recent", "efficiency"))
        frames = []
        for _ in range(6):
            page.click("#zoom-in")
            frames.append(page.evaluate("pan()"))
        drawn, downloaded = min(loads)
        heaps = _refreshed(ready(page), site / "admin/data") if refresh else None
    return Speeds(drawn / 1e3, downloaded, tooltip / 1e3, search / 1e3, recolour / 1e3, max(frames) / 1e3, heaps)


def _enter(page: Any, control: str, value: str) -> float:
    return float(page.evaluate("([id, value]) => enter(id, value)", [control, value]))


def _refreshed(page: Any, data: Path) -> tuple[int, int]:
    """Publish two generations in turn. The page loads each anew, as it would a new one."""
    names = sorted(folder.name for folder in data.glob("2*"))[-2:]
    pointer, tools = (data / "current.js").read_text(), page.context.new_cdp_session(page)
    heaps = []
    for turn in range(REFRESHES):
        (data / "current.js").write_text(pointer.replace(names[1], names[turn % 2]))
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        page.locator(f'html[data-generation="{names[turn % 2]}"]').wait_for(state="attached", timeout=120_000)
        if turn in (9, REFRESHES - 1):
            for _ in range(3):
                tools.send("HeapProfiler.collectGarbage")
            usage = tools.send("Runtime.getHeapUsage")
            heaps.append(usage["usedSize"] + usage.get("backingStorageSize", 0) + usage.get("embedderHeapUsedSize", 0))
    return heaps[0], heaps[1]
