// A stacked chart over time, against a capacity. Its legend gives the figures of the step that is pointed at.

import { legendKey } from "./bars.js";
import { el, patch } from "./dom.js";
import { amount, DAY, duration, HOUR, MEMORY, MINUTE, moment, most, SECOND, sum, zoneOffset } from "./format.js";
import { clipped } from "./parts.js";

const COLOURS = 8;
const TICKS = 8;
const TICK_LENGTHS = [
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((times) => times * unit)),
  ...[1, 2, 3, 6, 12].map((times) => times * HOUR),
];

const pointed = new Map(); // By a chart's name, so that it outlasts a refresh.

// Of [key, weight] pairs, the keys that get a colour. They are sorted, so that colours seldom change.
export function heaviest(weights) {
  const ranked = weights.filter(([, weight]) => weight > 0).sort((a, b) => b[1] - a[1]);
  const keys = ranked.slice(0, COLOURS).map(([key]) => key);
  return keys.sort();
}

function multiples(length, from, until) {
  const first = Math.ceil(from / length);
  return Array.from({ length: Math.floor(until / length) - first + 1 }, (_, index) => (first + index) * length);
}

function levelTicks(top, type) {
  const power = 10 ** Math.floor(Math.log10(top / 5));
  const decimal = [1, 2, 5, 10].map((times) => times * power).find((length) => length >= top / 5);
  return multiples(Math.max(1, type === MEMORY ? 2 ** Math.ceil(Math.log2(top / 6)) : decimal), 0, top);
}

// Each is [time, label]. Those of the clock fall on round local times.
function timeTicks({ start, end, isElapsed }) {
  const least = (end - start) / TICKS;
  const length = TICK_LENGTHS.find((each) => each >= least) ?? DAY * Math.ceil(least / DAY);
  if (isElapsed) return multiples(length, start, end).map((time) => [time, duration(time)]);
  const offset = zoneOffset(start);
  const day = { day: "numeric", month: "short", year: least > 30 * DAY ? "numeric" : undefined };
  return multiples(length, start + offset, end + offset).map((local) => {
    const date = new Date(local);
    const label =
      local % DAY === 0
        ? date.toLocaleDateString("en-GB", { ...day, timeZone: "UTC" })
        : date
            .toISOString()
            .split("T")[1]
            .slice(0, length < MINUTE ? 8 : 5);
    return [local - offset, label];
  });
}

const changes = ({ values, isRest }) =>
  isRest ? Infinity : values.filter((value, index) => value !== values[index - 1]).length;

// The steadiest layers lie lowest, where they disturb no other. Each is drawn from the floor, which leaves no seams.
function areas({ layers, start, end, step }, top) {
  let levels = layers[0].values.map(() => 0);
  const stack = [...layers].sort((a, b) => changes(a) - changes(b));
  const paths = stack.map(({ values, colour }) => {
    levels = levels.map((level, index) => level + values[index]);
    const outline = levels.map((level, index) => (level === levels[index - 1] ? "" : `H${index}V${1 - level / top}`));
    return el("path", { class: colour, d: `M0 1${outline.join("")}H${levels.length}V1Z` });
  });
  return el("svg", { viewBox: `0 0 ${(end - start) / step} 1`, preserveAspectRatio: "none" }, paths.reverse());
}

const across = (name, y) => el(`line.${name}`, { x1: 0, x2: "100%", y1: y, y2: y });
const upright = (name, x) => el(`line.${name}`, { x1: x, x2: x, y1: 0, y2: "100%" });

function plot(chart, top, pointedTime) {
  const { start, end, type, capacity, now } = chart;
  const x = (time) => `${(100 * (time - start)) / (end - start)}%`;
  const y = (level) => `${100 * (1 - level / top)}%`;
  return el(
    "svg.plot",
    { "aria-hidden": true },
    levelTicks(top, type).map((level) => [
      across("grid", y(level)),
      el("text.level", { x: -8, y: y(level) }, amount(level, type)),
    ]),
    el(
      "g",
      timeTicks(chart).map(([time, label]) => el("text.time", { x: x(time), y: "100%", dy: 18 }, label)),
    ),
    areas(chart, top),
    capacity > 0 && across("capacity", y(capacity)),
    now >= start && now <= end && [upright("now", x(now)), el("text.mark", { x: x(now), y: -5 }, "now")],
    pointedTime !== undefined && upright("cursor", x(pointedTime)),
  );
}

function readout({ layers, type, capacity, start, step, isElapsed }, index, total, isPointed) {
  const time = start + index * step;
  const key = (colour, name, value) => legendKey(colour, name, el("b", amount(value, type)));
  return el(
    "figcaption",
    { "aria-live": isPointed && "polite" },
    el("p", isPointed ? "At " : "Peak at ", isElapsed ? duration(time) : moment(time), el("b", amount(total, type))),
    el(
      "ul.legend",
      layers.map(({ colour, name, values }) => key(colour, clipped(name), values[index])),
      capacity > 0 && key("capacity", "Capacity", capacity),
    ),
  );
}

// Takes { name, type, capacity, start, end, step, now, isElapsed, layers }. A layer is { name, values, isRest }, with a
// value for each step. There must be at least one.
export function stackedChart(given) {
  const layers = given.layers.map((layer, index) => ({ ...layer, colour: layer.isRest ? "rest" : `layer${index}` }));
  const chart = { ...given, layers };
  const totals = layers[0].values.map((_, index) => sum(layers.map(({ values }) => values[index])));
  const peak = totals.indexOf(most(totals));
  const top = 1.06 * Math.max(1, chart.capacity ?? 0, totals[peak]);
  const within = (index) => Math.max(0, Math.min(totals.length - 1, index));
  const shownIndex = () => within(pointed.get(chart.name) ?? peak);

  function contents() {
    const [index, isPointed] = [shownIndex(), pointed.get(chart.name) !== undefined];
    const time = isPointed ? Math.min(chart.end, chart.start + (index + 0.5) * chart.step) : undefined;
    return [el("div.frame", plot(chart, top, time)), readout(chart, index, totals[index], isPointed)];
  }
  function point(event, index) {
    pointed.set(chart.name, index);
    patch(event.currentTarget, contents());
  }
  function onpointermove(event) {
    const { left, width } = event.currentTarget.querySelector(".frame").getBoundingClientRect();
    point(event, Math.floor((((event.clientX - left) / width) * (chart.end - chart.start)) / chart.step));
  }
  function onkeydown(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!move || event.altKey) return;
    event.preventDefault();
    point(event, within(shownIndex() + move * (event.shiftKey ? 20 : 1)));
  }
  const leave = (event) => point(event, undefined);
  const handlers = { onpointermove, onkeydown, onpointerleave: leave, onblur: leave };
  const label = `${chart.name} over time. The arrow keys move through it.`;
  return el("figure.chart", { "data-key": "chart", tabindex: 0, "aria-label": label, ...handlers }, contents());
}
