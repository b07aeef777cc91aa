// The page of `bowline plan -o html`. Its imports are joined to it by `src/standalone.rs`, each from one line.

import { changeRow, doubtNotice, isLoss } from "./changes.js";
import { h, mount } from "./dom.js";
import { graph } from "./graph.js";
import { count, icon, keyOf, spell, whereabouts } from "./widgets.js";
/** @import {Box} from "./graph.js" */
/** @import {Id, Report, State} from "./types.js" */
/** @import {Look} from "./widgets.js" */

/** @type {{title: string, report: Report}} */
const plan = JSON.parse(document.getElementById("plan")?.textContent ?? "");
const changesByUnit = Map.groupBy(plan.report.changes, (change) => keyOf(change.unit));

/**
 * @param {Id} id
 * @param {State} state
 * @returns {Look | undefined}
 */
function lookOf(id, state) {
  const changes = changesByUnit.get(keyOf(id)) ?? [];
  if (state === "failed") return { label: "Broken", tone: "bad", icon: "cross" };
  if (changes.some(isLoss)) return { label: count(changes.length, "change"), tone: "decide", icon: "warning" };
  if (changes.length > 0) return { label: count(changes.length, "change"), tone: "busy", icon: "sync" };
  return state === "ready" ? undefined : { label: "Unknown", tone: "warning", icon: "question" };
}

/** The units, those that the change removes, and their sources. */
function plannedBoxes() {
  const { units, changes } = plan.report;
  const unlinked = { parent: null, sources: [], dependencies: [], state: /** @type {State} */ ("ready") };
  const declarers = new Map(changes.map((change) => [keyOf(change.id), change.unit]));
  const removed = changes.map(({ unit }) => ({ ...unlinked, id: unit, parent: declarers.get(keyOf(unit)) ?? null }));
  const sources = units.flatMap((unit) => unit.sources).map((id) => ({ ...unlinked, id }));
  const all = new Map([...sources, ...removed, ...units].map((it) => [keyOf(it.id), it]));
  /** @type {Box[]} */
  const boxes = [...all].map(([key, it]) => {
    const look = lookOf(it.id, it.state);
    const href = changesByUnit.has(key) ? `#${encodeURIComponent(key)}` : undefined;
    return { ...it, href, isQuiet: !look, look: look ?? { label: "Unchanged", tone: "plain", icon: "check" } };
  });
  return boxes.sort((a, b) => Number(a.isQuiet) - Number(b.isQuiet));
}

function planSections() {
  const { changes, doubts } = plan.report;
  const [touched, untouched] = [doubts.filter((it) => it.isTouched), doubts.filter((it) => !it.isTouched)];
  const losses = changes
    .filter(isLoss)
    .map((it) => ({ ...it, remarks: [[`of ${spell(it.unit)}`, ...it.remarks].join(": ")] }));
  const units = [...changesByUnit].map(([key, own]) =>
    h(
      "section",
      { class: "card", id: encodeURIComponent(key) },
      own[0] && h("h3", {}, own[0].unit.name, h("small", {}, whereabouts(own[0].unit))),
      own.map(changeRow),
    ),
  );
  return {
    first: [
      touched.length > 0 && [h("h2", {}, "Needs a look"), touched.map(doubtNotice)],
      losses.length > 0 && [
        h("h2", {}, "Leaves the cluster, or Git"),
        h("section", { class: "card" }, losses.map(changeRow)),
      ],
    ],
    last: [
      units.length > 0 && [h("h2", {}, "Changes by unit"), units],
      untouched.length > 0 &&
        h(
          "details",
          {},
          h("summary", {}, `${count(untouched.length, "doubt")} that this change does not touch`),
          untouched.map(doubtNotice),
        ),
    ],
  };
}

const [planBoxes, { first: aboveGraph, last: belowGraph }] = [plannedBoxes(), planSections()];
document.title = plan.title;
mount(() =>
  h(
    "main",
    { class: "plan" },
    h("p", { class: "brand" }, icon("knot"), "Bowline"),
    h(
      "header",
      { class: "heading" },
      h("div", {}, h("h1", {}, plan.report.summary), h("p", {}, `${plan.title}. ${plan.report.coverage}`)),
    ),
    aboveGraph,
    h("h2", {}, "Units"),
    graph(planBoxes),
    belowGraph,
  ),
);
