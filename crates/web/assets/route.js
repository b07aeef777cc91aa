// Addresses. They are fragments, so the server sees none of them.

import { h } from "./dom.js";
/** @import {Id} from "./types.js" */

/** @typedef {{page: "overview" | "graph" | "decisions"} | {page: "resource", id: Id, tab: string}} Route */

/** @returns {Route} */
export function currentRoute() {
  const [, page, ...rest] = location.hash.split("/");
  if (page === "graph" || page === "decisions") return { page };
  const [group, kind, namespace, name, tab = ""] = rest;
  if (page === "resource" && group && kind && namespace && name)
    return { page, id: { group, kind, namespace, name }, tab };
  return { page: "overview" };
}

/** @param {Id} id */
export function hrefOf({ group, kind, namespace, name }, tab = "") {
  return `#/resource/${[group, kind, namespace, name, tab].filter(Boolean).map(encodeURIComponent).join("/")}`;
}

/** @param {Id} id */
export const linkTo = (id, text = id.name) => h("a", { href: hrefOf(id) }, text);
