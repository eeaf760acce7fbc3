/* How many of a job fit into a partition's rooms, as mosaic/analysis/_fit.py counts. tests/scripts/fit.json is for both. */

/** @import { Partition, Room, UsualWait, Wish } from "./types.js" */

const SLACK = 1e-6;
const SHORTEST_LIMIT = 60;

/**
 * @typedef {object} Fit
 * @property {number} jobs how many could start now
 * @property {string[]} nodes on which, where the site names them
 * @property {"" | "unknown" | "closed" | "nodes" | "limit" | "memory" | "gpus" | "size" | "time"
 *   | "choosy" | "room"} obstacle
 * @property {Room} [longest] where time is the obstacle, the room that stays free for longest
 */

/**
 * @param {Partition} partition
 * @param {Wish} wish
 * @returns {Fit}
 */
export function fit(partition, wish) {
  const seconds = limitIn(partition, wish) ?? Number.POSITIVE_INFINITY;
  const obstacle = refusal(partition, wish, seconds);
  if (obstacle) return { jobs: 0, nodes: [], obstacle };
  const able = partition.rooms.filter((room) => times(partition, room, wish) > 0);
  const open = able.filter((room) => !room.choosy);
  const sure = open.filter((room) => room.seconds === null || room.seconds >= seconds);
  const jobs = sure.reduce((sum, room) => sum + times(partition, room, wish) * room.count, 0);
  if (jobs) return { jobs, nodes: [...new Set(sure.flatMap((room) => room.nodes))], obstacle: "" };
  const [longest] = open.toSorted((a, b) => Number(b.seconds) - Number(a.seconds));
  if (longest) return { jobs, nodes: [], obstacle: "time", longest };
  return { jobs, nodes: [], obstacle: able.length ? "choosy" : "room" };
}

/**
 * The longest time limit, in whole minutes, with which a job is sure of a room that is soon taken. 0 if there is none.
 * @param {Room} room
 */
export const shorterLimit = (room) => Math.floor(Number(room.seconds) / SHORTEST_LIMIT) * SHORTEST_LIMIT;

/**
 * How long jobs like this one have lately waited.
 * @param {Partition} partition
 * @param {Wish} wish
 * @returns {UsualWait | undefined}
 */
export function usualWait(partition, wish) {
  /** @type {Record<string, number | null>} */
  const amounts = {
    cores: wish.cores,
    gpus: wish.gpus,
    memory: memoryIn(partition, wish) || null,
    limit_seconds: limitIn(partition, wish),
  };
  return partition.usual_waits.find(({ shape }) =>
    Object.entries(shape).every(([name, [above, most]]) => {
      const amount = amounts[name];
      return amount !== null && (above === null || amount > above) && (most === null || amount <= most);
    }),
  );
}

/** @type {(partition: Partition, wish: Wish) => number | null} */
const limitIn = (partition, wish) => wish.seconds ?? partition.default_seconds;

/** @type {(partition: Partition, wish: Wish) => number} */
const memoryIn = ({ default_memory, default_per }, wish) =>
  wish.memory ?? (default_memory ?? 0) * ({ core: wish.cores, node: 1 }[default_per] ?? 0);

/** @type {(gpus: Record<string, number>, model: string) => number[]} */
const ofModel = (gpus, model) =>
  Object.entries(gpus).flatMap(([name, free]) => (!model || name.toLowerCase() === model.toLowerCase() ? [free] : []));

/**
 * What keeps the job out, however much is free.
 * @param {Partition} partition
 * @param {Wish} wish
 * @param {number} seconds
 * @returns {Fit["obstacle"]}
 */
function refusal(partition, wish, seconds) {
  if (partition.gpus === null) return "unknown";
  if (wish.gpus && !ofModel(partition.gpus, wish.gpu_model).length) return "gpus";
  if (!partition.open) return "closed";
  if (partition.least_nodes > 1) return "nodes";
  const [{ most }, memory] = [partition, memoryIn(partition, wish)];
  if (wish.cores > most.cores || wish.gpus > most.gpus || memory > (most.memory ?? memory)) return "size";
  if (memory > (partition.node_memory || memory)) return "memory";
  return partition.time_limit !== null && seconds > partition.time_limit ? "limit" : "";
}

/**
 * How many such jobs one node or slot of a room can hold.
 * @param {Partition} partition
 * @param {Room} room
 * @param {Wish} wish
 */
function times(partition, room, wish) {
  const memory = memoryIn(partition, wish);
  const per = wish.memory === null ? partition.default_per : "";
  const whole = wish.whole_nodes || partition.whole_nodes;
  const alone = whole || per === "all";
  const least = Math.max(wish.cores, partition.core_memory ? Math.ceil(memory / partition.core_memory) : 0);
  const cores = Math.ceil(least / room.threads) * room.threads;
  const byCore = per === "core" && partition.default_memory;
  const size = Math.max(byCore ? byCore * (whole ? room.cores : cores) : memory, 1);
  if ((alone && !room.empty) || size > (partition.node_memory || size)) return 0;
  const step = partition.memory_step || 1;
  const bounds = [Math.floor(room.cores / cores + SLACK)];
  // The last job may take what is left without being rounded up.
  if (room.memory !== null) bounds.push(Math.floor((room.memory - size) / (Math.ceil(size / step) * step)) + 1);
  if (wish.gpus) bounds.push(Math.floor(ofModel(room.gpus, wish.gpu_model).reduce((a, b) => a + b, 0) / wish.gpus));
  if (alone || room.one_job) bounds.push(1);
  return Math.max(Math.min(...bounds), 0);
}
