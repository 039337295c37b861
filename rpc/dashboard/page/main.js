// Shows the view that the address names, and keeps it fresh.
// A view is { title, load(signal, health, onProgress), draw(data, health) }, and perhaps `asks`: the choices that its
// load depends on.

import { app } from "./app.js";
import { apps } from "./apps.js";
import { el, patch } from "./dom.js";
import { counted, moment, SECOND } from "./format.js";
import { health } from "./health.js";
import { nodes } from "./nodes.js";
import { heading, note, notice } from "./parts.js";
import { choice, followPlace, place } from "./place.js";
import { preemption } from "./preemption.js";
import { queues } from "./queues.js";
import { reservations } from "./reservations.js";
import { ask, notLeading, notScheduling } from "./server.js";

const VIEWS = new Map(Object.entries({ health, queues, nodes, apps, reservations, preemption }));
const REFRESH_MS = 5 * SECOND;
const REST_FACTOR = 20; // A costly view is refreshed less often, so that it takes a small share of the server.
const TYPING_MS = 150;

const main = document.querySelector("main");
let shown = {}; // { path, question, server, data, failure }
let loading = new AbortController();
let timer;

const section = () => (VIEWS.has(place().view) ? place().view : "health");
const currentView = () => (section() === "apps" && place().operand ? app : VIEWS.get(section()));

function obstacle(view, server) {
  if (view !== health && !server.leads) return notLeading(server);
  return view.needsScheduler && !server.scheduling && notScheduling(server, view.title.toLowerCase());
}

function standing({ server, failure }) {
  if (failure) return ["bad", "Not updating"];
  if (!server) return ["", "Connecting"];
  if (server.alarms.length > 0) return ["bad", counted(server.alarms.length, "alarm")];
  return server.leads ? ["good", "Healthy"] : ["warning", "Not leading"];
}

function drawHeader() {
  const link = ([name, { title }]) =>
    el("a", { href: `#${name}`, "aria-current": name === section() && "page" }, title);
  const [tone, text] = standing(shown);
  patch(
    document.querySelector("header"),
    el("span.brand", el("img", { src: "dashboard/icon.svg", alt: "" }), "bobbin"),
    el("nav", [...VIEWS].map(link)),
    el("span.updated", shown.server && `Updated ${moment(shown.server.now).slice(-8)}`),
    el("a.badge", { class: tone, href: "#health" }, text),
  );
}

function draw() {
  const { server, data, failure } = shown;
  const view = currentView();
  const instead = server && obstacle(view, server);
  const stale = data ? "This is the last answer, and it will ask again." : "It will ask again.";
  document.title = `${view.title} - bobbin`;
  drawHeader();
  patch(
    main,
    el(
      "div",
      { role: "alert", "data-key": "failure" },
      failure && notice("bad", `Cannot update: ${failure}. ${stale}`),
    ),
    data && !instead ? view.draw(data, server) : [heading(view.title), instead || (!failure && note("Loading…"))],
  );
}

async function load(signal, isRefresh) {
  const view = currentView();
  const server = await ask("health", signal);
  const onProgress = (data) => !isRefresh && show({ server, data });
  return { server, data: obstacle(view, server) ? undefined : await view.load(signal, server, onProgress) };
}

function show(news) {
  shown = { ...shown, failure: undefined, ...news };
  draw();
}

const isSelecting = () => !getSelection().isCollapsed && !document.activeElement.matches("input");

async function refresh(isRefresh) {
  if (isRefresh && (document.hidden || isSelecting())) return refreshIn(SECOND, true);
  const { signal } = loading;
  const began = performance.now();
  const news = await load(signal, isRefresh).catch((error) => ({ failure: error.message }));
  if (signal.aborted) return;
  const took = news.failure ? 0 : performance.now() - began;
  refreshIn(Math.max(REFRESH_MS, REST_FACTOR * took), true);
  if (!isRefresh || !isSelecting()) show(news);
  main.removeAttribute("aria-busy");
}

function refreshIn(ms, isRefresh) {
  clearTimeout(timer);
  timer = setTimeout(refresh, ms, isRefresh);
}

function follow() {
  const { path } = place();
  const question = JSON.stringify([path, currentView().asks?.map(choice)]);
  const hasMoved = path !== shown.path;
  if (question !== shown.question) {
    loading.abort();
    loading = new AbortController();
    main.setAttribute("aria-busy", true);
    refreshIn(hasMoved ? 0 : TYPING_MS, false);
  }
  shown = hasMoved ? { path, question, server: shown.server } : { ...shown, question };
  if (hasMoved && main.contains(document.activeElement)) main.focus({ preventScroll: true });
  draw();
}

followPlace(follow);
follow();
