// What a plan's reservations hold over a stretch of time, as the layers of a chart.
// It is worked out at each instant when a holding or a step begins, and each step shows its fullest one. So a stack is
// always one that really occurs, and reservations that merely follow each other never seem to overlap.

import { heaviest } from "./chart.js";
import { counted, sum } from "./format.js";

export const STEPS = 480;

const stepStart = ({ start, end }, step) => start + ((end - start) * step) / STEPS;

// In order, with the view's end last. What repeats many times within a step counts once in each.
function instantsOf(reservations, view) {
  const { start, end } = view;
  const times = new Set(Array.from({ length: STEPS + 1 }, (_, step) => stepStart(view, step)));
  for (const { runs, period, start: arrival } of reservations) {
    const stride = period === 0 ? Infinity : period * Math.ceil((end - start) / STEPS / period);
    for (const [from] of runs) {
      const first = period === 0 ? from : from + period * Math.ceil((Math.max(start, arrival) - from) / period);
      for (let time = first; time >= start && time < end; time += stride) times.add(time);
    }
  }
  return Float64Array.from(times).sort();
}

// The index of the first instant from that time on, or else of the last.
function indexOf(instants, time) {
  let low = 0;
  for (let high = instants.length - 1; low < high; ) {
    const middle = (low + high) >> 1;
    if (instants[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Calls visit(first, end, level) for each run of instants at which it holds something.
function eachHolding({ runs, period, start: arrival }, { instants, type }, visit) {
  const instant = (time) => indexOf(instants, time);
  for (const [from, until, { [type]: level = 0 }] of runs) {
    if (period === 0) {
      visit(instant(from), instant(until), level);
      continue;
    }
    // Its times lie within a period, counted from 1970. Repeats that fall between two instants are passed over.
    for (let next = instant(arrival); next < instants.length - 1; ) {
      const shift = period * (Math.floor((instants[next] - until) / period) + 1);
      const last = instant(until + shift);
      visit(Math.max(next, instant(from + shift)), last, level);
      next = Math.max(next + 1, last);
    }
  }
}

function weights(reservations, grid, keyOf) {
  const areas = new Map();
  for (const reservation of reservations) {
    let area = 0;
    eachHolding(reservation, grid, (first, end, level) => {
      area += Math.max(0, grid.instants[end] - grid.instants[first]) * level;
    });
    if (area > 0) areas.set(keyOf(reservation), area + (areas.get(keyOf(reservation)) ?? 0));
  }
  return areas;
}

function levelsOf(reservations, grid) {
  const levels = new Float64Array(grid.instants.length);
  for (const reservation of reservations)
    eachHolding(reservation, grid, (first, end, level) => {
      levels[first] += level;
      levels[Math.max(first, end)] -= level;
    });
  for (let index = 1; index < levels.length; index++) levels[index] += levels[index - 1];
  return levels;
}

function fullestInstants(levels, instants, view) {
  const total = (index) => sum(levels.map((each) => each[index]));
  return Array.from({ length: STEPS }, (_, step) => {
    const [first, end] = [step, step + 1].map((each) => indexOf(instants, stepStart(view, each)));
    const within = Array.from({ length: end - first }, (_, index) => first + index);
    return within.reduce((best, index) => (total(index) > total(best) ? index : best), first);
  });
}

// `view` is { start, end, type }. Reservations with the same key share a layer, which has that name.
export function planLayers(reservations, view, keyOf) {
  const grid = { instants: instantsOf(reservations, view), type: view.type };
  const areas = weights(reservations, grid, keyOf);
  const named = heaviest([...areas]);
  const groups = named.map((name) => ({ name, members: reservations.filter((each) => keyOf(each) === name) }));
  if (areas.size > named.length) {
    const members = reservations.filter((each) => !named.includes(keyOf(each)));
    groups.push({ name: counted(areas.size - named.length, "other"), members, isRest: true });
  }
  const levels = groups.map(({ members }) => levelsOf(members, grid));
  const fullest = fullestInstants(levels, grid.instants, view);
  return groups.map(({ name, isRest }, index) => ({ name, isRest, values: fullest.map((at) => levels[index][at]) }));
}
