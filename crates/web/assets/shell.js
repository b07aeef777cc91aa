// What surrounds every page: the way to the others, and which cluster this is.

import { h } from "./dom.js";
import { isProblem } from "./fleet.js";
import { showKeys } from "./keys.js";
import { chip, icon } from "./widgets.js";
/** @import {Child} from "./dom.js" */
/** @import {Feed} from "./feed.js" */
/** @import {Fleet} from "./fleet.js" */
/** @import {Route} from "./route.js" */

const THEME = "bowline-theme";

/** The system's, until the user chooses. */
export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "";
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  if ((localStorage.getItem(THEME) ?? system) === system)
    localStorage.setItem(THEME, system === "dark" ? "light" : "dark");
  else localStorage.removeItem(THEME);
  applyTheme();
}

/**
 * @param {Fleet} fleet
 * @param {Feed["link"]} link
 */
function liveness(fleet, link) {
  if (link === "lost" || link === "denied") return chip("Disconnected", "bad");
  if (fleet.coverage.some((it) => it.sight === "down")) return chip("Out of date", "bad");
  return fleet.isLoading ? chip("Connecting") : chip("Live", "good");
}

/**
 * @param {Fleet} fleet
 * @param {Feed["link"]} link
 * @param {Route} route
 */
export function topBar(fleet, link, route) {
  const { about, decisionCount } = fleet;
  const problems = fleet.resources.filter(isProblem).length;
  /** @type {(page: Route["page"], href: string, ...content: Child[]) => Child} */
  const item = (page, href, ...content) => h("a", { href, "aria-current": route.page === page && "page" }, content);
  return h(
    "header",
    { class: "bar" },
    h("a", { class: "brand", href: "#/" }, icon("knot"), "Bowline"),
    h(
      "nav",
      { "aria-label": "Pages" },
      item("overview", "#/", icon("list"), "Overview", problems > 0 && chip(String(problems), "bad")),
      item("graph", "#/graph", icon("graph"), "Graph"),
      item(
        "decisions",
        "#/decisions",
        icon("hold"),
        "Needs a decision",
        decisionCount > 0 && chip(String(decisionCount), "decide"),
      ),
    ),
    h(
      "div",
      { class: "cluster", title: about?.server },
      h("strong", {}, about?.context ?? about?.server),
      about?.user && h("span", {}, ` as ${about.user}`),
    ),
    h("span", { id: "liveness", role: "status" }, liveness(fleet, link)),
    h(
      "button",
      { class: "bare", id: "theme", title: "Light or dark", "aria-label": "Light or dark", onclick: switchTheme },
      icon("theme"),
    ),
    h("button", { class: "bare", title: "Keyboard", "aria-label": "Keyboard", onclick: showKeys }, icon("question")),
  );
}
