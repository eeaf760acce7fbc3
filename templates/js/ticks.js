/* Where a time axis has its labels. */

const HOURS = [1, 2, 3, 6, 12];
const DAYS = [1, 2, 7, 14];
const MOST = 5;

/**
 * A few round times of the reader's zone, in seconds: whole hours, midnights, Mondays or the firsts of months.
 * @param {number} start
 * @param {number} end
 * @returns {{times: number[], daily: boolean}} `daily` if all are midnights
 */
export function timeTicks(start, end) {
  const hours = HOURS.find((each) => each * 3600 * MOST > end - start);
  const days = DAYS.find((each) => each * 86400 * MOST > end - start);
  const months = [1, 2, 3, 6].find((each) => each * 30 * 86400 * MOST > end - start) ?? 12;
  const from = new Date(start * 1000);
  const [year, month, day] = [from.getFullYear(), from.getMonth(), from.getDate()];
  /** @param {number} n */
  const nth = (n) => {
    if (hours) return new Date(year, month, day, n * hours);
    if (days) return new Date(year, month, day + n * days + (days < 7 ? 1 : (8 - from.getDay()) % 7));
    return new Date(year, n * months);
  };
  const times = new Set();
  for (let n = 0; +nth(n) <= end * 1000; n++) if (+nth(n) >= start * 1000) times.add(+nth(n) / 1000);
  return { times: [...times], daily: !hours };
}
