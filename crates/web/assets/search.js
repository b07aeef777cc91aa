// The search that the overview and the graph share.

import { changing, h } from "./dom.js";
import { STATES, icon, spell } from "./widgets.js";
/** @import {Resource} from "./types.js" */

export const search = { text: "" };

/**
 * Those in which each word of the search occurs.
 * @param {Resource[]} resources
 */
export function matching(resources) {
  const words = search.text.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return resources;
  return resources.filter((it) => {
    const text = [spell(it.id), STATES[it.state].label, it.reason, it.revision, it.message].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

export function searchBox() {
  const oninput = changing((/** @type {{target: HTMLInputElement}} */ { target }) => (search.text = target.value));
  const placeholder = "Name, kind, namespace, revision, error";
  return h(
    "label",
    { class: "search" },
    icon("search"),
    h("input", {
      id: "search",
      type: "search",
      "aria-label": "Search",
      autocomplete: "off",
      placeholder,
      value: search.text,
      oninput,
    }),
    h("kbd", {}, "/"),
  );
}
