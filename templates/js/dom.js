/* Building elements. Text goes in as text, never as markup. */

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Record<string, string | number | boolean | EventListener | null>} attributes functions are listeners
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== null) element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, ...children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return element;
}

/**
 * An element that the page's template has.
 * @template {HTMLElement} [E=HTMLElement]
 * @param {string} id
 * @param {new () => E} [_type]
 */
export function byId(id, _type) {
  return /** @type {E} */ (document.getElementById(id));
}

/**
 * Names and values. Rows without a value are left out.
 * @param {[string, ...Child[]][]} rows
 */
export function facts(rows) {
  const told = rows.filter(([, value]) => value);
  return el(
    "dl",
    { class: "facts" },
    ...told.flatMap(([name, ...value]) => [el("dt", {}, name), el("dd", {}, ...value)]),
  );
}

/** @param {Child[]} children */
export function muted(...children) {
  return el("span", { class: "muted" }, ...children);
}

/** @param {string} shade */
export function swatch(shade) {
  return el("i", { class: "swatch", "data-shade": shade });
}

/**
 * @param {Child[]} items
 * @param {string} separator
 */
export function joined(items, separator = ", ") {
  return el("span", {}, ...items.filter(Boolean).flatMap((item, n) => (n ? [separator, item] : [item])));
}

/**
 * Run something that replaces elements, and give the focus back to the one with the same id.
 * @param {() => void} replace
 */
export function keepingFocus(replace) {
  const id = document.activeElement?.id;
  replace();
  if (id && document.activeElement?.id !== id) document.getElementById(id)?.focus({ preventScroll: true });
}
