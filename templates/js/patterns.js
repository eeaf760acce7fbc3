/* Values of a search as tests of names. tests/scripts/cases.json holds those of job ids to `mosaic show`'s. */

/** @typedef {(name: string) => boolean} Test */

const CHOICE = /(?:\[[^\]]*\]|[^,])+/g;
const STEP = /^(\d[\d_+]*)\.(?:batch|extern|interactive)$/;
const SPAN = /[[,](\d+)(?:-(\d+)(?::([1-9]\d*))?)?/g;

/**
 * Match whole names.
 * @param {string} value such as "cn[01-04,09],gpu*"
 */
export function patternTest(value) {
  return anyChoice(value, (choice) => rangedTest(choice, (source) => `^${source}$`));
}

/**
 * Match job ids by whole pieces. "ap1.example.org#12.0#1700000000" is matched by "ap1#12.0", "12.0", "12" and
 * "12.*", but not by "2.0". A host's domain may be missing on either side.
 * @param {string} value
 */
export function idTest(value) {
  return anyChoice(value, (choice) => {
    const [, host = "", domain = "", rest = choice] = /^([^.#*[]+)(\.[^#*[]+)?(#.*)$/.exec(choice) ?? [];
    const place = host && escaped(host) + (domain ? `(?:${escaped(domain)})?` : "(?:\\.[^#]*)?");
    // Never from after a second "#", where HTCondor puts a time.
    return rangedTest(rest, (source) => `(?:^|/|^[^#]*#)${place}${source}(?:$|[#/]|\\.\\d+(?:#|$))`);
  });
}

/**
 * Match a job's other id. One record may stand for many waiting tasks, as "22_[4-6,10-20:2]" does for "22_5".
 * @param {string} value
 */
export function aliasTest(value) {
  return anyChoice(value, (choice) => {
    const whole = patternTest(choice);
    const [, stem, task] = /^(.*\D)(\d+)$/.exec(choice) ?? [];
    /** @type {(span: string[]) => boolean} */
    const covers = ([, first, last = first, step = "1"]) =>
      +first <= +task && +task <= +last && (+task - +first) % +step === 0;
    return (alias) =>
      alias !== "" &&
      (alias === choice ||
        whole(alias) ||
        (Boolean(task) && alias.startsWith(`${stem}[`) && [...alias.matchAll(SPAN)].some(covers)));
  });
}

/** @param {string} value */
export function choices(value) {
  return value.match(CHOICE) ?? [];
}

/** @param {string} text */
export function escaped(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * @param {string} value choices, with commas between them
 * @param {(choice: string) => Test} testOf
 * @returns {Test}
 */
function anyChoice(value, testOf) {
  const tests = choices(value).map((choice) => testOf(choice.replace(STEP, "$1")));
  return tests.length === 1 ? tests[0] : (name) => tests.some((test) => test(name));
}

/**
 * @param {string} choice text with `*` and ranges in brackets
 * @param {(source: string) => string} anchored says where in a name the regular expression must match
 * @returns {Test}
 */
function rangedTest(choice, anchored) {
  const pieces = choice.split(/\[([\d\s,-]+)\]/);
  const source = pieces.map((piece, n) => (n % 2 ? "(\\d+)" : escaped(piece).replace(/(\\\*)+/g, ".*"))).join("");
  const pattern = new RegExp(anchored(source), "i");
  const ranges = pieces.filter((_, n) => n % 2).map((list) => list.split(",").map((range) => range.trim().split("-")));
  /** @type {(digits: string, range: string[]) => boolean} */
  const within = (digits, [low, high = low]) =>
    +low <= +digits && +digits <= +high && digits === String(+digits).padStart(low.length, "0");
  return (name) => {
    const found = pattern.exec(name);
    return found !== null && ranges.every((list, n) => list.some((range) => within(found[n + 1], range)));
  };
}
