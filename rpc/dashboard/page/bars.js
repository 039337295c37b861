// Bars: a part of a whole, and a queue's use against its guarantee and maximum.

import { el } from "./dom.js";
import { amount, most } from "./format.js";
import { badge, clipped } from "./parts.js";
import { numberColumn } from "./table.js";

const along = (part, whole) => `${whole > 0 ? Math.max(0, Math.min(100, (100 * part) / whole)) : 0}%`;
const band = (name, part, whole) => el(`rect.${name}`, { y: 4, height: 10, rx: 2, width: along(part, whole) });

// The figures stand beside each bar, so a screen reader needs none of them.
export const meter = (part, whole) =>
  el("svg.bar", { "aria-hidden": true }, band("track", 1, 1), band("within", part, whole));

function shareBar({ used, guaranteed, maximum }, whole) {
  const x = along(guaranteed, whole);
  return el(
    "svg.bar",
    { "aria-hidden": true },
    band("track", maximum, whole),
    used > guaranteed && band("beyond", used, whole),
    band("within", Math.min(used, guaranteed), whole),
    el("line.guarantee", { x1: x, x2: x, y1: 0, y2: 18 }),
  );
}

export const legendKey = (name, ...text) => el("li", el("span.swatch", { class: name }), text);

export const shareLegend = () =>
  el(
    "ul.legend",
    legendKey("within", "Within the guarantee"),
    legendKey("beyond", "Borrowed"),
    legendKey("guarantee", "Guarantee"),
    legendKey("track", "Up to the maximum"),
  );

function queueName({ path, state }, isTree) {
  const names = isTree ? path.split(".") : [path];
  const indent = names.slice(1).map(() => el("span.indent"));
  return el("span.queue", { title: path }, indent, clipped(names.at(-1)), state && state !== "RUNNING" && badge(state));
}

export const amountColumn = (title, field, type) =>
  numberColumn(
    title,
    (row) => row[field][type] ?? 0,
    (value) => amount(value, type),
  );

// For rows with a path and the amounts used, guaranteed and maximum. All their bars have one scale.
export function shareColumns(queues, type, { isTree = true, use = "Used" } = {}) {
  const whole = most(queues.flatMap((queue) => [queue.used[type], queue.maximum[type]]));
  const share = (queue) => ({
    used: queue.used[type],
    guaranteed: queue.guaranteed[type],
    maximum: queue.maximum[type],
  });
  return [
    { title: "Queue", cell: (queue) => queueName(queue, isTree) },
    { title: "Share", kind: "wide", cell: (queue) => shareBar(share(queue), whole) },
    amountColumn(use, "used", type),
    amountColumn("Guarantee", "guaranteed", type),
    amountColumn("Maximum", "maximum", type),
  ];
}
