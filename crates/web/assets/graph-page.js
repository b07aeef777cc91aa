// The cluster's graph, whole or around some of its resources.

import { changing, h } from "./dom.js";
import { isProblem } from "./fleet.js";
import { graph, linksTo } from "./graph.js";
import { nothing } from "./overview.js";
import { hrefOf } from "./route.js";
import { matching, searchBox } from "./search.js";
import { STATES, empty, keyOf } from "./widgets.js";
/** @import {Fleet} from "./fleet.js" */
/** @import {Box} from "./graph.js" */
/** @import {Id, Resource} from "./types.js" */

let showsOnlyProblems = false;

/** @param {Fleet} fleet */
export function graphPage(fleet) {
  const heading = h(
    "header",
    { class: "heading" },
    h("div", {}, h("h1", {}, "Graph"), h("p", {}, "Sources, nested units and dependencies")),
  );
  if (fleet.resources.length === 0) return [heading, nothing(fleet)];
  const found = matching(fleet.resources).filter((it) => !showsOnlyProblems || isProblem(it));
  const choice = (/** @type {boolean} */ value, /** @type {string} */ label) =>
    h(
      "button",
      { "aria-pressed": String(showsOnlyProblems === value), onclick: changing(() => (showsOnlyProblems = value)) },
      label,
    );
  return [
    heading,
    h(
      "div",
      { class: "toolbar" },
      searchBox(),
      h("div", { class: "segments" }, choice(false, "All"), choice(true, "Problems")),
    ),
    found.length > 0
      ? graph(withOrigins(fleet, found))
      : h("div", { class: "card" }, empty("search", "Nothing matches")),
  ];
}

/**
 * All that a resource comes from, and what comes straight from it.
 * @param {Fleet} fleet
 * @param {Resource} resource
 */
export function neighbourhood(fleet, resource) {
  const key = keyOf(resource.id);
  const followers = fleet.resources.filter((it) => linksTo(it).some((link) => link.from === key));
  const boxes = [...withOrigins(fleet, [resource]), ...followers.map((it) => boxOf(fleet, it.id))];
  const unique = new Map(boxes.map((box) => [keyOf(box.id), box]));
  return graph([...unique.values()], key);
}

/**
 * @param {Fleet} fleet
 * @param {Resource[]} resources
 */
function withOrigins(fleet, resources) {
  const boxes = new Map(resources.map(({ id }) => [keyOf(id), boxOf(fleet, id)]));
  // The loop also visits what it adds.
  for (const { parent, sources, dependencies } of boxes.values()) {
    for (const id of [...sources, ...dependencies, ...(parent && fleet.find(parent) ? [parent] : [])]) {
      if (!boxes.has(keyOf(id))) boxes.set(keyOf(id), boxOf(fleet, id));
    }
  }
  return [...boxes.values()];
}

/**
 * @param {Fleet} fleet
 * @param {Id} id
 * @returns {Box}
 */
function boxOf(fleet, id) {
  const resource = fleet.find(id);
  const flag = fleet.heldUp.has(keyOf(id)) ? "Root cause" : undefined;
  if (!resource) {
    const look = fleet.wouldShow(id) ? STATES.missing : { ...STATES.forbidden, label: "Not visible" };
    return { id, parent: null, sources: [], dependencies: [], look, flag, isQuiet: false };
  }
  const awaited = fleet.awaited(resource).map(keyOf);
  return {
    ...resource,
    look: STATES[resource.state],
    isQuiet: resource.state === "ready",
    href: hrefOf(id),
    flag,
    awaited,
  };
}
