/* The shape of api/free.json, which docs/api.md describes. */

/**
 * @typedef {Record<"low" | "high" | "jobs", number> & Record<"range" | "text", string>
 *   & {shape: Record<string, [above: number | null, most: number | null]>}} UsualWait
 * @typedef {Record<"count" | "cores" | "threads", number> & Record<"memory" | "seconds", number | null>
 *   & Record<"empty" | "one_job" | "choosy", boolean>
 *   & {gpus: Record<string, number>, until: string | null, nodes: string[]}} Room
 * @typedef {Record<"cores" | "gpus", number> & Record<"memory" | "seconds", number | null>} Largest
 * @typedef {Record<"source" | "name" | "default_per" | "unseen", string>
 *   & Record<"total_cores" | "least_nodes" | "memory_step", number>
 *   & Record<"cores" | "memory" | "empty_nodes" | "time_limit" | "default_seconds", number | null>
 *   & Record<"default_memory" | "node_memory" | "core_memory", number | null>
 *   & Record<"hidden" | "restricted" | "whole_nodes", boolean>
 *   & {open: boolean | null, gpus: Record<string, number> | null, largest: Record<string, Largest>, rooms: Room[]}
 *   & {usual_wait: UsualWait | null, usual_waits: UsualWait[], most: Omit<Largest, "seconds">}
 *   & {failing: string[]}} Partition
 * @typedef {Record<"source" | "where", string> & Record<"name" | "begins" | "ends", string | null>
 *   & Record<"maintenance" | "active", boolean> & Record<"partitions" | "nodes", string[]>
 *   & {cores: number, begins_in: number | null}} Reservation
 * @typedef {Record<"id" | "source" | "user", string> & Record<"stranded" | "cores" | "memory", number>
 *   & {alias: string | null, memory_peak: number | null, needed: boolean | null}} Strander
 * @typedef {Record<"usable" | "stranded" | "kept", number> & {source: string, memory_per_core: number | null}} SourceIdle
 * @typedef {Record<"usable" | "stranded" | "kept", number | null> & {text: string, sources: SourceIdle[], jobs: Strander[]}} Idle
 * @typedef {{idle: Idle, partitions: Partition[], reservations: Reservation[]}} Free
 */

/**
 * A new job for one node. What it leaves as null, it gets by its partition's default.
 * @typedef {Record<"cores" | "gpus", number> & Record<"memory" | "seconds", number | null>
 *   & {gpu_model: string, whole_nodes: boolean}} Wish
 */

export {};
