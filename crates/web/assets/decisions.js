// What waits for a person: held deletions, ownership conflicts and orphans.

import { release } from "./actions.js";
import { h } from "./dom.js";
import { loading } from "./notices.js";
import { linkTo } from "./route.js";
import { chip, count, empty, keyOf, notice, prose, spell, table, whereabouts } from "./widgets.js";
/** @import {Child} from "./dom.js" */
/** @import {Fleet} from "./fleet.js" */
/** @import {Id, Ledger, Leftover} from "./types.js" */

const MOST_LISTED = 50;

/** @param {Fleet} fleet */
export function decisionsPage(fleet) {
  const broken = fleet.ledgers.filter((ledger) => ledger.error);
  const unseen = fleet.holdingUnseen.map(({ id, message }) =>
    h("section", { class: "card decision" }, unitHeader(fleet, id), h("p", {}, prose(message))),
  );
  const conflicts = [...fleet.conflicts].map(([text, reports]) =>
    h(
      "section",
      { key: text, class: "card decision" },
      h(
        "header",
        {},
        h(
          "h3",
          {},
          reports.map(({ unit }, index) => [index > 0 && " and ", linkTo(unit.id)]),
        ),
      ),
      h("p", {}, prose(text)),
    ),
  );
  return [
    h(
      "header",
      { class: "heading" },
      h("div", {}, h("h1", {}, "Needs a decision"), h("p", {}, "What Bowline will not settle without you")),
    ),
    broken.map((ledger) => notice("bad", "cross", `What ${spell(ledger.unit)} holds is not known`, ledger.error)),
    group(
      "Held deletions",
      fleet.heldCount,
      "These left their source, and deleting them could do harm. Revert the commit to keep them.",
      [fleet.holding.map((it) => heldCard(fleet, it)), unseen],
    ),
    group(
      "Ownership conflicts",
      conflicts.length,
      "Two units declare one object differently. Only a commit settles that.",
      conflicts,
    ),
    group(
      "Orphans",
      fleet.orphanCount,
      "These are still in the cluster, and no unit looks after them.",
      fleet.orphaning.map((it) => orphanCard(fleet, it)),
    ),
    fleet.decisionCount === 0 && broken.length === 0 && nothingToDecide(fleet),
  ];
}

/** @param {Fleet} fleet */
function nothingToDecide({ isLoading, isComplete }) {
  if (isLoading) return loading();
  return isComplete
    ? empty(
        "check",
        "Nothing needs a decision",
        "No deletion is held, no object is in conflict, and there are no orphans.",
      )
    : empty(
        "question",
        "Nothing in what can be seen",
        "There may be held deletions, conflicts or orphans in the rest.",
      );
}

/** @type {(title: string, number: number, explanation: string, cards: Child) => Child} */
const group = (title, number, explanation, cards) =>
  number > 0 && [h("h2", {}, title, chip(String(number))), h("p", { class: "explanation" }, explanation), cards];

/**
 * @param {Fleet} fleet
 * @param {Id} unit
 * @param {...Child} buttons
 */
function unitHeader(fleet, unit, ...buttons) {
  const isThere = fleet.find(unit) !== undefined;
  return h(
    "header",
    {},
    h(
      "h3",
      {},
      isThere ? linkTo(unit) : unit.name,
      h("small", {}, whereabouts(unit)),
      !isThere && fleet.wouldShow(unit) && chip("Deleted"),
    ),
    h("div", { class: "buttons" }, buttons),
  );
}

/** @param {Leftover[]} rows */
function leftovers(rows) {
  const line = (/** @type {Leftover} */ { id, reason, file }) =>
    h(
      "tr",
      {},
      h("td", {}, h("strong", {}, id.name), h("small", {}, whereabouts(id))),
      h("td", {}, prose(reason)),
      h("td", { class: "revision", title: file }, file),
    );
  const rest = rows.length - MOST_LISTED;
  return [
    table("leftovers", ["Object", "Reason", "Was declared in"], rows.slice(0, MOST_LISTED).map(line)),
    rest > 0 && h("footer", {}, `${count(rest, "more object")}. The confirmation lists them all.`),
  ];
}

/** @type {(verb: Parameters<typeof release>[0], ledger: Ledger, label: string, look?: string) => Child} */
const button = (verb, ledger, label, look = "") =>
  h("button", { class: `button ${look}`, "data-row": true, onclick: () => release(verb, ledger) }, label);

/** @type {(fleet: Fleet, ledger: Ledger, rows: Leftover[], ...buttons: Child[]) => Child} */
const card = (fleet, ledger, rows, ...buttons) =>
  rows.length > 0 &&
  h(
    "section",
    { key: `${ledger.namespace} ${keyOf(ledger.unit)}`, class: "card decision" },
    unitHeader(fleet, ledger.unit, buttons),
    leftovers(rows),
  );

/** @type {(fleet: Fleet, ledger: Ledger) => Child} */
export const heldCard = (fleet, ledger) =>
  card(fleet, ledger, ledger.held.rows, button("approve", ledger, "Approve…", "primary"));

/** @type {(fleet: Fleet, ledger: Ledger) => Child} */
export const orphanCard = (fleet, ledger) =>
  card(
    fleet,
    ledger,
    ledger.orphans.rows,
    button("forgetOrphans", ledger, "Forget…"),
    button("deleteOrphans", ledger, "Delete…"),
  );
