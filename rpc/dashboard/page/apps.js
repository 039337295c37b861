// The apps, newest first. The server searches a stretch at a time, and is asked again until a page is full.

import { el } from "./dom.js";
import { amount, count, counted, duration, MEMORY, moment } from "./format.js";
import { badge, card, chosenAmong, code, empty, heading, note, searchBox, selector } from "./parts.js";
import { choice } from "./place.js";
import { ask } from "./server.js";
import { numberColumn, PAGE_ROWS, pager, table, textColumn, unsorted } from "./table.js";

const STATES = {
  any: "",
  live: "NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING",
  accepted: "ACCEPTED",
  running: "RUNNING",
  finished: "FINISHED",
  failed: "FAILED",
  killed: "KILLED",
};

export const appLink = (id, text = id) => el("a.id", { href: `#apps/${id}` }, text);
export const elapsed = ({ startedTime, finishedTime }, now) =>
  startedTime > 0 && duration(Math.round(((finishedTime || now) - startedTime) / 1000) * 1000);

async function load(signal, _, onProgress) {
  const [cursor, after = ""] = choice("page").split(".");
  const filter = { search: choice("search"), states: STATES[chosenAmong("state", Object.keys(STATES))] };
  const found = { rows: [], read: 0, next: { cursor, after } };
  for (;;) {
    const limit = Math.max(1, PAGE_ROWS - found.rows.length);
    const stretch = await ask(`apps?${new URLSearchParams({ ...filter, ...found.next, limit })}`, signal);
    Object.assign(found, {
      rows: [...found.rows, ...stretch.apps],
      read: found.read + stretch.read,
      next: stretch.next,
    });
    if (!found.next || found.rows.length >= PAGE_ROWS) return found;
    onProgress({ ...found, isPartial: true });
  }
}

function appTable(rows, now) {
  const state = (app) => [badge(app.state), app.failed && app.state === "FINISHED" && badge("FAILED")];
  const columns = [
    textColumn("App", (app) => app.id, appLink),
    textColumn("Name", (app) => app.name),
    textColumn("User", (app) => app.user),
    textColumn("Queue", (app) => app.queue),
    { title: "State", cell: state },
    textColumn("Started", (app) => app.startedTime, moment),
    { title: "Elapsed", kind: "number", cell: (app) => elapsed(app, now) },
    rows.some((app) => app.allocatedMB) &&
      numberColumn(
        "Memory",
        (app) => app.allocatedMB,
        (held) => held > 0 && amount(held, MEMORY),
      ),
  ];
  return table({ name: "apps", columns: columns.filter(Boolean).map(unsorted), rows, key: (app) => app.id });
}

function draw({ rows, read, next, isPartial }, { now, store }) {
  const head = heading(
    "Apps",
    searchBox("Id, name, user, queue or tag"),
    selector("State", "state", Object.keys(STATES)),
  );
  if (rows.length === 0 && store.apps + store.historyApps === 0 && !choice("search"))
    return [
      head,
      empty("No apps", "They appear as a ResourceManager stores them, or after ", code("bobbin submit"), "."),
    ];
  const older = !isPartial && next && { page: `${next.cursor}.${next.after}` };
  const summary = isPartial ? `Searching: ${count(read)} read so far…` : `${counted(rows.length, "app")}, newest first`;
  return [
    head,
    card(
      "",
      rows.length > 0 ? appTable(rows, now) : !isPartial && note(`No ${choice("page") && "older "}app matches.`),
      pager(summary, ["Newest", choice("page") && { page: "" }], ["Older", older]),
    ),
  ];
}

export const apps = { title: "Apps", asks: ["search", "state", "page"], load, draw };
