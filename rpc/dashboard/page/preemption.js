// The last round of preemption: who has more than is fair, and which containers give way.

import { appLink } from "./apps.js";
import { amountColumn, shareColumns, shareLegend } from "./bars.js";
import { el } from "./dom.js";
import { amount, capitalised, count, counted, duration, moment, sum } from "./format.js";
import { badge, card, empty, heading, notice, tiles, typeChoice } from "./parts.js";
import { isTree, partitionChoice } from "./queues.js";
import { ask } from "./server.js";
import { table, textColumn } from "./table.js";

const CAUSES = { GUARANTEE: "the guarantee of ", BALANCE: "balance with ", INTRA_QUEUE: "its neighbour " };

function balances(rows, type) {
  const columns = [
    ...shareColumns(rows, type, { isTree: isTree() }),
    amountColumn("Pending", "pending", type),
    amountColumn("Ideal", "ideal", type),
    amountColumn("Picked", "chosen", type),
  ];
  return [table({ name: "queues", columns, rows, key: (queue) => queue.path }), shareLegend()];
}

function purpose({ cause, forApp, forQueue }) {
  if (!forApp && !forQueue) return "Its queue has too much";
  return [capitalised(CAUSES[cause]), forApp ? appLink(forApp) : el("bdi", forQueue)];
}

function victimTable(rows, type) {
  const columns = [
    { ...textColumn("Container", (victim) => victim.container), cell: ({ app, container }) => appLink(app, container) },
    textColumn("Queue", (victim) => victim.path),
    textColumn("User", (victim) => victim.user),
    amountColumn("Size", "size", type),
    textColumn("Fate", (victim) => victim.fate, badge),
    textColumn("Kill due", (victim) => moment(victim.killTime)),
    { title: "For", cell: purpose },
  ];
  return table({ name: "victims", columns, rows, key: (victim) => victim.container, none: "This round picked none." });
}

function draw({ absent, time, observeOnly, budget, rows }, { now }) {
  if (absent) return [heading("Preemption"), empty("No round to show", `${capitalised(absent)}.`)];
  const [type, typeControl] = typeChoice(budget);
  const [queues, partitionControl] = partitionChoice(rows.filter((row) => !row.container));
  const victims = rows.filter((row) => row.container);
  const picked = sum(victims.map((victim) => victim.size[type]));
  return [
    heading("Preemption", partitionControl, typeControl),
    observeOnly && notice("warning", "It only observes: no container is warned or killed."),
    tiles(
      ["Last round", `${duration(now - time)} ago`, moment(time)],
      [
        "Containers picked",
        count(victims.length),
        `from ${counted(new Set(victims.map(({ app }) => app)).size, "app")}`,
      ],
      ["They hold", amount(picked, type), `of ${amount(budget[type], type)} that a round may pick`],
    ),
    card("Queues", balances(queues, type)),
    card("Containers", victimTable(victims, type)),
  ];
}

export const preemption = {
  title: "Preemption",
  needsScheduler: true,
  load: (signal) => ask("preemption", signal),
  draw,
};
