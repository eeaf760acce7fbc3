/* Numbers as people read them, the same as mosaic/units.py writes them. Null and NaN are unknown. */

const UNKNOWN = "unknown";
const FORMATS = [0, 1, 2, 3].map((digits) => new Intl.NumberFormat("en-US", { maximumFractionDigits: digits }));

/**
 * @param {number | null | undefined} value
 * @returns {value is number}
 */
export function isKnown(value) {
  return typeof value === "number" && !Number.isNaN(value);
}

/** @param {number | null} value */
export function number(value, digits = 3) {
  return isKnown(value) ? FORMATS[digits].format(value) : UNKNOWN;
}

/** @param {number | null} ratio */
export function percent(ratio) {
  return isKnown(ratio) ? `${number(ratio * 100, 0)} %` : UNKNOWN;
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function count(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/**
 * Core-hours, with a decimal while they are few. A cost that would round to nothing is still told from none.
 * @param {number | null} hours
 */
export function cost(hours) {
  if (!isKnown(hours) || hours >= 10) return number(hours, 0);
  return hours > 0 && hours < 0.05 ? "under 0.1" : number(hours, 1);
}

/** @param {number | null} seconds */
export function duration(seconds) {
  if (!isKnown(seconds)) return UNKNOWN;
  const whole = Math.max(Math.floor(seconds), 0);
  if (whole < 3600) return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min`;
  const [large, unit, small, lesser] = whole < 86400 ? [3600, "h", 60, "min"] : [86400, "d", 3600, "h"];
  const rest = Math.floor((whole % large) / small);
  return `${number(Math.floor(whole / large))} ${unit}${rest ? ` ${rest} ${lesser}` : ""}`;
}

/**
 * A time limit with every unit that it has.
 * @param {number | null} seconds
 */
export function timeLimit(seconds) {
  if (!isKnown(seconds)) return UNKNOWN;
  const amounts = { d: seconds / 86400, h: (seconds / 3600) % 24, min: (seconds / 60) % 60, s: seconds % 60 };
  const parts = Object.entries(amounts).filter(([, amount]) => amount >= 1);
  return parts.map(([unit, amount]) => `${number(Math.floor(amount))} ${unit}`).join(" ") || "0 s";
}

/** @param {number | null} bytes */
export function size(bytes) {
  if (!isKnown(bytes)) return UNKNOWN;
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  return `${number(bytes / 1024 ** power, 1)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

/**
 * A size now and at its peak, as far as they are known.
 * @param {number | null} now
 * @param {number | null} peak
 */
export function sizeAndPeak(now, peak) {
  if (!isKnown(peak)) return size(now);
  return isKnown(now) ? `${size(now)}, peak ${size(peak)}` : `peak ${size(peak)}`;
}

/**
 * In the reader's time zone.
 * @param {number | null} seconds
 * @param {Intl.DateTimeFormatOptions} parts
 */
export function moment(seconds, parts = { dateStyle: "medium", timeStyle: "short" }) {
  return isKnown(seconds) ? new Date(seconds * 1000).toLocaleString("en-GB", parts) : UNKNOWN;
}

/**
 * Without the domain and the time that some ids carry: "ap1.example.org#12.0#1700000000" is "ap1#12.0".
 * @param {string} id
 */
export function shortId(id) {
  return id.replace(/^([\d.]+(?=#)|[^.#]+)[^#]*(#[^#]+)(?:#\d+)?$/, "$1$2");
}
