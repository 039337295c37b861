// The page of `bobbin simulate --html`. Its figures are in the document.

import { amountColumn, meter, shareColumns, shareLegend } from "./bars.js";
import { heaviest, stackedChart } from "./chart.js";
import { el, patch } from "./dom.js";
import { amount, count, counted, duration, most, percent, sum, typeName } from "./format.js";
import { badge, card, heading, matchingSearch, note, searchBox, tiles, typeChoice } from "./parts.js";
import { choice, followPlace } from "./place.js";
import { numberColumn, table, textColumn } from "./table.js";

const { cluster, queues, jobs } = JSON.parse(document.getElementById("figures").textContent);
const [root] = queues;
const runLength = cluster.end_ms - cluster.start_ms;

function summary(type) {
  const [mean, total] = [root.use[type].mean, cluster.total[type]];
  return tiles(
    ["Jobs finished", count(root.finished_jobs), `of ${count(root.jobs)}`],
    ["Time taken", duration(runLength), "from the first submission"],
    [
      typeName(type),
      percent(mean, total) || "None",
      `of ${amount(total, type)} on ${counted(cluster.nodes, "node")}, on average`,
    ],
    ["Preempted", count(root.preempted_containers), "containers"],
  );
}

function timeline(type) {
  const leaves = new Map(queues.filter(({ series }) => series).map(({ id, series }) => [id, series[type]]));
  const named = heaviest([...leaves].map(([id, values]) => [id, sum(values)]));
  if (named.length === 0) return note("No container held any.");
  const layers = named.map((name) => ({ name, values: leaves.get(name) }));
  const rest = [...leaves].filter(([id, values]) => !named.includes(id) && sum(values) > 0).map(([, values]) => values);
  if (rest.length > 0) {
    const values = rest[0].map((_, step) => sum(rest.map((each) => each[step])));
    layers.push({ name: counted(rest.length, "other"), values, isRest: true });
  }
  const span = { start: cluster.start_ms, end: cluster.end_ms, step: root.step_ms, isElapsed: true };
  return stackedChart({ ...span, name: "Use by queue", type, layers, capacity: cluster.total[type] });
}

function shares(type) {
  const rows = queues.map((queue) => {
    const { mean, peak } = queue.use[type];
    return { ...queue, path: queue.id, used: { [type]: mean }, peak: { [type]: peak } };
  });
  const columns = [
    ...shareColumns(rows, type, { isTree: !choice("queues-order"), use: "Mean" }),
    amountColumn("Peak", "peak", type),
    numberColumn("Jobs", (queue) => queue.jobs),
    numberColumn("Preempted", (queue) => queue.preempted_containers),
  ];
  return [table({ name: "queues", columns, rows, key: (queue) => queue.id }), shareLegend()];
}

function waits() {
  const rows = queues
    .flatMap((queue) => ["master", "task"].map((kind) => ({ queue: queue.id, kind, ...queue[`${kind}_wait`] })))
    .filter((wait) => wait.count > 0);
  const longest = most(rows.map((wait) => wait.p95_ms));
  const time = (title, field) => numberColumn(title, (wait) => wait[field], duration);
  const columns = [
    textColumn("Queue", (wait) => wait.queue),
    textColumn("Wait of", (wait) => `${wait.kind}s`),
    numberColumn("Count", (wait) => wait.count),
    time("Mean", "mean_ms"),
    time("Median", "median_ms"),
    time("Longest", "max_ms"),
    time("95th percentile", "p95_ms"),
    { title: "", kind: "wide", cell: (wait) => meter(wait.p95_ms, longest) },
  ];
  return table({
    name: "waits",
    columns,
    rows,
    key: (wait) => wait.kind + wait.queue,
    none: "No wait came to an end.",
  });
}

function jobTable() {
  const since = (title, field) =>
    numberColumn(
      title,
      (job) => (job[field] === null ? -1 : job[field] - job.submit_ms),
      (ms) => ms >= 0 && duration(ms),
    );
  const columns = [
    textColumn("Job", (job) => job.id),
    textColumn("Queue", (job) => job.queue ?? ""),
    textColumn("Outcome", (job) => job.outcome, badge),
    numberColumn("Submitted at", (job) => job.submit_ms, duration),
    since("Launched after", "launch_ms"),
    since("Ended after", "end_ms"),
    numberColumn("Preempted", (job) => job.preempted_containers),
    jobs[0].reason && { title: "Reason", kind: "wide", cell: (job) => el("bdi", job.reason) },
  ];
  const rows = matchingSearch(jobs, (job) => [job.id, job.queue, job.outcome]);
  return [
    el("div.controls", searchBox("Job, queue or outcome")),
    jobs.length < root.jobs && note(`Only ${count(jobs.length)} are listed, the unfinished first. --json gives all.`),
    table({ name: "jobs", columns, rows, key: (job) => job.id }),
  ];
}

function drawSimulation() {
  const [type, typeControl] = typeChoice(cluster.total);
  patch(
    document.querySelector("main"),
    heading("Simulation", typeControl),
    summary(type),
    card("Use by queue over time", timeline(type)),
    card("Mean use against guarantee and maximum", shares(type)),
    card("Waits", waits()),
    card("Jobs", jobTable()),
  );
}

followPlace(drawSimulation);
drawSimulation();
