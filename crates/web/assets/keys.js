// The keyboard's shortcuts.

import { ask } from "./confirm.js";
import { h } from "./dom.js";

/** @type {[string[], string][]} */
const HELP = [
  [["1", "2", "3"], "Overview, graph, decisions"],
  [["/"], "Search"],
  [["j", "k"], "Next and previous row"],
  [["Enter"], "Open it"],
  [["[", "]"], "Previous and next tab"],
  [["Esc"], "Leave the search, or close a dialog"],
  [["?"], "This list"],
];

export function showKeys() {
  const rows = HELP.map(([keys, meaning]) => [
    h(
      "dt",
      {},
      keys.map((key) => h("kbd", {}, key)),
    ),
    h("dd", {}, meaning),
  ]);
  ask({ title: "Keyboard", body: () => h("dl", { class: "keys" }, rows) });
}

/**
 * @param {string} selector
 * @param {(element: Element) => boolean} isCurrent
 * @param {number} step
 */
function neighbour(selector, isCurrent, step) {
  const all = [...document.querySelectorAll(selector)].filter((it) => it instanceof HTMLElement);
  return all[Math.max(0, all.findIndex(isCurrent) + step)];
}

const moveRow = (/** @type {number} */ step) =>
  neighbour("[data-row], .box[href], button.box", (it) => it === document.activeElement, step)?.focus();
const moveTab = (/** @type {number} */ step) =>
  neighbour(".tabs a", (it) => it.hasAttribute("aria-current"), step)?.click();

function focusSearch() {
  const box = document.getElementById("search");
  if (box) return box.focus();
  addEventListener("hashchange", () => setTimeout(() => document.getElementById("search")?.focus()), { once: true });
  location.hash = "#/";
}

/** @type {Record<string, () => unknown>} */
const SHORTCUTS = {
  1: () => (location.hash = "#/"),
  2: () => (location.hash = "#/graph"),
  3: () => (location.hash = "#/decisions"),
  "/": focusSearch,
  j: () => moveRow(1),
  k: () => moveRow(-1),
  "[": () => moveTab(-1),
  "]": () => moveTab(1),
  "?": showKeys,
};

/** @type {Record<string, () => unknown>} */
const WHILE_SEARCHING = {
  Enter: () => moveRow(1),
  ArrowDown: () => moveRow(1),
  Escape: () => document.getElementById("search")?.blur(),
};

/** No shortcut changes the cluster. @param {KeyboardEvent} event */
export function onKey(event) {
  // Some layouts need AltGr, which counts as Ctrl and Alt, for brackets.
  const isChord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (isChord || event.isComposing || document.querySelector("dialog")) return;
  const shortcut = (event.target instanceof HTMLInputElement ? WHILE_SEARCHING : SHORTCUTS)[event.key];
  if (shortcut) {
    event.preventDefault();
    shortcut();
  }
}
