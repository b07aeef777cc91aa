// The dashboard's entry point.

import { activityList } from "./activity.js";
import { dialog } from "./confirm.js";
import { decisionsPage } from "./decisions.js";
import { h, mount, redraw } from "./dom.js";
import { closeUnused, following, takeToken } from "./feed.js";
import { Fleet, isProblem } from "./fleet.js";
import { graphPage } from "./graph-page.js";
import { onKey } from "./keys.js";
import { coverageNotices } from "./notices.js";
import { overviewPage } from "./overview.js";
import { currentRoute } from "./route.js";
import { applyTheme, topBar } from "./shell.js";
import { resourcePage } from "./unit.js";
import { empty, keyOf, notice, prose } from "./widgets.js";
/** @import {Route} from "./route.js" */

const AGE_MILLISECONDS = 20_000;
const PAGES = { overview: overviewPage, graph: graphPage, decisions: decisionsPage };

/** @type {Fleet | undefined} */
let latest;

/**
 * @param {Fleet} fleet
 * @param {import("./feed.js").Feed["link"]} link
 * @param {Route} route
 */
function content(fleet, link, route) {
  if (link === "denied") {
    return empty(
      "lock",
      "Open the address that bowline ui printed",
      prose("It has a token, which is new each time that `bowline ui` starts."),
    );
  }
  const lost =
    link === "lost" &&
    notice(
      "bad",
      "warning",
      "Disconnected: what is shown is the last that was known",
      prose("`bowline ui` does not answer. If it has stopped, start it again and open the address that it prints."),
    );
  return [
    lost || coverageNotices(fleet.coverage),
    route.page === "resource" ? resourcePage(fleet, route.id, route.tab) : PAGES[route.page](fleet),
  ];
}

function page() {
  const [feed, route] = [following(undefined), currentRoute()];
  const fleet = latest?.version === feed.version ? latest : new Fleet(feed);
  latest = fleet;
  const problems = fleet.resources.filter(isProblem).length;
  const place = [route.page === "resource" && route.id.name, fleet.about?.context, "Bowline"]
    .filter(Boolean)
    .join(" · ");
  document.title = problems > 0 ? `(${problems}) ${place}` : place;
  const key = route.page === "resource" ? keyOf(route.id) : route.page;
  const created = (/** @type {HTMLElement} */ main) => {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  };
  const main = h("main", { key, class: `${route.page}-page`, tabindex: -1, created }, content(fleet, feed.link, route));
  closeUnused();
  return [topBar(fleet, feed.link, route), main, dialog(), activityList()];
}

takeToken();
applyTheme();
mount(page);
addEventListener("hashchange", () => {
  takeToken();
  redraw();
});
addEventListener("keydown", onKey);
setInterval(redraw, AGE_MILLISECONDS);
