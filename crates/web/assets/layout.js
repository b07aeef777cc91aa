// Where the graph's boxes go: each to the right of all that it comes from, and level with the nearest of those.

/** @typedef {"source" | "parent" | "dependency"} Relation */
/** @typedef {{from: string, to: string, relation: Relation}} Link */
/** @typedef {{column: number, row: number}} Cell */

/**
 * A link that would close a cycle is passed over, as where a unit declares its own source.
 * @param {string[]} keys
 * @param {Link[]} links
 */
function columnsOf(keys, links) {
  const incoming = Map.groupBy(links, (link) => link.to);
  /** @type {Map<string, {column: number, leader?: string}>} */
  const settled = new Map();
  const open = new Set();
  /** @type {(key: string) => {column: number, leader?: string}} */
  const settle = (key) => {
    let best = settled.get(key);
    if (best) return best;
    best = { column: 0 };
    open.add(key);
    for (const { from } of incoming.get(key) ?? []) {
      const column = open.has(from) ? 0 : settle(from).column + 1;
      if (column > best.column) best = { column, leader: from };
    }
    open.delete(key);
    settled.set(key, best);
    return best;
  };
  keys.forEach(settle);
  return settled;
}

/**
 * Earlier keys come higher up.
 * @param {string[]} keys
 * @param {Link[]} links
 * @returns {Map<string, Cell>}
 */
export function layOut(keys, links) {
  const columns = columnsOf(keys, links);
  const followers = Map.groupBy(keys, (key) => columns.get(key)?.leader);
  const outgoing = Map.groupBy(links, (link) => link.from);
  const order = new Map(keys.map((key, index) => [key, index]));
  /** @type {Map<string, number>} */
  const urgencies = new Map();
  /** @type {(key: string) => number} */
  const urgency = (key) => {
    const found = urgencies.get(key) ?? Math.min(order.get(key) ?? 0, ...(followers.get(key) ?? []).map(urgency));
    urgencies.set(key, found);
    return found;
  };
  // A source that leads none, such as a release's chart, goes beside the first that it feeds.
  /** @param {string} key */
  const isAside = (key) => !followers.has(key) && outgoing.get(key)?.some((link) => link.relation === "source");
  /** @param {string | undefined} leader */
  const led = (leader) =>
    (followers.get(leader) ?? []).filter((key) => !isAside(key)).toSorted((a, b) => urgency(a) - urgency(b));

  /** @type {Map<string, Cell>} */
  const cells = new Map();
  const taken = new Set();
  /** @type {(key: string, column: number, row: number) => void} */
  const put = (key, column, row) => {
    cells.set(key, { column, row });
    taken.add(`${column} ${row}`);
  };
  /** @type {(key: string, row: number) => number} */
  const putTree = (key, row) => {
    put(key, columns.get(key)?.column ?? 0, row);
    return Math.max(
      row + 1,
      led(key).reduce((next, follower) => putTree(follower, next), row),
    );
  };
  led(undefined).reduce((row, key) => putTree(key, row), 0);
  for (const key of keys.filter(isAside)) {
    const fed = (outgoing.get(key) ?? []).flatMap((link) => cells.get(link.to) ?? []);
    let { column, row } = fed.toSorted((a, b) => a.column - b.column || a.row - b.row)[0] ?? { column: 1, row: 0 };
    column = Math.max(column - 1, columns.get(key)?.column ?? 0);
    while (taken.has(`${column} ${row}`)) row += 1;
    put(key, column, row);
  }
  return cells;
}
