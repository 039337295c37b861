// Asks the server, and says why it may have nothing to show.

import { el } from "./dom.js";
import { clipped, code, empty } from "./parts.js";

const PATIENCE_MS = 30_000; // Or a server that had gone silent would look healthy for ever.

export async function ask(path, abandoned) {
  const signal = AbortSignal.any([abandoned, AbortSignal.timeout(PATIENCE_MS)]);
  // A page may be opened with a password in its address, which fetch refuses to inherit.
  const response = await fetch(new URL(`api/${path}`, location.origin + location.pathname), { signal });
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => undefined);
  throw new Error(refusal?.RemoteException.message.replace(/^java\S+ /, "") ?? `status ${response.status}`);
}

export function whoLeads({ members }) {
  const leader = members.find((member) => member.leads && !member.answers);
  if (!leader) return "No leader is known. One needs a majority of the members.";
  return ["The leader is ", el("b", clipped(leader.name)), ", which clients reach at ", code(leader.url), "."];
}

export const notLeading = (health) => empty("Only the leader shows this", whoLeads(health));

export function notScheduling({ heldByClient, holder }, subject) {
  if (!heldByClient)
    return empty("The scheduler has not started", `It shows ${subject} once a node registers or an app is submitted.`);
  return empty(
    "A ResourceManager schedules this cluster",
    holder.name ? [el("b", clipped(holder.name)), " holds the store. "] : "One was the last to hold the store. ",
    `Its records say nothing of ${subject}, so look at its own web page. Its apps and reservations are here.`,
  );
}
