// The actions that this page has started, each with what its command would print.

import { changing, h, redraw } from "./dom.js";
import { Feed } from "./feed.js";
import { icon, prose } from "./widgets.js";
/** @import {Action} from "./types.js" */

/** Each may hold one of the browser's six connections. */
const MOST_SHOWN = 3;
const SUCCESS_MILLISECONDS = 8000;

/** @typedef {{key: number, title: string, feed: Feed, timer?: number}} Activity */

/** @type {Activity[]} */
let activities = [];
let started = 0;

/**
 * @param {string} title
 * @param {Action} action
 */
export function act(title, action) {
  activities.push({ key: (started += 1), title, feed: new Feed({ call: "act", action }) });
  activities.slice(0, -MOST_SHOWN).forEach(dismiss);
  redraw();
}

/**
 * The action itself goes on, and the terminal tells how it ends.
 * @param {Activity} activity
 */
function dismiss(activity) {
  activity.feed.close();
  activities = activities.filter((it) => it !== activity);
}

export const activityList = () => h("div", { class: "activities", "aria-live": "polite" }, activities.map(toast));

/** @param {Activity} activity */
function toast(activity) {
  const { key, title, feed } = activity;
  const [outcome, entries] = [feed.all("outcome")[0], feed.all("entry")];
  const isCutOff = !outcome && (feed.link === "lost" || feed.link === "denied");
  const error = isCutOff ? "There is no connection to `bowline ui`, so the outcome is not known." : outcome?.error;
  const tone = error ? "bad" : outcome ? "good" : "busy";
  const close = changing(() => dismiss(activity));
  if (tone === "good" && entries.every((it) => it.tone !== "warning"))
    activity.timer ??= setTimeout(close, SUCCESS_MILLISECONDS);
  return h(
    "section",
    { key, class: `toast card ${tone}` },
    h(
      "header",
      {},
      icon(error ? "cross" : outcome ? "check" : "sync"),
      h("strong", {}, title),
      h("button", { class: "bare", "aria-label": "Dismiss", onclick: close }, icon("close")),
    ),
    h(
      "div",
      {},
      entries.map((it) => h("p", { class: it.tone }, prose(it.text))),
      error && h("p", { class: "bad" }, prose(error)),
    ),
  );
}
