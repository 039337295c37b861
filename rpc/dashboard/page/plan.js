// What a plan's reservations hold over a stretch of time, as the layers of a chart.
// It is worked out at evenly spaced instants, and each step shows its fullest one. So a stack is always one that really
// occurs, and reservations that merely follow each other never seem to overlap.

import { heaviest } from "./chart.js";
import { counted, sum } from "./format.js";

export const STEPS = 480;
const INSTANTS_A_STEP = 10;
const INSTANTS = STEPS * INSTANTS_A_STEP;

// Calls visit(first, end, level) for each run of instants at which it holds something.
function eachHolding({ runs, period, start: arrival }, { start, end, type }, visit) {
  const spacing = (end - start) / INSTANTS;
  const instant = (time) => Math.max(0, Math.min(INSTANTS, Math.ceil((time - start) / spacing)));
  for (const [from, until, { [type]: level = 0 }] of runs) {
    if (period === 0) {
      visit(instant(from), instant(until), level);
      continue;
    }
    // Its times lie within a period, counted from 1970. Repeats that fall between two instants are passed over.
    for (let next = instant(arrival); next < INSTANTS; ) {
      const shift = period * (Math.floor((start + next * spacing - until) / period) + 1);
      const last = instant(until + shift);
      visit(Math.max(next, instant(from + shift)), last, level);
      next = Math.max(next + 1, last);
    }
  }
}

function weights(reservations, view, keyOf) {
  const areas = new Map();
  for (const reservation of reservations) {
    let area = 0;
    eachHolding(reservation, view, (first, end, level) => {
      area += Math.max(0, end - first) * level;
    });
    if (area > 0) areas.set(keyOf(reservation), area + (areas.get(keyOf(reservation)) ?? 0));
  }
  return areas;
}

function levelsOf(reservations, view) {
  const levels = new Float64Array(INSTANTS + 1);
  for (const reservation of reservations)
    eachHolding(reservation, view, (first, end, level) => {
      levels[first] += level;
      levels[Math.max(first, end)] -= level;
    });
  for (let index = 1; index < INSTANTS; index++) levels[index] += levels[index - 1];
  return levels;
}

function fullestInstants(levels) {
  const total = (index) => sum(levels.map((each) => each[index]));
  return Array.from({ length: STEPS }, (_, step) => {
    const instants = Array.from({ length: INSTANTS_A_STEP }, (_, index) => step * INSTANTS_A_STEP + index);
    return instants.reduce((best, index) => (total(index) > total(best) ? index : best));
  });
}

// `view` is { start, end, type }. Reservations with the same key share a layer, which has that name.
export function planLayers(reservations, view, keyOf) {
  const areas = weights(reservations, view, keyOf);
  const named = heaviest([...areas]);
  const groups = named.map((name) => ({ name, members: reservations.filter((each) => keyOf(each) === name) }));
  if (areas.size > named.length) {
    const members = reservations.filter((each) => !named.includes(keyOf(each)));
    groups.push({ name: counted(areas.size - named.length, "other"), members, isRest: true });
  }
  const levels = groups.map(({ members }) => levelsOf(members, view));
  const fullest = fullestInstants(levels);
  return groups.map(({ name, isRest }, index) => ({ name, isRest, values: fullest.map((at) => levels[index][at]) }));
}
