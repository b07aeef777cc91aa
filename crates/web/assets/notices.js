// Saying where what is shown is not the whole truth.

import { h } from "./dom.js";
import { icon, notice, prose } from "./widgets.js";
/** @import {Feed} from "./feed.js" */
/** @import {Coverage} from "./types.js" */

/** @param {Coverage[]} some */
const names = (some) => [...new Set(some.map((it) => it.what))].join(", ");

/** @param {Coverage[]} coverage */
export function coverageNotices(coverage) {
  const { down, forbidden, narrowed } = Object.groupBy(coverage, (it) => it.sight);
  const lacksLedgers = [forbidden, narrowed].flat().some((it) => it?.what === "ledgers");
  const ledgers =
    lacksLedgers &&
    "Ledgers are Secrets in the controller's namespace. They have the held deletions, the orphans and the history.";
  return [
    down &&
      notice(
        "bad",
        "warning",
        "Not up to date: what is shown is the last that was known",
        prose(down[0]?.detail ?? ""),
        down.length <= 3 && `This affects ${names(down)}.`,
      ),
    forbidden &&
      notice(
        "plain",
        "lock",
        `Forbidden: ${names(forbidden)}`,
        ledgers,
        h(
          "details",
          {},
          h("summary", {}, "What the cluster said"),
          forbidden.map((it) => h("p", {}, it.detail)),
        ),
      ),
    narrowed &&
      notice(
        "plain",
        "lock",
        `Only namespace ${narrowed[0]?.detail} is shown`,
        prose(
          `Across the cluster, these are forbidden: ${names(narrowed)}. \`bowline ui -n NAMESPACE\` shows another namespace.`,
        ),
        !forbidden && ledgers,
      ),
  ];
}

/**
 * @param {Feed} feed
 * @param {string} failure The title for a call that has failed.
 */
export function feedNotices(feed, failure) {
  const error = feed.all("outcome")[0]?.error;
  return [error && notice("warning", "warning", failure, prose(error)), coverageNotices(feed.all("coverage"))];
}

/**
 * For a feed that has ended early, as a log does when its container stops.
 * @param {Feed} feed
 */
export function retryButton(feed) {
  const isCutShort = feed.all("outcome")[0]?.error || feed.all("coverage").some((it) => it.sight === "down");
  const button = h("button", { class: "button", onclick: () => feed.open() }, icon("sync"), "Try again");
  return feed.link === "ended" && Boolean(isCutShort) && h("div", {}, button);
}

/**
 * Whether having no items means that there are none.
 * @param {Feed} feed
 */
export function isConclusive(feed) {
  const isSeen = feed.all("coverage").every((it) => it.sight === "live");
  return feed.items.size > 0 && isSeen && !feed.all("outcome")[0]?.error;
}

export const loading = (text = "Loading…") => h("p", { class: "loading", role: "status" }, text);
