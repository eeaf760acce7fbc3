/* A sortable table that shows its rows a page at a time, and saves them all as CSV. */

import { el, fill, keepingFocus } from "./dom.js";
import { isKnown, number } from "./format.js";
import { change, setting } from "./url.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | number | null} value what it is sorted by and saved as
 * @property {(value: number) => string} [format] makes it a column of numbers
 * @property {string} [unit] for the CSV's header
 * @property {(row: Row) => import("./dom.js").Child} [cell]
 * @property {boolean} [prose]
 * @property {boolean} [wrap] for a phrase, where `prose` is for sentences
 * @property {boolean} [csvOnly]
 */

const PAGE = 100;
const natural = new Intl.Collator("en", { numeric: true }).compare;
/** @type {Map<string, number>} How many rows of each table are on show, which new data does not undo. */
const lengths = new Map();

/**
 * @template Row
 * @param {string} name tells it from the page's other tables, also in the address
 * @param {Column<Row>[]} all its columns
 * @param {Row[]} rows
 * @param {{sort?: string, fixed?: boolean, csv?: boolean, stacked?: boolean, page?: number, total?: Row}} options
 *   `sort` is a title, after "-" for descending; a `fixed` table keeps its order; a `stacked` one has each row as a
 *   block on a phone; `total` is a last row that sums all the others
 */
export function table(
  name,
  all,
  rows,
  { sort = "", fixed = false, csv = false, stacked = false, page = PAGE, total } = {},
) {
  const columns = all.filter((column) => !column.csvOnly);
  /** @param {string} order */
  const columnOf = (order) => columns.find((column) => column.title === order.replace(/^-/, ""));
  const box = el("div");
  const key = `sort-${name}`;

  function draw() {
    const order = columnOf(setting(key)) ? setting(key) : sort;
    const descending = order.startsWith("-");
    const by = columnOf(order);
    const sorted = by ? sortedBy(rows, by, descending) : rows;
    const length = lengths.get(name) ?? page;

    /** @type {(column: Column<Row>, n: number) => HTMLElement} */
    const header = (column, n) => {
      const click = () => {
        const down = column === by ? !descending : Boolean(column.format);
        change({ [key]: (down ? "-" : "") + column.title }, { quietly: true, replace: true });
        keepingFocus(draw);
      };
      const direction = column === by && (descending ? "descending" : "ascending");
      const title = fixed ? column.title : el("button", { type: "button", id: `${key}-${n}`, click }, column.title);
      return el("th", { scope: "col", class: column.format ? "number" : null, "aria-sort": direction }, title);
    };
    const more = () => {
      lengths.set(name, length + PAGE * 4);
      keepingFocus(draw);
    };
    const body = sorted.slice(0, length).map((row) => el("tr", {}, ...columns.map((column) => cell(column, row))));
    const foot = [
      rows.length > length && `${number(length)} of ${number(rows.length)} rows`,
      rows.length > length && el("button", { type: "button", id: `more-${name}`, click: more }, "Show more"),
      csv && el("button", { type: "button", click: () => save(name, all, sorted, total) }, "Save as CSV"),
    ];
    const sums = total && columns.slice(1).map((column) => cell(column, total));
    const grid = el(
      "table",
      { class: stacked && "stacked" },
      el("thead", {}, el("tr", {}, ...columns.map(header))),
      el("tbody", {}, ...body),
      sums && el("tfoot", {}, el("tr", {}, el("th", { scope: "row" }, `total of ${number(rows.length)}`), ...sums)),
    );
    fill(
      box,
      el("div", { class: "scroller", tabindex: 0 }, grid),
      foot.some(Boolean) && el("div", { class: "table-foot" }, ...foot),
    );
  }

  draw();
  return box;
}

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 */
function cell(column, row) {
  const value = column.value(row);
  const unknown = column.format && !isKnown(/** @type {number | null} */ (value));
  const text = column.format ? column.format(/** @type {number} */ (value)) : String(value ?? "");
  const classes = [
    column.format && "number",
    unknown && "muted",
    column.prose && "prose",
    column.wrap && "wrap",
  ].filter(Boolean);
  return el(
    "td",
    { class: classes.join(" ") || null, "data-title": column.title },
    column.cell ? column.cell(row) : text,
  );
}

/**
 * Unknown values come last in either direction.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>} column
 * @param {boolean} descending
 */
function sortedBy(rows, column, descending) {
  const sign = descending ? -1 : 1;
  const values = rows.map(column.value);
  const keys =
    column.format &&
    Float64Array.from(values, (value) => sign * Number(value ?? Number.NaN)).map((key) =>
      Number.isNaN(key) ? Number.MAX_VALUE : key,
    );
  const order = Uint32Array.from(rows.keys());
  order.sort((a, b) => (keys ? keys[a] - keys[b] : sign * natural(String(values[a]), String(values[b]))) || a - b);
  return Array.from(order, (n) => rows[n]);
}

/**
 * @template Row
 * @param {string} name
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {Row} [total]
 */
function save(name, columns, rows, total) {
  const header = columns.map(({ title, unit }) => csvCell(unit ? `${title} (${unit})` : title));
  const lines = [header, ...rows.map((row) => columns.map((column) => csvCell(column.value(row))))];
  if (total) lines.push([csvCell("total"), ...columns.slice(1).map((column) => csvCell(column.value(total)))]);
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }));
  el("a", { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * A spreadsheet runs a cell that begins with one of = + - @, so such text gets an apostrophe before it. So does text
 * after a semicolon, tab or line end, where a spreadsheet set to another separator would begin a new cell.
 * @param {string | number | null} value
 */
function csvCell(value) {
  if (typeof value !== "string") return isKnown(value) ? String(Number(value.toFixed(4))) : "";
  return `"${value.replace(/(?<=^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "'").replaceAll('"', '""')}"`;
}
