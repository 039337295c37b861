// One app, with its attempts.

import { elapsed } from "./apps.js";
import { meter } from "./bars.js";
import { el } from "./dom.js";
import { amount, count, counted, MEMORY, moment } from "./format.js";
import { badge, card, code, empty, facts, heading, outsideLink, stateName } from "./parts.js";
import { place } from "./place.js";
import { ask } from "./server.js";
import { table, textColumn } from "./table.js";

const NO_EXIT_STATUS = -1000;

const own = (text) => text && el("bdi", text);
const spent = (seconds, unit) =>
  seconds < 3600 ? `${count(seconds)} ${unit}-seconds` : `${count(seconds / 3600)} ${unit}-hours`;

function identity(app) {
  return facts({
    Name: own(app.name),
    User: own(app.user),
    Queue: own(app.queue),
    Type: own(app.applicationType),
    Tags: own(app.applicationTags),
    Label: own(app.appNodeLabelExpression),
    Priority: String(app.priority),
    Tracking: outsideLink(app.trackingUrl),
  });
}

function course(app, now) {
  return facts({
    State: badge(app.state),
    Outcome: !["UNDEFINED", app.state].includes(app.finalStatus) && stateName(app.finalStatus),
    Progress: app.state === "RUNNING" && [`${count(app.progress)}%`, meter(app.progress, 100)],
    Started: moment(app.startedTime),
    Launched: moment(app.launchTime),
    Finished: moment(app.finishedTime),
    Elapsed: elapsed(app, now),
    Holds:
      app.runningContainers > 0 &&
      `${amount(app.allocatedMB, MEMORY)} and ${counted(app.allocatedVCores, "vcore")} in ${counted(app.runningContainers, "container")}`,
    "Has used":
      app.memorySeconds > 0 && `${spent(app.memorySeconds / 1024, "GiB")}, ${spent(app.vcoreSeconds, "vcore")}`,
  });
}

function attemptTable(attempts) {
  const rows = attempts.map((parts) => Object.assign({}, ...parts)).reverse();
  const columns = [
    { title: "Attempt", cell: (attempt) => String(attempt.id) },
    { title: "State", cell: (attempt) => badge(attempt.appAttemptState ?? "LIVE") },
    textColumn("Started", (attempt) => moment(attempt.startTime)),
    textColumn("Finished", (attempt) => moment(attempt.finishedTime)),
    textColumn("Master's node", (attempt) => attempt.nodeId),
    { title: "Logs", cell: (attempt) => outsideLink(attempt.logsLink, "Logs") },
    { title: "Exit", kind: "number", cell: ({ exitStatus }) => exitStatus !== NO_EXIT_STATUS && exitStatus },
    { title: "Diagnostics", kind: "wide", cell: ({ diagnostics }) => diagnostics && el("pre", diagnostics) },
  ];
  return table({ name: "attempts", columns, rows, key: (attempt) => attempt.id, none: "It has had no attempt." });
}

export const app = {
  title: "App",
  load: (signal) => ask(`apps/${encodeURIComponent(place().operand)}`, signal),
  draw({ app, attempts }, { now }) {
    if (!app)
      return [
        heading(place().operand),
        empty(
          "There is no such app",
          "It may have been removed. ",
          code("serve --keep-history"),
          " keeps a summary of those.",
        ),
      ];
    return [
      heading(app.id),
      el("div.columns", card("Submission", identity(app)), card("Run", course(app, now))),
      app.diagnostics && card("Diagnostics", el("pre", app.diagnostics)),
      card("Attempts", attemptTable(attempts)),
    ];
  },
};
