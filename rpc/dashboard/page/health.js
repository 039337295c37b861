// The first view: alarms, the holder, the store and the members.

import { meter } from "./bars.js";
import { el } from "./dom.js";
import { capitalised, count, counted, duration, MEMORY, moment, percent, size } from "./format.js";
import { badge, card, clipped, code, facts, heading, note, notice, tiles } from "./parts.js";
import { queueTable } from "./queues.js";
import { ask, whoLeads } from "./server.js";
import { numberColumn, table, textColumn } from "./table.js";

function counts({ store }) {
  return tiles(
    ["Live apps", count(store.liveApps), `of ${count(store.apps)} stored`],
    ["Attempts", count(store.attempts), "stored"],
    ["Reservations", count(store.reservations), "stored"],
    ["Tokens", count(store.tokens), "stored"],
  );
}

function holderCard({ holder, heldByClient, leads, scheduling }) {
  if (!holder.name)
    return card("Holder", note("Nobody holds the store. A ResourceManager claims it as it becomes active."));
  return card(
    "Holder",
    facts({
      Name: el("bdi", holder.name),
      Kind: heldByClient ? "A client, such as a ResourceManager" : "The built-in scheduler",
      State: leads && badge(holder.live ? "LIVE" : scheduling ? "WITHOUT_NODES" : "LAPSED"),
      Lease: leads && heldByClient && holder.live && `${duration(holder.leaseLeft)} left`,
      Claims: `${count(holder.claims)} so far`,
    }),
  );
}

function storeCard({ store }) {
  const { recordBytes, quotaBytes } = store;
  return card(
    "Store",
    facts({
      Records: size(recordBytes),
      Quota: [`${percent(recordBytes, quotaBytes)} of ${size(quotaBytes)}`, meter(recordBytes, quotaBytes)],
      Files: `${size(store.fileBytes)}, with ${size(store.freeBytes)} free`,
      History:
        store.historyKept > 0
          ? `${counted(store.historyApps, "app")} in ${size(store.historyBytes)}, kept for ${duration(store.historyKept)}`
          : "Not kept",
      "Set aside": store.setAside > 0 && [count(store.setAside), ". See ", code("bobbin quarantine")],
    }),
  );
}

function serverCard({ version, started, now, configuration, listeners }) {
  return card(
    "Server",
    facts({
      Version: version,
      Up: el("span", { title: `Since ${moment(started)}` }, duration(now - started)),
      Settings: configuration ? clipped(configuration) : "Hadoop's defaults",
      Listens: listeners.map(clipped),
    }),
  );
}

// Only the leader hears how the others stand.
function membersCard({ members, leads }) {
  if (members.length === 0)
    return card("Members", note("This is a single server. ", code("bobbin cluster init"), " starts a cluster."));
  const role = (member) => (member.leads ? "Leader" : member.votes ? "Follower" : "No vote yet");
  const columns = [
    { title: "Name", cell: (member) => clipped(`${member.name}${member.answers ? " (this one)" : ""}`) },
    textColumn("Role", role),
    leads && textColumn("Condition", (member) => member.condition, badge),
    textColumn("Clients reach it at", (member) => member.url),
    leads && numberColumn("Entries behind", (member) => member.lag),
  ];
  return card("Members", table({ name: "members", columns, rows: members, key: (member) => member.name }));
}

export const health = {
  title: "Health",
  load: (signal, server) => (server.leads && server.scheduling ? ask("queues", signal) : { rows: [] }),
  draw({ rows }, server) {
    const top = rows.filter(({ path, partition }) => !partition && path.split(".").length <= 2);
    return [
      heading("Health"),
      !server.leads && notice("warning", "This member does not lead. ", whoLeads(server)),
      server.alarms.map((alarm) => notice("bad", capitalised(alarm))),
      counts(server),
      top.length > 0 && card("Memory by queue", queueTable(top, MEMORY)),
      el("div.columns", { "data-key": "cards" }, holderCard(server), storeCard(server), serverCard(server)),
      membersCard(server),
      server.unimplemented.length > 0 &&
        card(
          "Settings that bobbin does not honour",
          server.unimplemented.map((setting) => note(setting)),
        ),
    ];
  },
};
