// A unit's objects as a tree, the unhealthy ones first.

import { changing, h } from "./dom.js";
import { following } from "./feed.js";
import { feedNotices, isConclusive, loading, retryButton } from "./notices.js";
import { linkTo } from "./route.js";
import { STATES, badge, chip, empty, keyOf, prose, rank, table } from "./widgets.js";
/** @import {Child} from "./dom.js" */
/** @import {Fleet} from "./fleet.js" */
/** @import {Member, Resource} from "./types.js" */

const PAGE = 300;
let limit = PAGE;

/**
 * @param {Fleet} fleet
 * @param {Resource} unit
 */
export function objectsTab(fleet, unit) {
  const ledger = fleet.ledgerOf(unit);
  if (!ledger && fleet.isLoading) return loading();
  const stamp = ledger?.inventory ?? `${unit.revision} ${unit.state}`;
  const feed = following({ call: "objects", unit: unit.id, ledger: ledger?.namespace ?? null }, stamp);
  const below = Map.groupBy(feed.all("member"), (it) => (it.owner ? keyOf(it.owner) : ""));
  const held = new Set(ledger?.held.rows.map((it) => keyOf(it.id)));
  /** @type {(key: string, depth: number) => {member: Member, depth: number}[]} */
  const branch = (key, depth) =>
    (below.get(key) ?? [])
      .toSorted((a, b) => rank(a.state) - rank(b.state))
      .flatMap((member) => [{ member, depth }, ...branch(keyOf(member.id), depth + 1)]);
  const tree = branch("", 0);
  const rows = tree
    .slice(0, limit)
    .map(({ member: { id, state, message, origin }, depth }) =>
      h(
        "tr",
        { key: keyOf(id), "data-name": id.name, "data-state": state },
        h(
          "td",
          { class: `depth-${depth}` },
          h(
            "div",
            { class: "twig" },
            h("span", { class: "muted" }, id.kind),
            " ",
            h("strong", {}, fleet.find(id) ? linkTo(id) : id.name),
            held.has(keyOf(id)) && chip("Deletion held", "decide"),
          ),
        ),
        h("td", { class: "muted" }, id.namespace),
        h("td", {}, badge(STATES[state]), message && h("small", {}, prose(message))),
        h("td", { class: "revision", title: origin }, origin),
      ),
    );
  /** @type {Child} */
  let body = feed.items.size === 0 && loading();
  if (rows.length > 0) {
    const more = h("button", { class: "button", onclick: changing(() => (limit += 3 * PAGE)) }, "Show more");
    body = h(
      "div",
      { class: "card" },
      table("objects", ["Object", "Namespace", "Health", "Declared in"], rows),
      tree.length > limit && h("footer", {}, `${limit} of ${tree.length.toLocaleString("en")}`, more),
    );
  } else if (isConclusive(feed)) {
    body = empty("list", "No objects", "This unit has applied none.");
  }
  return [feedNotices(feed, "The objects cannot be listed"), retryButton(feed), body];
}
