// The nodes. All of them come at once, and are searched and sorted here.

import { meter } from "./bars.js";
import { el } from "./dom.js";
import { amount, count, percent, sum, typeName } from "./format.js";
import {
  badge,
  card,
  chosenAmong,
  empty,
  heading,
  matchingSearch,
  searchBox,
  selector,
  stateName,
  tiles,
} from "./parts.js";
import { ask } from "./server.js";
import { numberColumn, table, textColumn } from "./table.js";

const STATES = ["", "RUNNING", "UNHEALTHY", "DECOMMISSIONING", "DECOMMISSIONED", "LOST", "REBOOTED", "SHUTDOWN"];

function totals(rows, types) {
  const running = rows.filter((node) => node.state === "RUNNING");
  const others = STATES.slice(2)
    .map((state) => [rows.filter((node) => node.state === state).length, state])
    .filter(([number]) => number > 0)
    .map(([number, state]) => `${count(number)} ${state.toLowerCase()}`);
  const use = (type) => {
    const [used, total] = ["used", "total"].map((field) => sum(running.map((node) => node[field][type])));
    return [typeName(type), percent(used, total) || "None", `${amount(used, type)} of ${amount(total, type)} in use`];
  };
  return tiles(
    ["Running", count(running.length), others.join(", ") || "and none in trouble"],
    ["Containers", count(sum(rows.map((node) => node.containers))), "on all nodes"],
    ...types.map(use),
  );
}

function usageColumn(type) {
  const used = (node) => node.used[type] ?? 0;
  const text = (node) => `${amount(used(node), type)} of ${amount(node.total[type], type)}`;
  return {
    ...numberColumn(typeName(type), (node) => used(node) / (node.total[type] || 1)),
    cell: (node) => el("span.gauge", text(node), meter(used(node), node.total[type])),
  };
}

function nodeTable(rows, types) {
  const state = chosenAmong("state", STATES);
  const inState = rows.filter((node) => !state || node.state === state);
  const optional = (title, field) => rows.some((node) => node[field]) && textColumn(title, (node) => node[field]);
  return table({
    name: "nodes",
    rows: matchingSearch(inState, (node) => [node.id, node.rack, node.label, node.report]),
    key: (node) => node.id,
    columns: [
      textColumn("Node", (node) => node.id),
      textColumn("State", (node) => node.state, badge),
      textColumn("Rack", (node) => node.rack),
      optional("Label", "label"),
      numberColumn("Containers", (node) => node.containers),
      ...types.map(usageColumn),
      optional("Health report", "report"),
    ],
  });
}

export const nodes = {
  title: "Nodes",
  needsScheduler: true,
  load: (signal) => ask("nodes", signal),
  draw({ rows }) {
    if (rows.length === 0)
      return [
        heading("Nodes"),
        empty(
          "No node has registered",
          "Apps wait until one does. After a restart, each comes back with its next heartbeat.",
        ),
      ];
    const types = Object.keys(rows[0].total);
    const states = selector("State", "state", STATES, (state) => stateName(state) || "Any");
    return [
      heading("Nodes", searchBox("Node, rack or label"), states),
      totals(rows, types),
      card("", nodeTable(rows, types)),
    ];
  },
};
