// Every unit and source, problems first.

import { changing, h } from "./dom.js";
import { isProblem } from "./fleet.js";
import { loading } from "./notices.js";
import { hrefOf } from "./route.js";
import { matching, search, searchBox } from "./search.js";
import { STATES, age, badge, chip, count, empty, icon, keyOf, notice, prose, table, whereabouts } from "./widgets.js";
/** @import {Fleet} from "./fleet.js" */
/** @import {Resource, Tone} from "./types.js" */

const PAGE = 100;

/** @typedef {{label: string, tone?: Tone, admits: (resource: Resource) => boolean}} Filter */

/** @type {Filter[]} */
const HEALTH = [
  { label: "Problems", tone: "bad", admits: isProblem },
  { label: "In progress", tone: "busy", admits: (it) => it.state === "progressing" || it.state === "deleting" },
  { label: "Suspended", tone: "plain", admits: (it) => it.state === "suspended" },
  { label: "Ready", tone: "good", admits: (it) => it.state === "ready" },
];
/** @type {Filter[]} */
const SORTS = [
  { label: "All", admits: () => true },
  { label: "Units", admits: (it) => it.isUnit },
  { label: "Sources", admits: (it) => !it.isUnit },
];

/** @type {{health?: Filter, sort?: Filter, limit: number}} */
const shown = { sort: SORTS[0], limit: PAGE };

/** @param {Fleet} fleet */
export function overviewPage(fleet) {
  const { resources } = fleet;
  const units = resources.filter((it) => it.isUnit).length;
  const scope = fleet.about?.namespace ? ` in namespace ${fleet.about.namespace}` : "";
  const heading = h(
    "header",
    { class: "heading" },
    h(
      "div",
      {},
      h("h1", {}, verdict(fleet)),
      resources.length > 0 &&
        h("p", {}, `${count(units, "unit")} and ${count(resources.length - units, "source")}${scope}`),
    ),
  );
  if (resources.length === 0) return [heading, callToDecide(fleet), nothing(fleet)];
  const found = matching(resources).filter((it) =>
    [shown.health, shown.sort].every((filter) => filter?.admits(it) ?? true),
  );
  const sorts = SORTS.map((sort) =>
    h(
      "button",
      { "aria-pressed": String(shown.sort === sort), onclick: changing(() => (shown.sort = sort)) },
      sort.label,
    ),
  );
  return [
    heading,
    h(
      "div",
      { class: "tallies" },
      HEALTH.map((filter) => tally(filter, resources)),
    ),
    callToDecide(fleet),
    h("div", { class: "toolbar" }, searchBox(), h("div", { class: "segments" }, sorts)),
    h("div", { class: "card" }, found.length > 0 ? list(fleet, found) : noMatch()),
  ];
}

/** @param {Fleet} fleet */
function verdict({ resources, isComplete }) {
  const problems = resources.filter(isProblem).length;
  if (problems > 0) return count(problems, "problem");
  if (resources.length === 0) return "Overview";
  if (!isComplete) return "No problem in what can be seen";
  return resources.every((it) => it.state === "ready") ? "Everything is ready" : "No problems";
}

/**
 * @param {Filter} filter
 * @param {Resource[]} resources
 */
function tally(filter, resources) {
  const number = resources.filter(filter.admits).length;
  const onclick = changing(() => (shown.health = shown.health === filter ? undefined : filter));
  return h(
    "button",
    {
      class: `tally card ${number > 0 ? filter.tone : "plain"}`,
      "aria-pressed": String(shown.health === filter),
      onclick,
    },
    h("span", {}, filter.label),
    h("strong", {}, number.toLocaleString("en")),
    h("span", { class: "meter" }, h("span", { style: { width: `${Math.ceil((100 * number) / resources.length)}%` } })),
  );
}

/** @param {Fleet} fleet */
function callToDecide({ heldCount }) {
  const title = `${count(heldCount, "deletion")} ${heldCount === 1 ? "is" : "are"} held until you decide`;
  return (
    heldCount > 0 && notice("decide", "hold", h("a", { href: "#/decisions", class: "onward" }, title, icon("arrow")))
  );
}

/**
 * @param {Fleet} fleet
 * @param {Resource[]} found
 */
function list(fleet, found) {
  const more = changing(() => (shown.limit += 4 * PAGE));
  return [
    table(
      "resources",
      ["State", "Name", "Status", "Revision", "Age"],
      found.slice(0, shown.limit).map((it) => row(fleet, it)),
    ),
    found.length > shown.limit &&
      h(
        "footer",
        {},
        `${shown.limit} of ${found.length.toLocaleString("en")}`,
        h("button", { class: "button", onclick: more }, "Show more"),
      ),
  ];
}

/**
 * @param {Fleet} fleet
 * @param {Resource} resource
 */
function row(fleet, resource) {
  const { id, state, message, revision, caveats, since, created } = resource;
  const heldUp = fleet.heldUp.get(keyOf(id));
  return h(
    "tr",
    { key: keyOf(id), "data-name": id.name, "data-state": state },
    h("td", {}, badge(STATES[state])),
    h(
      "td",
      {},
      h("a", { href: hrefOf(id), class: "name", "data-row": true }, id.name),
      h("small", {}, whereabouts(id)),
    ),
    h(
      "td",
      { class: isProblem(resource) ? "status" : "status muted" },
      h(
        "div",
        {},
        heldUp ? chip(`Root cause · holds up ${heldUp}`, "bad") : null,
        caveats.filter(([label]) => label !== STATES[state].label).map(([label]) => chip(label, "warning")),
        prose(message.slice(0, 400)),
      ),
    ),
    h("td", { class: "revision", title: revision }, revision),
    h("td", { class: "muted" }, age(since ?? created)),
  );
}

function noMatch() {
  const clear = changing(() => {
    search.text = "";
    Object.assign(shown, { health: undefined, sort: SORTS[0] });
  });
  return empty(
    "search",
    "Nothing matches",
    h("button", { class: "button", onclick: clear }, "Clear the search and filters"),
  );
}

/**
 * Why there is no unit or source to show.
 * @param {Fleet} fleet
 */
export function nothing({ coverage, isLoading, about }) {
  const kinds = coverage.filter((it) => it.what !== "ledgers");
  if (isLoading) return loading();
  if (kinds.some((it) => it.sight === "down"))
    return empty("warning", "The cluster does not answer", "This page fills in by itself when it does.");
  if (kinds.some((it) => it.sight === "forbidden" || it.sight === "narrowed")) {
    return empty(
      "lock",
      "Nothing that you may see",
      prose(
        "There may be units that your role does not cover. Try `bowline ui -n NAMESPACE`, or ask for the right to list and watch them.",
      ),
    );
  }
  if (kinds.every((it) => it.sight === "absent"))
    return empty(
      "knot",
      "Bowline is not installed here",
      prose("The cluster has none of its CRDs. Run `bowline install`."),
    );
  const place = about?.namespace ? `in namespace ${about.namespace}` : "yet";
  return empty(
    "knot",
    `No units or sources ${place}`,
    prose("Add them with `bowline create source git` and `bowline create kustomization`. They appear here at once."),
  );
}
