/* Loading the site's data. It comes in classic scripts, as a page opened from disk may not fetch. */

import { fromMessagePack } from "./msgpack.js";

/** @import { Advice, Colours, Ended, Figures, Host, Ids, Index, Job, JobRequest, Labels, LogLine, Nodes, Squares, Status, Words } from "./types.js" */

/** @type {Record<string, new (buffer: ArrayBuffer) => unknown>} */
const ARRAYS = { uint8: Uint8Array, uint16: Uint16Array, int32: Int32Array, float32: Float32Array };
const KEPT_FILES = 48;
const TIMEOUT_MILLISECONDS = 120_000;
/** @type {Set<() => void>} For each script on its way, what makes its load fail. */
const pending = new Set();

export const isAdmin = "admin" in document.documentElement.dataset;

/** @type {(labels: Labels, row: number) => string} */
export const label = ({ names, codes }, row) => names[codes[row]];

/**
 * The value that a data script holds.
 * @param {string} path
 * @returns {Promise<any>}
 */
export async function load(path) {
  /** @type {HTMLScriptElement & {value?: unknown}} */
  const script = document.createElement("script");
  const timer = setTimeout(abandonLoads, TIMEOUT_MILLISECONDS);
  let fail = () => {};
  try {
    await new Promise((resolve, reject) => {
      script.onload = resolve;
      script.onerror = fail = () => reject(new Error(`${path} cannot be loaded`));
      pending.add(fail);
      script.src = path;
      document.head.append(script);
    });
    if (script.value === undefined) throw new Error(`${path} is damaged`);
    return await unpacked(script.value);
  } finally {
    clearTimeout(timer);
    pending.delete(fail);
    script.remove();
  }
}

/** Removing a script does not end its request, which would keep one of the browser's few connections. */
function abandonLoads() {
  window.stop();
  for (const fail of pending) fail();
}

/**
 * @param {any} value
 * @returns {Promise<unknown>}
 */
async function unpacked(value) {
  if (value?.constructor !== Object) return value;
  if (typeof value.packed === "string") {
    const stream = new Blob([fromBase64(value.data)]).stream().pipeThrough(new DecompressionStream("deflate"));
    const content = new Response(stream);
    if (value.packed === "json") return content.json();
    const buffer = await content.arrayBuffer();
    return value.packed === "msgpack" ? fromMessagePack(buffer) : new ARRAYS[value.packed](buffer);
  }
  const nested = Object.keys(value).filter((key) => value[key]?.constructor === Object);
  const values = await Promise.all(nested.map((key) => unpacked(value[key])));
  return Object.assign(value, Object.fromEntries(nested.map((key, n) => [key, values[n]])));
}

/** @param {string} text */
function fromBase64(text) {
  if ("fromBase64" in Uint8Array) return /** @type {any} */ (Uint8Array).fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = binary.charCodeAt(n);
  return bytes;
}

/** The files of one run of mosaic. Each is loaded when it is first wanted. */
export class Generation {
  /** @type {Map<string, Promise<any>>} */
  #files = new Map();

  /** @param {string} name */
  constructor(name) {
    this.name = name;
  }

  /** @param {string} name */
  file(name) {
    const loading = this.#files.get(name) ?? load(`data/${this.name}/${name}.js`);
    this.#files.delete(name);
    this.#files.set(name, loading);
    if (this.#files.size > KEPT_FILES) this.#files.delete([...this.#files.keys()][0]);
    loading.catch(() => this.#files.delete(name));
    return loading;
  }

  /** @type {() => Promise<Status>} */
  status = () => this.file("status");
  /** @type {() => Promise<Colours>} */
  colours = () => this.file("colours");
  /** @type {() => Promise<Squares>} */
  squares = () => this.file("squares");
  /** @type {() => Promise<Index>} */
  index = () => this.file("index");
  /** @type {() => Promise<Ids>} */
  ids = () => this.file("ids");
  /** @type {() => Promise<Words>} */
  words = () => this.file("words");
  /** @type {() => Promise<Figures>} */
  figures = () => this.file("figures");
  /** @type {() => Promise<Advice>} */
  advice = () => this.file("advice");
  /** @type {() => Promise<Ended>} */
  ended = () => this.file("ended");
  /** @type {() => Promise<Nodes>} */
  nodes = () => this.file("nodes");
  /** @type {() => Promise<LogLine[]>} */
  changes = () => this.file("changes");
  /** @type {() => Promise<import("./free/types.js").Reservation[]>} */
  reservations = () => this.file("reservations");

  /** @type {(number: number) => Promise<Job>} */
  job = async (number) => {
    const job = await this.#record("jobs", number, "Job", { parts: "Part", tables: "Table", members: "Member" });
    const { sources, jobs, fields } = await this.index();
    const first = sources[jobs.source.codes[number]];
    /** @type {unknown[][]} */
    const caveats = job.caveats < 0 ? [] : await this.#row("caveats", first.caveats + job.caveats);
    job.caveats = caveats.map((row) => named(fields.Caveat, row));
    if (job.request >= 0) job.request += first.requests;
    return job;
  };
  /** @type {(job: Job) => Promise<JobRequest | null>} */
  request = async (job) => (job.request < 0 ? null : this.#record("requests", job.request, "Request", { asks: "Ask" }));
  /** @type {(number: number) => Promise<Host>} */
  node = (number) => this.#record("nodes", number, "Node", { gpus: "Gpu" });

  /**
   * @param {string} shards
   * @param {number} number
   */
  async #row(shards, number) {
    const { shard } = await this.index();
    return (await this.file(`${shards}-${Math.floor(number / shard)}`))[number % shard];
  }

  /**
   * @param {string} shards
   * @param {number} number
   * @param {string} type
   * @param {Record<string, string>} lists the types of the records in its fields
   * @returns {Promise<any>}
   */
  async #record(shards, number, type, lists) {
    const { fields } = await this.index();
    const record = named(fields[type], await this.#row(shards, number));
    for (const [field, kind] of Object.entries(lists)) {
      record[field] = record[field].map((/** @type {unknown[]} */ row) => named(fields[kind], row));
    }
    return record;
  }
}

/**
 * Give names, and defaults, to the values of a record that is stored by position.
 * @param {[string, unknown][]} fields
 * @param {unknown[]} row
 * @returns {Record<string, any>}
 */
function named(fields, row) {
  return Object.fromEntries(fields.map(([field, usual], n) => [field, n < row.length ? row[n] : usual]));
}
