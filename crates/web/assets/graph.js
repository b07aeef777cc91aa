// Sources, nested units and dependencies as a picture, for the dashboard and for a plan.

import { changing, h } from "./dom.js";
import { layOut } from "./layout.js";
import { BOX, STEP, arrow, route, withSharedTrunks } from "./lines.js";
import { icon, keyOf, spell, whereabouts } from "./widgets.js";
/** @import {Link} from "./layout.js" */
/** @import {Id, Related} from "./types.js" */
/** @import {Look} from "./widgets.js" */

/**
 * A quiet box is folded into one with its like sooner. `awaited` has the keys of those that hold it up.
 * @typedef {Related & {look: Look, isQuiet: boolean, href?: string, flag?: string, awaited?: string[]}} Box
 */
/** @typedef {{key: string, box: Box, others: number}} Tile */

const MARGIN = 24;
const FOLDED_FROM = { quiet: 8, other: 30 };
const ZOOMS = [0.4, 0.55, 0.7, 0.85, 1, 1.2];

/** @type {{zoom: number, pointed: string | null, unfolded: Set<string>}} */
const picture = { zoom: ZOOMS.indexOf(1), pointed: null, unfolded: new Set() };

/**
 * @param {Related} related
 * @returns {Link[]}
 */
export function linksTo({ id, parent, sources, dependencies }) {
  /** @type {(ids: Id[], relation: Link["relation"]) => Link[]} */
  const from = (ids, relation) => ids.map((other) => ({ from: keyOf(other), to: keyOf(id), relation }));
  return [...from(dependencies, "dependency"), ...from(parent ? [parent] : [], "parent"), ...from(sources, "source")];
}

/**
 * Many boxes with the same state and links, from which nothing comes, become one.
 * @param {Box[]} boxes
 * @returns {Tile[]}
 */
function fold(boxes) {
  const leading = new Set(boxes.flatMap(linksTo).map((link) => link.from));
  const likeness = (/** @type {Box} */ box) =>
    !leading.has(keyOf(box.id))
      ? `${box.id.kind} ${box.look.label} ${linksTo(box).map((link) => link.from)}`
      : keyOf(box.id);
  return [...Map.groupBy(boxes, likeness)].flatMap(([key, alike]) => {
    const isFolded = alike.length >= FOLDED_FROM[alike[0]?.isQuiet ? "quiet" : "other"] && !picture.unfolded.has(key);
    return isFolded
      ? alike.slice(0, 1).map((box) => ({ key, box, others: alike.length - 1 }))
      : alike.map((box) => ({ key: keyOf(box.id), box, others: 0 }));
  });
}

/**
 * A source or parent that a box shares with one that it comes from needs no line of its own.
 * @param {Link} link
 * @param {Map<string, Link[]>} incoming
 */
function isImplied(link, incoming) {
  if (link.relation === "dependency") return false;
  const others = (incoming.get(link.to) ?? []).filter((other) => other.from !== link.from);
  return others.some((other) => incoming.get(other.from)?.some((it) => it.from === link.from));
}

/**
 * @param {Box[]} boxes Gravest first.
 * @param {string} [current] The key of the box to mark.
 */
export function graph(boxes, current) {
  const tiles = new Map(fold(boxes).map((tile) => [tile.key, tile]));
  const all = [...tiles.values()].flatMap(({ key, box }) => linksTo(box).map((link) => ({ ...link, to: key })));
  const fed = new Set(all.filter((link) => link.relation === "source").map((link) => `${link.from} ${link.to}`));
  const links = all.filter((link) => tiles.has(link.from) && !fed.has(`${link.to} ${link.from}`));
  const cells = layOut([...tiles.keys()], links);
  /** @param {string} key */
  const corner = (key) => ({
    x: MARGIN + (cells.get(key)?.column ?? 0) * STEP.x,
    y: MARGIN + (cells.get(key)?.row ?? 0) * STEP.y,
  });
  const corners = [...tiles.keys()].map(corner);
  const width = Math.max(0, ...corners.map((it) => it.x)) + BOX.width + MARGIN;
  const height = Math.max(0, ...corners.map((it) => it.y)) + BOX.height + MARGIN;
  const incoming = Map.groupBy(links, (link) => link.to);
  const drawn = links.flatMap((link) => {
    const isPointed = [link.from, link.to].includes(picture.pointed ?? "");
    const isAwaited = tiles.get(link.to)?.box.awaited?.includes(link.from) ?? false;
    const classes = [link.relation, isPointed && "pointed", isAwaited && "awaited"].filter(Boolean).join(" ");
    const isShown = isPointed || isAwaited || !isImplied(link, incoming);
    const layer = 2 * Number(isPointed) + Number(isAwaited);
    return isShown ? { layer, classes, points: route(corner(link.from), corner(link.to)) } : [];
  });
  const lines = withSharedTrunks(drawn.sort((a, b) => a.layer - b.layer)).map(arrow);
  const style = { width: `${width}px`, height: `${height}px`, zoom: ZOOMS[picture.zoom] };
  const inOrder = [...tiles.values()]
    .map((tile) => ({ tile, ...corner(tile.key) }))
    .sort((a, b) => a.y - b.y || a.x - b.x);
  return h(
    "div",
    { class: "graph card" },
    h(
      "div",
      { class: "viewport", tabindex: 0, role: "group", "aria-label": "Graph" },
      h(
        "div",
        { class: "canvas", style },
        h("svg", { class: "links", width, height, "aria-hidden": "true" }, lines),
        inOrder.map(({ tile, x, y }) => drawTile(tile, x, y, tile.key === current)),
      ),
    ),
    legend(boxes.some((box) => box.awaited?.length)),
  );
}

/**
 * @param {Tile} tile
 * @param {number} x
 * @param {number} y
 * @param {boolean} isCurrent
 */
function drawTile({ key, box, others }, x, y, isCurrent) {
  const [point, leave] = [changing(() => (picture.pointed = key)), changing(() => (picture.pointed = null))];
  const isSource = box.id.group.startsWith("source.");
  const classes = ["box", box.look.tone, isSource && "source", others && "folded", box.flag && "flagged"];
  const props = {
    key,
    class: classes.filter(Boolean).join(" "),
    style: { left: `${x}px`, top: `${y}px`, width: `${BOX.width}px`, height: `${BOX.height}px` },
    "aria-current": isCurrent && "true",
    onmouseenter: point,
    onfocus: point,
    onmouseleave: leave,
    onblur: leave,
  };
  /** @type {(name: string, detail: string) => import("./dom.js").Child} */
  const face = (name, detail) => [icon(box.look.icon), h("strong", {}, name), h("small", {}, detail)];
  if (others) {
    const onclick = changing(() => picture.unfolded.add(key));
    return h(
      "button",
      { ...props, onclick },
      face(`${(others + 1).toLocaleString("en")} × ${box.id.kind}`, `${box.look.label} · show them`),
    );
  }
  const title = [spell(box.id), box.look.label, box.flag].filter(Boolean).join(", ");
  return h(
    "a",
    { ...props, href: box.href, title, "aria-label": title },
    face(box.id.name, box.isQuiet ? whereabouts(box.id) : `${box.look.label} · ${box.id.kind}`),
    box.flag && h("span", { class: "flag" }, box.flag),
  );
}

/** @param {boolean} hasWaits */
function legend(hasWaits) {
  /** @type {(relation: string, label: string) => import("./dom.js").Child} */
  const sample = (relation, label) =>
    h(
      "span",
      {},
      h(
        "svg",
        { class: "links", width: 24, height: 10 },
        arrow({
          classes: relation,
          points: [
            { x: 0, y: 5 },
            { x: 23, y: 5 },
          ],
        }),
      ),
      label,
    );
  /** @type {(step: number, sign: string, label: string) => import("./dom.js").Child} */
  const zoom = (step, sign, label) =>
    h(
      "button",
      {
        class: "button",
        "aria-label": label,
        disabled: !ZOOMS[picture.zoom + step],
        onclick: changing(() => (picture.zoom += step)),
      },
      sign,
    );
  return h(
    "div",
    { class: "legend" },
    sample("source", "feeds"),
    sample("parent", "declares"),
    sample("dependency", "comes before"),
    hasWaits && sample("awaited", "holds up"),
    h("span", { class: "zoom" }, zoom(-1, "−", "Zoom out"), zoom(1, "+", "Zoom in")),
  );
}
