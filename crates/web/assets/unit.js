// The page of one unit or source.

import { reconcile, resume, suspend } from "./actions.js";
import { heldCard, orphanCard } from "./decisions.js";
import { h } from "./dom.js";
import { neighbourhood } from "./graph-page.js";
import { loading } from "./notices.js";
import { objectsTab } from "./objects.js";
import { hrefOf, linkTo } from "./route.js";
import { driftTab, eventsTab, historyTab, logsTab } from "./tabs.js";
import { STATES, age, badge, count, empty, icon, keyOf, notice, prose, spell, whereabouts } from "./widgets.js";
/** @import {Child} from "./dom.js" */
/** @import {Fleet} from "./fleet.js" */
/** @import {Id, Resource} from "./types.js" */

/** @type {{name: string, label: string, isForUnits?: boolean, show: import("./tabs.js").Tab}[]} */
const TABS = [
  { name: "objects", label: "Objects", isForUnits: true, show: objectsTab },
  { name: "graph", label: "Graph", show: neighbourhood },
  { name: "drift", label: "Drift", isForUnits: true, show: driftTab },
  { name: "history", label: "History", isForUnits: true, show: historyTab },
  { name: "events", label: "Events", show: eventsTab },
  { name: "logs", label: "Logs", show: logsTab },
];

/**
 * @param {Fleet} fleet
 * @param {Id} id
 * @param {string} tabName
 */
export function resourcePage(fleet, id, tabName) {
  const resource = fleet.find(id);
  if (!resource) return absent(fleet, id);
  const tabs = TABS.filter((tab) => resource.isUnit || !tab.isForUnits);
  const current = tabs.find((tab) => tab.name === tabName) ?? tabs[0];
  const ledger = fleet.ledgerOf(resource);
  return [
    h(
      "header",
      { class: "heading" },
      h("div", {}, h("h1", {}, id.name, badge(STATES[resource.state])), h("p", {}, whereabouts(id))),
      h("div", { class: "buttons" }, buttons(resource)),
    ),
    troubles(fleet, resource),
    ledger && heldCard(fleet, ledger),
    h(
      "dl",
      { class: "facts card" },
      facts(fleet, resource).map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value))),
    ),
    h(
      "nav",
      { class: "tabs", "aria-label": "About this resource" },
      tabs.map((tab) => h("a", { href: hrefOf(id, tab.name), "aria-current": tab === current && "page" }, tab.label)),
    ),
    h("div", { key: current?.name, class: "tab" }, current?.show(fleet, resource)),
    ledger &&
      ledger.orphans.rows.length > 0 &&
      current === tabs[0] && [h("h2", {}, "Orphans"), orphanCard(fleet, ledger)],
  ];
}

/**
 * @param {Fleet} fleet
 * @param {Id} id
 */
function absent(fleet, id) {
  if (fleet.isLoading) return loading();
  const back = h("a", { href: "#/" }, "Back to the overview");
  return fleet.wouldShow(id)
    ? empty("question", `${spell(id)} does not exist`, "It may have been deleted. ", back)
    : empty("lock", `${spell(id)} cannot be seen`, "It is outside what this dashboard may read. ", back);
}

/** @param {Resource} resource */
function buttons(resource) {
  const { canReconcile, canSuspend, isSuspended, isRolledBack, sources } = resource;
  /** @type {(label: string, picture: import("./widgets.js").IconName, onclick: () => void, look?: string) => Child} */
  const button = (label, picture, onclick, look = "") =>
    h("button", { class: `button ${look}`, onclick }, icon(picture), label);
  const runs = canReconcile && !isSuspended;
  return [
    canSuspend && !isSuspended && button("Suspend", "pause", () => suspend(resource)),
    (isSuspended || isRolledBack) && button("Resume…", "play", () => resume(resource), isSuspended ? "primary" : ""),
    runs && sources.length > 0 && button("Fetch and reconcile", "sync", () => reconcile(resource, true)),
    runs && button("Reconcile", "sync", () => reconcile(resource, false), "primary"),
  ];
}

/**
 * @param {Fleet} fleet
 * @param {Resource} resource
 */
function troubles(fleet, resource) {
  const { id, state, reason, message, caveats } = resource;
  const look = STATES[state];
  const heldUp = fleet.heldUp.get(keyOf(id));
  const causes = fleet.rootCauses(resource).map((cause) => {
    const found = fleet.find(cause);
    return notice(
      "bad",
      "arrow",
      ["Root cause: ", found ? linkTo(cause, spell(cause)) : spell(cause)],
      found ? prose(found.message) : "It does not exist.",
    );
  });
  const title =
    state === "failed" && reason ? reason.replace(/(?<=[a-z])[A-Z]/g, (it) => ` ${it.toLowerCase()}`) : look.label;
  const text = prose(
    message.toLowerCase().startsWith(`${title.toLowerCase()}:`) ? message.slice(title.length + 1).trim() : message,
  );
  return [
    state !== "ready" &&
      notice(look.tone, look.icon, [title, heldUp ? `, which holds up ${count(heldUp, "other")}` : ""], text),
    causes,
    caveats
      .filter(([label]) => label !== look.label)
      .map(([label, detail]) => notice("warning", "warning", label, prose(detail))),
  ];
}

/**
 * @param {Fleet} fleet
 * @param {Resource} resource
 * @returns {[string, Child][]}
 */
function facts(fleet, { revision, sources, parent, dependencies, since, created, facts: fromSpec }) {
  /** @param {Id[]} ids */
  const links = (ids) =>
    ids.length > 0 && ids.map((id, index) => [index > 0 && ", ", fleet.find(id) ? linkTo(id) : spell(id)]);
  /** @type {[string, Child][]} */
  const all = [
    ["Revision", revision && h("span", { class: "revision" }, revision)],
    ["Source", links(sources)],
    ...fromSpec,
    ["Declared by", links(parent ? [parent] : [])],
    ["Depends on", links(dependencies)],
    ["In this state for", age(since)],
    ["Age", age(created)],
  ];
  return all.filter(([, value]) => value);
}
