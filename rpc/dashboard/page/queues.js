// Use by queue, against guarantee and maximum.

import { amountColumn, shareColumns, shareLegend } from "./bars.js";
import { card, chosenAmong, heading, matchingSearch, searchBox, selector, typeChoice } from "./parts.js";
import { choice } from "./place.js";
import { ask } from "./server.js";
import { numberColumn, table } from "./table.js";

// The rows of the chosen partition, and its control.
export function partitionChoice(rows) {
  const partitions = [...new Set(rows.map((row) => row.partition))];
  const chosen = chosenAmong("partition", partitions);
  const control = selector("Partition", "partition", partitions, (name) => name || "No label");
  return [rows.filter((row) => row.partition === chosen), control];
}

// Indents mean something only while all the queues stand in their own order.
export const isTree = () => !choice("search") && !choice("queues-order") && !(choice("queues-page") > 1);

export function queueTable(rows, type) {
  const columns = [
    ...shareColumns(rows, type, { isTree: isTree() }),
    amountColumn("Pending", "pending", type),
    numberColumn("Apps", (queue) => queue.apps),
    numberColumn("Containers", (queue) => queue.containers),
  ];
  return [table({ name: "queues", columns, rows, key: (queue) => queue.path }), rows.length > 0 && shareLegend()];
}

export const queues = {
  title: "Queues",
  needsScheduler: true,
  load: (signal) => ask("queues", signal),
  draw({ rows }) {
    const [type, typeControl] = typeChoice(rows[0]?.maximum ?? {});
    const [inPartition, partitionControl] = partitionChoice(rows);
    const found = matchingSearch(inPartition, (queue) => [queue.path]);
    return [
      heading("Queues", searchBox("Find a queue"), partitionControl, typeControl),
      card("", queueTable(found, type)),
    ];
  },
};
