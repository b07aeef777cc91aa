// All units, sources and ledgers, with what follows from them together.

import { keyOf, rank } from "./widgets.js";
/** @import {Feed} from "./feed.js" */
/** @import {Id, Resource} from "./types.js" */

/** @param {Resource} resource */
export const isProblem = ({ state }) => rank(state) <= rank("rolledBack");

export class Fleet {
  /** For the key of each root cause, how many it holds up. @type {Map<string, number>} */
  heldUp = new Map();
  /** @type {Map<string, Id[]>} */
  #causes = new Map();

  /** @param {Feed} feed */
  constructor(feed) {
    this.version = feed.version;
    this.about = feed.all("about")[0];
    this.coverage = feed.all("coverage");
    this.ledgers = feed.all("record");
    const resources = feed.all("resource");
    this.byKey = new Map(resources.map((resource) => [keyOf(resource.id), resource]));
    for (const resource of resources) {
      for (const cause of this.rootCauses(resource).map(keyOf))
        this.heldUp.set(cause, (this.heldUp.get(cause) ?? 0) + 1);
    }
    const weight = (/** @type {Resource} */ it) => this.heldUp.get(keyOf(it.id)) ?? 0;
    /** Problems first, and among those, the ones that hold up most. */
    this.resources = resources.sort(
      (a, b) =>
        weight(b) - weight(a) ||
        rank(a.state) - rank(b.state) ||
        b.caveats.length - a.caveats.length ||
        Number(b.isUnit) - Number(a.isUnit) ||
        (a.id.name < b.id.name ? -1 : Number(a.id.name > b.id.name)),
    );
    this.isLoading = this.coverage.length === 0 || this.coverage.some((it) => it.sight === "loading");
    /** Whether nothing can be wrong that is not shown. */
    this.isComplete =
      feed.link === "open" &&
      !this.isLoading &&
      this.coverage.every((it) => it.sight === "live" || it.sight === "absent");
    this.holding = this.ledgers.filter((ledger) => ledger.held.rows.length > 0);
    this.orphaning = this.ledgers.filter((ledger) => ledger.orphans.rows.length > 0);
    this.conflicted = resources.filter((resource) => resource.conflicts.length > 0);
    const listed = new Set(this.holding.map((ledger) => keyOf(ledger.unit)));
    /** Units whose status tells of a hold that no readable ledger lists. */
    this.holdingUnseen = resources.filter((it) => it.state === "held" && !listed.has(keyOf(it.id)));
    this.heldCount = this.holding.reduce((sum, it) => sum + it.held.rows.length, this.holdingUnseen.length);
    this.orphanCount = this.orphaning.reduce((sum, it) => sum + it.orphans.rows.length, 0);
    /** Both units of a conflict report it. */
    this.conflicts = Map.groupBy(
      this.conflicted.flatMap((unit) => unit.conflicts.map((text) => ({ unit, text }))),
      (it) => it.text,
    );
    this.decisionCount = this.heldCount + this.conflicts.size + this.orphanCount;
  }

  /** @param {Id} id */
  find(id) {
    return this.byKey.get(keyOf(id));
  }

  /** @param {Resource} resource */
  ledgerOf({ id, uid }) {
    return this.ledgers.find((it) => keyOf(it.unit) === keyOf(id) && (it.resource === uid || it.error));
  }

  /**
   * Whether a resource that is not shown is known not to exist.
   * @param {Id} id
   */
  wouldShow({ kind, namespace }) {
    const ofKind = this.coverage.filter((it) => it.what === kind);
    const covers = ofKind.every(
      (it) => ["live", "absent"].includes(it.sight) || (it.sight === "narrowed" && it.detail === namespace),
    );
    return ofKind.length > 0 && covers && (this.about?.namespace ?? namespace) === namespace;
  }

  /**
   * Those that it is waiting for itself.
   * @param {Resource} resource
   */
  awaited({ state, reason, lacksSource, sources, dependencies }) {
    if (state === "suspended") return [];
    const needed = lacksSource ? sources : state === "blocked" || reason === "DependencyCycle" ? dependencies : [];
    return needed.filter((id) => !(this.find(id)?.isUsable ?? !this.wouldShow(id)));
  }

  /**
   * The ends of the chains that it waits for. A cycle has none.
   * @param {Resource} resource
   * @returns {Id[]}
   */
  rootCauses(resource) {
    const key = keyOf(resource.id);
    const known = this.#causes.get(key);
    if (known) return known;
    this.#causes.set(key, []);
    const ends = this.awaited(resource).flatMap((id) => {
      const other = this.find(id);
      return other && this.awaited(other).length > 0 ? this.rootCauses(other) : [id];
    });
    const causes = [...new Map(ends.map((id) => [keyOf(id), id])).values()];
    this.#causes.set(key, causes);
    return causes;
  }
}
