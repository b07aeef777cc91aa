// Changes with their diffs, for a plan and for a unit's drift.

import { h } from "./dom.js";
import { chip, notice, prose, spell } from "./widgets.js";
/** @import {Change, Doubt, Tone} from "./types.js" */

/** @type {Record<string, Tone>} */
const ACTION_TONES = {
  create: "good",
  update: "warning",
  move: "busy",
  delete: "bad",
  hold: "decide",
  orphan: "decide",
};
/** @type {Record<string, string>} */
const LINE_CLASSES = { "+": "added", "-": "removed" };

/** @param {Change} change */
export const isLoss = (change) => ["delete", "hold", "orphan"].includes(change.action);

/** @param {Change} change */
export function changeRow({ action, id, origin, remarks, lines }) {
  return h(
    "div",
    { class: "change" },
    h("header", {}, chip(action, ACTION_TONES[action]), h("strong", {}, spell(id)), origin && h("code", {}, origin)),
    remarks.map((remark) => h("p", {}, prose(remark))),
    lines.length > 0 &&
      h(
        "pre",
        { class: "diff" },
        lines.map(([sign, text]) => h("span", { class: LINE_CLASSES[sign] }, `${sign} ${text}\n`)),
      ),
  );
}

/** @param {Doubt} doubt */
export function doubtNotice({ label, subject, origin, message }) {
  const isGrave = ["breaks", "broken", "conflict"].includes(label);
  const title = [`${spell(subject)}: ${label} `, origin && h("code", {}, origin)];
  return notice(isGrave ? "bad" : "warning", isGrave ? "cross" : "question", title, prose(message));
}
