// Tables that sort, and show a page at a time.
// A column is { title, cell(row), value(row), kind }. It sorts if it has a value, and `kind` is its class.

import { el } from "./dom.js";
import { count } from "./format.js";
import { clipped, note } from "./parts.js";
import { addressWith, choice } from "./place.js";

export const PAGE_ROWS = 50;

const collator = new Intl.Collator("en", { numeric: true });

export const textColumn = (title, value, show = clipped) => ({ title, value, cell: (row) => show(value(row)) });
export const numberColumn = (title, value, show = count) => ({ ...textColumn(title, value, show), kind: "number" });
export const unsorted = (column) => ({ ...column, value: undefined });

// The choice is a column's title, after a minus for descending.
function sortedRows(rows, columns, order) {
  const column = columns.find(({ title, value }) => value && title === order.replace(/^-/, ""));
  if (!column) return rows;
  const compare = column.kind === "number" ? (a, b) => a - b : collator.compare;
  const sign = order.startsWith("-") ? -1 : 1;
  return [...rows].sort((a, b) => sign * compare(column.value(a), column.value(b)));
}

function headCell(name, { title, value, kind }) {
  const order = choice(`${name}-order`);
  const turns = kind === "number" ? [`-${title}`, title] : [title, `-${title}`];
  const href = addressWith({ [`${name}-order`]: turns[turns.indexOf(order) + 1], [`${name}-page`]: "" });
  const sort = value && turns.includes(order) && (order === title ? "ascending" : "descending");
  return el("th", { class: kind, scope: "col", "aria-sort": sort }, value ? el("a", { href }, title) : title);
}

// Each link is [text, choices], and leads nowhere without choices.
export function pager(summary, ...links) {
  const link = ([text, choices]) => el("a.button", { href: choices && addressWith(choices) }, text);
  return el("div.pager", el("span", summary), links.map(link));
}

export function table({ name, columns, rows, key, none = "Nothing matches." }) {
  if (rows.length === 0) return note(none);
  const shown = columns.filter(Boolean);
  const last = Math.ceil(rows.length / PAGE_ROWS);
  const page = Math.min(last, Math.max(1, Number.parseInt(choice(`${name}-page`), 10) || 1));
  const [first, end] = [(page - 1) * PAGE_ROWS, Math.min(rows.length, page * PAGE_ROWS)];
  const turn = (to) => to >= 1 && to <= last && { [`${name}-page`]: to };
  const cells = (row) => shown.map(({ cell, kind }) => el("td", { class: kind }, cell(row)));
  const head = shown.map((column) => headCell(name, column));
  const body = sortedRows(rows, shown, choice(`${name}-order`))
    .slice(first, end)
    .map((row) => el("tr", { "data-key": key(row) }, cells(row)));
  const summary = `${count(first + 1)} to ${count(end)} of ${count(rows.length)}`;
  return [
    el("div.scroller", { "data-key": name }, el("table", el("thead", el("tr", head)), el("tbody", body))),
    last > 1 && pager(summary, ["Previous", turn(page - 1)], ["Next", turn(page + 1)]),
  ];
}
