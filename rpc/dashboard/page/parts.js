// The small pieces that views are made of.

import { el } from "./dom.js";
import { capitalised, MEMORY, typeName } from "./format.js";
import { choice } from "./place.js";

const TONES = {
  good: ["FIT", "FINISHED", "LIVE"],
  busy: ["RUNNING"],
  warning: ["COPYING", "DECOMMISSIONING", "DRAINING", "KILLED", "LAPSED", "STOPPED", "STUCK", "WARNED"],
  bad: ["DAMAGED", "FAILED", "FULL", "LOST", "REFUSED", "UNHEALTHY", "UNREACHABLE"],
};

export const stateName = (state) => capitalised(state.toLowerCase().replaceAll("_", " "));

export function badge(state) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(state));
  return el("span.badge", { class: tone }, stateName(state));
}

export const heading = (title, ...controls) =>
  el("div.heading", { "data-key": "heading" }, el("h1", title), el("div.controls", controls));
export const card = (title, ...body) =>
  el("section.card", { "data-key": `card ${title}` }, title && el("h2", title), body);
export const empty = (title, ...advice) => el("section.card.empty", el("h2", title), el("p", advice));
export const notice = (tone, ...text) => el("p.notice", { class: tone }, text);
export const note = (...text) => el("p.note", text);
export const code = (text) => el("code", text);
// Someone's own text, on one line. It cannot reorder what is around it.
export const clipped = (text) => el("bdi.clipped", { title: text }, text);

// Each is [name, figure, remark].
export function tiles(...all) {
  const tile = ([name, figure, remark]) => el("div.card", el("dt", name), el("dd.figure", figure), el("dd", remark));
  return el("dl.tiles", { "data-key": "tiles" }, all.filter(Boolean).map(tile));
}

// Those without a value are left out.
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value);
  return el(
    "dl.facts",
    given.map(([name, value]) => [el("dt", name), el("dd", value)]),
  );
}

// An address from a record could run a script, unless it is for the web.
export function outsideLink(address, text = address) {
  if (!/^https?:\/\//i.test(address)) return address;
  return el("a", { href: address, rel: "noreferrer" }, text);
}

export const searchBox = (hint) =>
  el("input", { type: "search", name: "search", value: choice("search"), placeholder: hint, "aria-label": hint });

export function matchingSearch(rows, textsOf) {
  const words = choice("search").toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (text) => words.every((word) => text.includes(word));
  return words.length === 0 ? rows : rows.filter((row) => matches(textsOf(row).join("\n").toLowerCase()));
}

// The first of `values` unless the user has chosen another.
export const chosenAmong = (name, values) => values.find((value) => value === choice(name)) ?? values[0];

export function selector(label, name, values, nameOf = capitalised) {
  const chosen = chosenAmong(name, values);
  const options = values.map((value) => el("option", { value, selected: value === chosen }, nameOf(value)));
  return values.length > 1 && el("label", { "data-key": name }, el("span", label), el("select", { name }, options));
}

// The type of resource to show among those of the amounts, and its control.
export function typeChoice(...amounts) {
  const types = [...new Set([MEMORY, ...amounts.flatMap(Object.keys)])];
  return [chosenAmong("type", types), selector("Resource", "type", types, typeName)];
}
