/* The shapes of the data that mosaic/site/ writes. */

/** @typedef {Uint8Array | Uint16Array | Int32Array} Ints */
/** @typedef {{names: string[], codes: Ints}} Labels */

/**
 * @typedef {object} Status
 * @property {string} code
 * @property {number} time
 * @property {number} interval
 * @property {Record<string, Record<string, string>>} fragments
 * @property {number[]} frames
 * @property {Record<string, {title: string, address: string, empty: string}>} views
 * @property {{label: string, letter: string, icon: string}[] | null} marks
 * @property {Ints | null} badges
 */

/**
 * @typedef {object} Colours
 * @property {string[]} states
 * @property {string[]} named
 * @property {number} steps
 * @property {string} background
 * @property {string} outline
 * @property {string} excused
 * @property {string} finding
 * @property {string} farIdle
 * @property {string} slowStart
 * @property {Uint8Array} slow 1 for each shade that is green only for its youth
 * @property {Record<string, Uint8Array>} far for each palette, a node's colours; then those of an excused one
 * @property {Record<string, {colour: string, points: number[][], filled: boolean, share: number}>} marks worst first
 * @property {number} ringed
 * @property {Record<string, Uint8Array>} palettes
 * @property {Record<string, Uint8Array>} ramps
 */

/** @typedef {{perNode: Ints, millis: Ints, shade: Ints, estimated: Ints, excused?: Ints, flagged?: Ints, model?: Labels}} PackedStrip */
/** @typedef {Record<"glidein" | "nested", Ints> & {failing?: number[], marked?: Record<string, number[]>} & Record<"home" | "source" | "partition" | "partitions" | "site", Labels>} Places */
/** @typedef {{nodes: Places, cores: PackedStrip, gpus: PackedStrip}} Squares */
/** @typedef {{job: Ints, sharers: Record<number, number[]>, recentShade?: Ints, recentExcused?: Ints, measured?: Ints}} Links */
/** @typedef {"source" | "state" | "basis" | "user" | "group" | "type" | "site" | "queue"} JobLabel */

/**
 * @typedef {object} Index
 * @property {number} shard
 * @property {Record<string, [string, unknown][]>} fields
 * @property {{name: string, attributes: string[], moments: string[], queue: string, time: number | null, silent: boolean,
 *   order: string, unlisted: boolean, requests: number, caveats: number}[]} sources the last two say where its own begin in the shards
 * @property {[string, string][]} findings
 * @property {string[]} excuses
 * @property {number} oldFigure
 * @property {Record<JobLabel, Labels> & Record<"judged" | "efficiency" | "recent" | "watched", Float32Array>
 *   & Record<"finding" | "excuse" | "bound" | "memoryStep" | "ageStep", Ints>} jobs
 * @property {{names: string[], rack: Labels | null, finding: Ints, loadStep: Ints}} nodes
 * @property {Links} cores
 * @property {Links} gpus
 */

/**
 * The records of mosaic/report/_nodes.py.
 * @typedef {Record<"reason" | "by" | "since" | "since_basis" | "empty_by", string | null> & {cause: string}} Outage
 * @typedef {Record<"by" | "since", string | null> & {reason: string}} Note
 * @typedef {{outage: Outage | null, noted: Note | null, health: string | null}} Trouble
 * @typedef {Record<"time" | "hostlist" | "state", string> & Record<"was" | "reason" | "by", string | null> & {nodes: string[]}} LogLine
 */

/**
 * The columns of mosaic/site/_nodes.py. `first` has the rows that have a trouble, worst first; -1 is none, or unknown.
 * @typedef {Record<"state" | "status" | "partitions" | "gpuModel", Labels> & Record<"cores" | "busy" | "idle" | "load", Float32Array>
 *   & Record<"memory" | "memoryFree", (number | null)[]> & Record<"jobs" | "first" | "trouble", Ints>
 *   & {gpus: Record<"total" | "busy" | "idle", Ints>, suspended: Record<number, number[]>, troubles: Trouble[]}} Nodes
 */

/** @typedef {Record<"name" | "jobGpu" | "nodeGpu" | "reason" | "status" | "state", Labels>} Words */
/** @typedef {{ids: string[], batch: Labels, alias: Labels}} Ids */
/** @typedef {Record<"cores" | "wall" | "cpu" | "memory" | "gpus" | "count" | "cost", Float32Array>} Figures */
/** @typedef {{texts: [kind: string, evidence: string, advice: string][], job: Ints, node: Ints}} Advice */

/** @typedef {Record<"memory" | "efficiency" | "resident", number | null> & {cores: number, gpus: number}} Part */
/** @typedef {{title: string, columns: string[], rows: string[][]}} Table */
/** @typedef {Record<"use" | "memory" | "memory_used" | "memory_peak", number | null> & {state: string, model: string, mean: boolean}} Gpu */
/** @typedef {Record<"figure" | "proof" | "why", string>} Caveat */
/** @typedef {Record<"resource" | "per" | "option" | "name" | "role", string> & Record<"amount" | "limit", number | null> & {times: number}} Ask */
/** @typedef {Record<"cores" | "memory", number | null> & Record<"whole_nodes" | "fixed", boolean> & {asks: Ask[]}} JobRequest */
/** @typedef {Record<"cores_used" | "resident" | "resident_peak" | "memory_limit", number | null> & {name: string}} Member */

/**
 * The records of mosaic/model.py.
 * @typedef {Record<"id" | "state" | "group" | "name" | "queue" | "batch" | "type" | "basis" | "gpu_model" | "reason" | "alias" | "phase", string>
 *   & Record<"cores" | "restarts" | "gpus" | "count" | "node_count" | "samples", number>
 *   & Record<"submitted" | "started" | "wall" | "cpu" | "cpu_wall" | "efficiency" | "limit" | "cores_measured", number | null>
 *   & Record<"memory" | "memory_limit" | "resident" | "resident_peak" | "virtual" | "virtual_peak", number | null>
 *   & Record<"gpu_use" | "gpu_memory" | "gpu_memory_peak" | "gpus_measured" | "gpu_share" | "seconds_measured" | "lost_seconds", number | null>
 *   & {nodes: string[], backfill: boolean, attributes: unknown[], parts: Part[], tables: Table[]}
 *   & {request: number, caveats: Caveat[], members: Member[]}} Job
 * @typedef {Record<"name" | "site" | "note" | "status", string>
 *   & Record<"load" | "memory" | "memory_free" | "memory_used", number | null>
 *   & {partitions: string[], glidein: boolean, threads: number, gpus: Gpu[]}} Host
 */

/**
 * The records of mosaic/report/_ended_answers.py.
 * @typedef {Record<"id" | "source" | "user" | "name" | "batch", string>
 *   & Record<"ended" | "core_seconds" | "measured_core_seconds", number>
 *   & Record<"exit_code" | "signal" | "wall_seconds" | "cpu_seconds" | "memory_peak", number | null>
 *   & {alias: string | null, nodes: string[], caveats: Caveat[]}} EndedFigures
 * @typedef {EndedFigures & {folded: boolean, outcomes: Record<string, number>}} EndedLine
 * @typedef {Record<"started" | "wait_seconds", number | null>
 *   & {ending: string, wall_seconds: number, nodes: string[]}} EndedAttempt
 * @typedef {{summary: string, changes: {why: string, text: string, submit: string | null}[]}} NextTime
 * @typedef {EndedFigures & Record<"group" | "queue" | "outcome" | "ending", string>
 *   & Record<"count" | "attempts" | "cores" | "gpus", number>
 *   & Record<"submitted" | "started" | "wait_seconds" | "last_wall_seconds" | "limit_seconds", number | null>
 *   & Record<"efficiency" | "memory" | "gpu_use", number | null>
 *   & {request: JobRequest | null, next_time: NextTime}
 *   & {earlier_attempts: EndedAttempt[], last_attempt: EndedAttempt | null}} EndedJob
 */

/** @typedef {Record<"since" | "until" | "shards" | "left_out", number> & {name: string}} EndedPart */
/** @typedef {Record<"evidence" | "advice" | "source", string> & {submit: string | null, victims: string[]}} FailingNode */

/**
 * What a generation knows of ended jobs.
 * @typedef {object} Ended
 * @property {boolean} enabled
 * @property {number} since from when the site holds jobs
 * @property {number} week from when a user's page lists them
 * @property {EndedPart[]} parts newest first
 * @property {string[]} notes
 * @property {string[]} failures the outcomes that come first
 * @property {string[]} fields of a job's row
 * @property {number[]} shared the places in a row that point into its shard's shared values
 * @property {[source: string, id: string, attempts: EndedAttempt[]][]} attempts of the jobs that run or wait
 * @property {[node: number, finding: FailingNode, lately: {outcomes: Record<string, number>, lines: EndedLine[]} | null][]} nodes
 */

export {};
