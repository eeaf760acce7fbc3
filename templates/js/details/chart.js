/* A chart of series over time, as SVG. A missing value breaks the line. */

import { el, fill, joined } from "../dom.js";
import { moment } from "../format.js";
import { timeTicks } from "../ticks.js";

/** @typedef {{name: string, colour: string, values: (number | null)[]}} Series `colour` is any CSS colour */

const [WIDTH, HEIGHT] = [1000, 100];
const TICKS = 4;

/**
 * @param {string} title
 * @param {{start: number, step: number}} period
 * @param {Series[]} series
 * @param {{format: (value: number | null) => string, stacked?: boolean, least?: number}} options `least` is the lowest
 *   that the top of the scale may be
 */
export function chart(title, { start, step }, series, { format, stacked = false, least = TICKS }) {
  const points = series[0]?.values.length ?? 0;
  let floor = new Array(points).fill(0);
  const layers = series.map(({ values, colour }) => {
    const [low, high] = [floor, values.map((value, n) => (value === null ? null : value + floor[n]))];
    if (stacked) floor = high.map((value, n) => value ?? low[n]);
    return { low, high, colour };
  });
  const top = roundedUp(Math.max(least, ...layers.flatMap(({ high }) => high.map(Number))));
  /** @type {(n: number, value: number) => string} */
  const at = (n, value) => `${((n / points) * WIDTH).toFixed(1)},${(HEIGHT - (value / top) * HEIGHT).toFixed(2)}`;
  /** @type {(span: number[], values: (number | null)[]) => string[]} Each value holds for the middle of its step. */
  const trace = (span, values) => {
    const [first, last] = [span[0], span[span.length - 1]];
    return [
      at(first, Number(values[first])),
      ...span.map((n) => at(n + 0.5, Number(values[n]))),
      at(last + 1, Number(values[last])),
    ];
  };
  const paths = layers.map(({ low, high, colour }) => {
    const shapes = spans(high).map((span) => [...trace(span, high), ...(stacked ? trace(span, low).reverse() : [])]);
    const path = svg("path", {
      d: shapes.map((shape) => `M${shape.join("L")}`).join(""),
      class: stacked ? "area" : "line",
    });
    path.style.color = colour;
    return path;
  });
  const picture = svg("svg", {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": title,
  });
  picture.append(...paths);

  const key = el("figcaption");
  const cursor = el("i", { class: "cursor" });
  /** @param {number} n */
  const read = (n) => {
    const items = series.map(({ name, colour, values }) => {
      const mark = el("i", { class: "swatch" });
      mark.style.background = colour;
      return el("span", {}, mark, ` ${name} `, el("b", {}, format(values[n] ?? null)));
    });
    fill(key, el("span", {}, moment(start + Math.max(n, 0) * step)), joined(items, " "));
    cursor.style.left = `${((n + 0.5) / points) * 100}%`;
  };
  const latest = () => read(Math.max(...series.map(({ values }) => values.findLastIndex((value) => value !== null))));
  const plot = el("div", { class: "plot", pointerleave: latest }, picture, cursor);
  plot.addEventListener("pointermove", ({ x }) => {
    const box = plot.getBoundingClientRect();
    read(Math.min(Math.floor(((x - box.left) / box.width) * points), points - 1));
  });
  latest();

  const ticks = Array.from({ length: TICKS + 1 }, (_, n) => n / TICKS);
  const { times, daily } = timeTicks(start, start + points * step);
  const labels = times.map((time) => {
    const text = el("span", {}, moment(time, daily ? { day: "numeric", month: "short" } : { timeStyle: "short" }));
    text.style.left = `${((time - start) / (points * step)) * 100}%`;
    return text;
  });
  return el(
    "figure",
    { class: "chart" },
    el("div", { class: "scale-y" }, ...ticks.map((share) => el("span", {}, format(top * (1 - share))))),
    plot,
    el("div", { class: "scale-x" }, ...labels),
    key,
  );
}

/**
 * The places of each stretch of values without a gap.
 * @param {(number | null)[]} values
 */
function spans(values) {
  /** @type {number[][]} */
  const found = [];
  for (const [n, value] of values.entries()) {
    if (value === null) continue;
    if (n === 0 || values[n - 1] === null) found.push([]);
    found[found.length - 1].push(n);
  }
  return found;
}

/**
 * A top for the scale at which the ticks are round numbers.
 * @param {number} value
 */
function roundedUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value / TICKS));
  return TICKS * unit * ([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8].find((tick) => TICKS * unit * tick >= value * 0.999999) ?? 10);
}

/**
 * @param {"svg" | "path"} tag
 * @param {Record<string, string>} attributes
 */
function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}
