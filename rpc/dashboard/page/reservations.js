// Each plan over time against its capacity, and its reservations.

import { stackedChart } from "./chart.js";
import { el } from "./dom.js";
import { amount, DAY, duration, HOUR, MINUTE, moment, most } from "./format.js";
import {
  card,
  chosenAmong,
  code,
  empty,
  heading,
  matchingSearch,
  note,
  searchBox,
  selector,
  typeChoice,
} from "./parts.js";
import { planLayers, STEPS } from "./plan.js";
import { ask } from "./server.js";
import { numberColumn, table, textColumn } from "./table.js";

const SPANS = { "1 hour": HOUR, "6 hours": 6 * HOUR, "24 hours": DAY, "7 days": 7 * DAY, "30 days": 30 * DAY };
const WHOLE = "whole plan";
const SPAN_NAMES = ["automatic", ...Object.keys(SPANS), WHOLE];
const LAYERS = { name: ({ name, id }) => name || id, user: ({ user }) => user || "no user" };
const MANY = 50;

// The default comes first. Among many reservations, a few names would colour next to nothing.
const layerNames = (reservations) => (reservations.length > MANY ? ["user", "name"] : ["name", "user"]);

// A reservable queue is known by its leaf for apps without a reservation.
const isReservable = (path, paths) => paths.has(`${path}.${path.split(".").at(-1)}-default`);

async function load(signal, server) {
  const { rows } = await ask("reservations", signal);
  const queues = server.scheduling ? (await ask("queues", signal)).rows.filter((queue) => !queue.partition) : [];
  const capacities = new Map(queues.map((queue) => [queue.path, queue.guaranteed]));
  const plans = new Map(
    [...capacities.keys()].filter((path) => isReservable(path, capacities)).map((path) => [path, []]),
  );
  for (const reservation of rows) {
    if (!plans.has(reservation.plan)) plans.set(reservation.plan, []);
    plans.get(reservation.plan).push({ ...reservation, period: Math.max(0, Number(reservation.period) || 0) });
  }
  return { plans, capacities };
}

// From the first thing held to the last, with two rounds of whatever recurs.
function wholeSpan(reservations, now) {
  const extents = reservations.flatMap(({ period, start, runs }) => {
    const first = Math.max(start, now);
    return period > 0 ? [[first, first + 2 * period]] : runs;
  });
  const latest = Date.UTC(10_000, 0);
  const start = Math.max(
    0,
    extents.reduce((least, [from]) => Math.min(least, from), latest),
  );
  return { start, end: Math.max(start + MINUTE, Math.min(latest, most(extents.map(([, until]) => until)))) };
}

// It starts a little before now, and moves on in strides, so that the chart stands still between them.
function spanAround(now, length) {
  const stride = length / 24;
  const start = (Math.floor(now / stride) - 1) * stride;
  return { start, end: start + length };
}

// Unless the user has chosen, it shows the next day, or the whole plan if that day is empty.
function chartOf(name, reservations, capacity, type, now) {
  const span = chosenAmong("span", SPAN_NAMES);
  const keyOf = LAYERS[chosenAmong("layers", layerNames(reservations))];
  for (const tried of span === "automatic" ? ["24 hours", WHOLE] : [span]) {
    const view = { type, ...(tried === WHOLE ? wholeSpan(reservations, now) : spanAround(now, SPANS[tried])) };
    const layers = planLayers(reservations, view, keyOf);
    if (layers.length > 0)
      return stackedChart({ ...view, name, layers, capacity, now, step: (view.end - view.start) / STEPS });
  }
  return note("None of this resource is reserved in this span.");
}

function reservationTable(reservations, type) {
  const peak = ({ runs }) => most(runs.map(([, , level]) => level[type] ?? 0));
  const columns = [
    textColumn(
      "Reservation",
      ({ id }) => id,
      (id) => el("span.id", id),
    ),
    textColumn("Name", ({ name }) => name),
    textColumn("User", ({ user }) => user),
    textColumn("Window opens", ({ start }) => moment(start)),
    textColumn("Window closes", ({ end }) => moment(end)),
    numberColumn(
      "Repeats every",
      ({ period }) => period,
      (period) => period > 0 && duration(period),
    ),
    numberColumn("Peak", peak, (value) => amount(value, type)),
  ];
  const rows = matchingSearch(reservations, ({ id, name, user }) => [id, name, user]);
  return table({ name: "reservations", columns, rows, key: ({ id }) => id });
}

function planCard(name, reservations, capacity, type, server) {
  if (reservations.length === 0)
    return card(
      name,
      note(
        "Nothing is reserved. ",
        code(`bobbin reserve --queue ${name}`),
        " books some of its ",
        amount(capacity, type),
        ".",
      ),
    );
  return card(
    name,
    chartOf(name, reservations, capacity, type, server.now),
    server.heldByClient && note("Only the ResourceManager knows the plan's capacity."),
    reservationTable(reservations, type),
  );
}

function draw({ plans, capacities }, server) {
  if (plans.size === 0)
    return [
      heading("Reservations"),
      empty(
        "No reservations",
        "A queue takes them once it is ",
        code("reservable"),
        " and the reservation system is on.",
      ),
    ];
  const isUnused = (name) => plans.get(name).length === 0;
  const names = [...plans.keys()].sort().sort((a, b) => isUnused(a) - isUnused(b));
  const plan = chosenAmong("plan", names);
  const reservations = plans.get(plan);
  const [type, typeControl] = typeChoice(capacities.get(plan) ?? reservations[0]?.runs[0]?.[2] ?? {});
  return [
    heading(
      "Reservations",
      searchBox("Id, name or user"),
      selector("Plan", "plan", names, String),
      selector("Span", "span", SPAN_NAMES),
      selector("Colour by", "layers", layerNames(reservations)),
      typeControl,
    ),
    planCard(plan, reservations, capacities.get(plan)?.[type], type, server),
  ];
}

export const reservations = { title: "Reservations", load, draw };
