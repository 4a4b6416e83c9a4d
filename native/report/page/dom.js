// What all views are built from. Text enters the page only through `el`, and so only as text.

/** @typedef {Node | string | false | null | undefined} Child */
/**
 * @template T
 * @typedef {{title: string, cell: (row: T) => Child, sortBy?: (row: T) => number}} Column
 */

const ROWS_SHOWN = 15;
const MORE_ROWS = 200;
/** Control characters but for line breaks and tabs, and those that turn the direction of text. */
const UNPRINTABLE = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** @param {string} text */
function printable(text) {
  return text.replaceAll("\r\n", "\n").replace(UNPRINTABLE, (found) => `\\u{${found.charCodeAt(0).toString(16)}}`);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...(Child | Child[])} children
 */
function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) {
    if (child) element.append(typeof child === "string" ? printable(child) : child);
  }
  return element;
}

/** @param {string} label @param {() => void} action */
function button(label, action) {
  const element = el("button", { type: "button" }, label);
  element.addEventListener("click", action);
  return element;
}

/** @param {string} label @param {(query: string) => void} action gets the query in lower case */
function searchBox(label, action) {
  const box = el("input", { type: "search", placeholder: label, "aria-label": label });
  box.addEventListener("input", () => action(box.value.trim().toLowerCase()));
  return box;
}

/** @param {string} id @param {string} title @param {...(Child | Child[])} children */
function section(id, title, ...children) {
  return el("section", { id, "aria-label": title }, el("h2", {}, title), ...children);
}

/** @param {...Child} children */
function aside(...children) {
  return el("p", { class: "aside" }, ...children);
}

/** Builds its content when first opened. @param {Child[]} title @param {() => Child[]} content */
function disclosure(title, content) {
  const details = el("details", {}, el("summary", {}, title));
  details.addEventListener("toggle", () => details.append(el("div", {}, content())), { once: true });
  return details;
}

/** @param {number} share from 0 to 1 */
function bar(share) {
  return el("span", { class: "bar", "aria-hidden": "true" }, el("span", { style: `width:${100 * share}%` }));
}

/** @param {number} seconds */
function duration(seconds) {
  const whole = Math.round(seconds);
  if (seconds < 0.995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 9.95) return `${seconds.toFixed(1)} s`;
  return whole < 100 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

/** @param {number} number @param {string} noun */
function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/** @param {number} share */
function percent(share) {
  return `${share > 0 && share < 0.01 ? (100 * share).toPrecision(1) : Math.round(100 * share)}%`;
}

/** @template T @param {T[]} items @param {(item: T) => number} value */
function sum(items, value) {
  return items.reduce((total, item) => total + value(item), 0);
}

/** @template T @param {T[]} items @param {(item: T) => number} value */
function most(items, value) {
  return items.reduce((highest, item) => Math.max(highest, value(item)), 0);
}

/** A name with its package in the background. @param {string} owner @param {string} [test] */
function testName(owner, test) {
  const dot = owner.lastIndexOf(".") + 1;
  const prefix = el("span", { class: "aside package" }, owner.slice(0, dot));
  return el("span", { class: "name" }, prefix, owner.slice(dot), test && `#${test}`);
}

/**
 * Shows the first rows, and more on request, so that any number of them is quick.
 * @template T
 * @param {string} label @param {Column<T>[]} columns @param {T[]} rows
 */
function table(label, columns, rows) {
  const body = el("tbody");
  const kind = (/** @type {Column<T>} */ column) => ({ class: column.sortBy ? "number" : "text" });
  const more = button("", () => show(MORE_ROWS));
  const show = (/** @type {number} */ number) => {
    for (const row of rows.slice(body.rows.length, body.rows.length + number)) {
      body.append(
        el(
          "tr",
          {},
          columns.map((column) => el("td", kind(column), column.cell(row))),
        ),
      );
    }
    more.hidden = body.rows.length === rows.length;
    more.textContent = `Show more (${(rows.length - body.rows.length).toLocaleString("en")} left)`;
  };
  const heads = columns.map((column) => {
    const { sortBy, title } = column;
    const head = el("th", { scope: "col", ...kind(column) }, !sortBy && title);
    const sort = (/** @type {(row: T) => number} */ key) => {
      const sign = head.ariaSort === "descending" ? 1 : -1;
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = sign > 0 ? "ascending" : "descending";
      rows.sort((a, b) => sign * (key(a) - key(b)));
      body.replaceChildren();
      show(ROWS_SHOWN);
    };
    if (sortBy) head.append(button(title, () => sort(sortBy)));
    return head;
  });
  show(ROWS_SHOWN);
  const grid = el("table", { "aria-label": label }, el("thead", {}, el("tr", {}, heads)), body);
  return el("div", { class: "table" }, grid, more);
}

/**
 * @template T
 * @param {string} title @param {(row: T) => number} value @param {(value: number) => string} format
 * @returns {Column<T>}
 */
function numberColumn(title, value, format = String) {
  return { title, cell: (row) => format(value(row)), sortBy: value };
}
