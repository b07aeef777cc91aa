// The graph's lines, which run in the gaps between its boxes.

import { h } from "./dom.js";

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{classes: string, points: Point[]}} Line */

export const BOX = { width: 196, height: 48 };
export const STEP = { x: 244, y: 66 };
const RADIUS = 8;

/**
 * A line that passes a column runs between the rows: behind a box, it would seem to end there.
 * @param {Point} from
 * @param {Point} to
 * @returns {Point[]}
 */
export function route(from, to) {
  const [start, end] = [
    { x: from.x + BOX.width, y: from.y + BOX.height / 2 },
    { x: to.x - 2, y: to.y + BOX.height / 2 },
  ];
  const [out, into] = [start.x + 12, end.x - 14];
  if (to.x - from.x === STEP.x) return [start, { x: start.x + 22, y: start.y }, { x: start.x + 22, y: end.y }, end];
  const lane = end.y + STEP.y / 2;
  return [start, { x: out, y: start.y }, { x: out, y: lane }, { x: into, y: lane }, { x: into, y: end.y }, end];
}

/**
 * Lines that leave a box alike share their trunk. A thousand, each drawn in full, would take seconds to paint.
 * @param {Line[]} lines
 * @returns {Line[]}
 */
export function withSharedTrunks(lines) {
  /** @param {Line} line */
  const drop = ({ points: [, top, bottom] }) => (bottom?.y ?? 0) - (top?.y ?? 0);
  const trunks = Map.groupBy(lines, (it) => JSON.stringify([it.classes, it.points[1], Math.sign(drop(it))]));
  return [...trunks.values()].flatMap((alike) =>
    alike
      .sort((a, b) => Math.abs(drop(a)) - Math.abs(drop(b)))
      .map((line, index) => {
        const fork = alike[index - 1]?.points[2];
        if (!fork) return line;
        const start = { x: fork.x, y: fork.y - Math.sign(drop(line)) * RADIUS };
        return { ...line, points: [start, ...line.points.slice(2)] };
      }),
  );
}

/** @param {Line} line Its last stretch runs to the right. */
export function arrow({ classes, points }) {
  /** @type {(from: Point, to: Point) => string} */
  const near = (from, to) => {
    const step = (/** @type {number} */ length) => Math.sign(length) * Math.min(RADIUS, Math.abs(length) / 2);
    return `${from.x + step(to.x - from.x)} ${from.y + step(to.y - from.y)}`;
  };
  const stretches = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (before && after) return `L${near(point, before)}Q${point.x} ${point.y} ${near(point, after)}`;
    return `${before ? "L" : "M"}${point.x} ${point.y}`;
  });
  const head = `M${points.at(-1)?.x} ${points.at(-1)?.y}m-5 -4 5 4 -5 4`;
  return h("g", { class: classes }, h("path", { d: stretches.join("") }), h("path", { class: "head", d: head }));
}
