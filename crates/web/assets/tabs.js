// A unit's drift, history, events and logs.

import { rollBack } from "./actions.js";
import { changeRow, doubtNotice } from "./changes.js";
import { changing, h } from "./dom.js";
import { Feed, following } from "./feed.js";
import { feedNotices, isConclusive, loading, retryButton } from "./notices.js";
import { age, chip, empty, icon, notice, prose, table } from "./widgets.js";
/** @import {Child} from "./dom.js" */
/** @import {Fleet} from "./fleet.js" */
/** @import {Entry, Resource, Tone} from "./types.js" */

/** @typedef {(fleet: Fleet, resource: Resource) => Child} Tab */

/** The last comparison. It fetches and dry-runs, so it is made only when asked for. @type {{uid: string, time: Date, feed: Feed} | undefined} */
let comparison;

/** @type {Tab} */
export function driftTab(_fleet, unit) {
  const compare = changing(() => {
    comparison?.feed.close();
    comparison = { uid: unit.uid, time: new Date(), feed: new Feed({ call: "drift", unit: unit.id }) };
  });
  const button = (/** @type {string} */ label) =>
    h("button", { class: "button", onclick: compare }, icon("sync"), label);
  if (comparison?.uid !== unit.uid) {
    return empty(
      "search",
      "Does the cluster differ from the source?",
      "This fetches the source from here, renders it and has the API server dry-run it. Nothing is written.",
      h("br"),
      button("Compare"),
    );
  }
  const { feed, time } = comparison;
  const report = feed.all("report")[0];
  if (feed.link === "opening" || feed.link === "open") return loading("Fetching, rendering and dry-running…");
  const legend = `At ${time.toLocaleTimeString()}, from the cluster to the head of the source. Secret values are masked.`;
  return [
    h("div", { class: "toolbar" }, h("span", { class: "muted" }, legend), button("Compare again")),
    feedNotices(feed, "The comparison has failed"),
    feed.link !== "ended" && notice("warning", "warning", "The comparison was cut off"),
    report?.doubts.map(doubtNotice),
    report && report.changes.length > 0 && h("div", { class: "card" }, report.changes.map(changeRow)),
    report?.changes.length === 0 &&
      report.doubts.length === 0 &&
      empty(
        "check",
        "No drift",
        "The objects are as the source declares them, apart from any fields that the unit ignores or leaves to another manager.",
      ),
  ];
}

/** @type {Record<string, Tone>} */
const RESULT_TONES = { Healthy: "good", Unhealthy: "warning", Failed: "bad" };

/** @type {Tab} */
export function historyTab(fleet, unit) {
  const ledger = fleet.ledgerOf(unit);
  if (ledger?.error) return notice("bad", "cross", "The history is not known", ledger.error);
  if (!ledger?.history.rows.length) {
    if (fleet.isLoading) return loading();
    return ledger || fleet.coverage.some((it) => it.what === "ledgers" && it.sight === "live")
      ? empty("clock", "No deploy is on record", "A revision is listed once it has changed the unit's objects.")
      : empty(
          "lock",
          "The history cannot be read",
          "It is in the unit's ledger, a Secret in the controller's namespace.",
        );
  }
  const rows = ledger.history.rows.map((deploy) => {
    const { number, revision, time, result, state } = deploy;
    const isInForce = state === "Current" || state === "Pinned";
    const props = {
      class: "button",
      "data-row": true,
      disabled: unit.isSuspended,
      title: unit.isSuspended && "Resume the unit first",
      onclick: () => rollBack(unit, ledger, deploy),
    };
    return h(
      "tr",
      { key: number, "data-name": number },
      h("td", {}, h("strong", {}, number)),
      h("td", { class: "revision", title: revision }, revision),
      h("td", {}, chip(result, RESULT_TONES[result])),
      h("td", { class: !isInForce && "muted" }, state),
      h("td", { class: "muted" }, age(time)),
      h("td", {}, !isInForce && h("button", props, icon("undo"), "Roll back…")),
    );
  });
  return h("div", { class: "card" }, table("history", ["Deploy", "Revision", "Result", "State", "Age", ""], rows));
}

/**
 * @param {Feed} feed
 * @param {{failure: string, none: Child, when: (entry: Entry) => Child}} wording
 */
function journal(feed, { failure, none, when }) {
  const entries = feed
    .all("entry")
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time))
    .reverse()
    .slice(0, 500);
  const rows = entries.map((it) =>
    h(
      "tr",
      {},
      h("td", { class: "muted" }, when(it)),
      h("td", {}, chip(it.label, it.tone)),
      h("td", { class: "text" }, prose(it.text)),
    ),
  );
  return [
    feedNotices(feed, failure),
    retryButton(feed),
    rows.length > 0
      ? h("div", { class: "card" }, table("journal", ["When", "What", "Message"], rows))
      : isConclusive(feed)
        ? none
        : feed.items.size === 0 && loading(),
  ];
}

/** @type {Tab} */
export const eventsTab = (_fleet, { id }) =>
  journal(following({ call: "events", resource: id }), {
    failure: "The events cannot be read",
    none: empty("list", "No events", "Kubernetes usually keeps them for an hour. New ones appear here at once."),
    when: (entry) => age(entry.time),
  });

/** @type {Tab} */
export const logsTab = (_fleet, { id }) =>
  journal(following({ call: "logs", resource: id }), {
    failure: "The controller's log cannot be read",
    none: empty(
      "list",
      "Nothing in the log",
      "The controller's latest lines are about other resources. New ones appear here at once.",
    ),
    when: (entry) => h("time", { datetime: entry.time, title: entry.time }, new Date(entry.time).toLocaleTimeString()),
  });
