// The small parts that every page is made of.

import { h } from "./dom.js";
/** @import {Child} from "./dom.js" */
/** @import {Id, State, Tone} from "./types.js" */

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5Z";
const ICONS = {
  check: `${RING}M5.4 8.2l1.8 1.8 3.4-3.8`,
  cross: `${RING}M5.9 5.9l4.2 4.2m0-4.2-4.2 4.2`,
  clock: `${RING}M8 4.8V8l2.2 1.4`,
  pause: `${RING}M6.5 6v4m3-4v4`,
  blocked: `${RING}M5.2 8h5.6`,
  question: `${RING}M6.3 6.4a1.75 1.75 0 1 1 2.5 1.6c-.5.3-.8.6-.8 1.1m0 2.1v.01`,
  warning: "M8 2.2 14.3 13.3H1.7ZM8 6.7v2.8m0 1.9v.01",
  hold: "M8 1.7 13.3 3.6v4.1c0 3.1-2.2 5.4-5.3 6.6-3.1-1.2-5.3-3.5-5.3-6.6V3.6ZM8 5.2v3.1m0 2.2v.01",
  undo: "M5.5 2.8 2.5 5.8l3 3M2.8 5.8h6.7a3.7 3.7 0 0 1 0 7.4H6",
  sync: "M13.3 6.5a5.5 5.5 0 0 0-10-1.3M2.7 9.5a5.5 5.5 0 0 0 10 1.3M3 2.3v3h3m7 8.4v-3h-3",
  lock: "M3.5 7.2h9v6.5h-9ZM5.5 7.2V5a2.5 2.5 0 0 1 5 0v2.2",
  play: "M5 3.2v9.6L12.5 8Z",
  list: "M2.5 4h11m-11 4h11m-11 4h11",
  graph: "M1.7 6.2h3.8v3.6H1.7Zm8.8-4h3.8v3.6h-3.8Zm0 8h3.8v3.6h-3.8ZM5.5 8H8m2.5-4H8v8h2.5",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9Zm3.3 7.8 3.4 3.4",
  theme: `${RING}M8 1.75v12.5M8 5.5h5.5M8 8h6m-6 2.5h5.5`,
  close: "m4 4 8 8m0-8-8 8",
  arrow: "M3 8h10M9.5 4.5 13 8l-3.5 3.5",
  knot: "M8 1v3.2C8 7 12.3 7.6 12.3 11a4.3 4 0 0 1-8.6 0C3.7 7.6 8 7 11.5 3.8M5.3 4.4c1 1.3 3 1.9 4.9 1.8",
};

/** @typedef {keyof typeof ICONS} IconName */
/** @typedef {{label: string, tone: Tone, icon: IconName}} Look */

/**
 * Gravest first.
 * @type {Record<State, Look>}
 */
export const STATES = {
  failed: { label: "Failed", tone: "bad", icon: "cross" },
  missing: { label: "Missing", tone: "bad", icon: "question" },
  conflict: { label: "Conflict", tone: "decide", icon: "warning" },
  held: { label: "Deletion held", tone: "decide", icon: "hold" },
  blocked: { label: "Blocked", tone: "warning", icon: "blocked" },
  rolledBack: { label: "Rolled back", tone: "warning", icon: "undo" },
  deleting: { label: "Deleting", tone: "busy", icon: "clock" },
  progressing: { label: "Progressing", tone: "busy", icon: "clock" },
  forbidden: { label: "Forbidden", tone: "plain", icon: "lock" },
  suspended: { label: "Suspended", tone: "plain", icon: "pause" },
  unknown: { label: "Unknown", tone: "plain", icon: "question" },
  ready: { label: "Ready", tone: "good", icon: "check" },
};
const RANKS = Object.keys(STATES);

/** @param {State} state */
export const rank = (state) => RANKS.indexOf(state);

/** @param {Id} id */
export const keyOf = ({ group, kind, namespace, name }) => `${group}/${kind}/${namespace}/${name}`;

/**
 * As the command line writes it.
 * @param {Id} id
 */
export const spell = ({ kind, namespace, name }) => [kind, namespace, name].filter(Boolean).join("/");

/** @param {Id} id */
export const whereabouts = ({ kind, namespace }) => [kind, namespace].filter(Boolean).join(" · ");

/**
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @param {IconName} name */
export const icon = (name) =>
  h("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: ICONS[name] }));

/** @param {Look} look */
export const badge = (look) => h("span", { class: `badge ${look.tone}` }, icon(look.icon), look.label);

/**
 * @param {string} label
 * @param {Tone} [tone]
 */
export const chip = (label, tone = "plain") => h("span", { class: `chip ${tone}` }, label);

/** @param {string | null} time */
export function age(time) {
  if (!time) return "";
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  const hours = Math.floor(minutes / 60);
  const text =
    minutes < 1 ? "<1m" : hours < 2 ? `${minutes}m` : hours < 48 ? `${hours}h` : `${Math.floor(hours / 24)}d`;
  return h("time", { datetime: time, title: new Date(time).toLocaleString() }, text);
}

const COMMAND_OR_PLACE = /(`[^`\n]+`|(?<![\w./-])[\w./-]{1,200}\.(?:ya?ml|json|tpl|star|j2)(?::\d+){0,2}\b)/;

/**
 * A message, with its commands and its files and lines set off.
 * @param {string} text
 * @returns {Child[]}
 */
export const prose = (text) =>
  text.split(COMMAND_OR_PLACE).map((part, index) => (index % 2 ? h("code", {}, part.replaceAll("`", "")) : part));

/**
 * @param {IconName} picture
 * @param {string} title
 * @param {...Child} advice
 */
export const empty = (picture, title, ...advice) =>
  h("div", { class: "empty" }, icon(picture), h("h2", {}, title), h("p", {}, advice));

/**
 * @param {Tone} tone
 * @param {IconName} picture
 * @param {Child} title
 * @param {...Child} details
 */
export const notice = (tone, picture, title, ...details) =>
  h(
    "div",
    { class: `notice ${tone}` },
    icon(picture),
    h(
      "div",
      {},
      h("strong", {}, title),
      details.map((it) => it && h("p", {}, it)),
    ),
  );

/**
 * @param {string} name
 * @param {string[]} columns
 * @param {Child} rows
 */
export const table = (name, columns, rows) =>
  h(
    "table",
    { class: name },
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        columns.map((it) => h("th", { scope: "col" }, it)),
      ),
    ),
    h("tbody", {}, rows),
  );
