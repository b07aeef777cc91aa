// The answers of `bowline ui`, each a set of items that is kept up to date over one request.

import { redraw } from "./dom.js";
/** @import {Call, Item} from "./types.js" */

const TOKEN = "bowline-token";
const RETRY_MILLISECONDS = 2000;

/** Moves the token out of the address, where it would be bookmarked or copied with a link. */
export function takeToken() {
  const token = /^#token=(\w+)$/.exec(location.hash)?.[1];
  if (token) {
    localStorage.setItem(TOKEN, token);
    history.replaceState(null, "", "#/");
  }
}

export class Feed {
  /** @type {Map<string, Item>} */
  items = new Map();
  /** @type {"opening" | "open" | "ended" | "lost" | "denied"} */
  link = "opening";
  /** Goes up with each change of the items or the link. */
  version = 0;
  #call;
  #request = new AbortController();

  /** @param {Call} [call] Without one, it is the overview. */
  constructor(call) {
    this.#call = call;
    this.open();
  }

  /**
   * @template {Item["is"]} T
   * @param {T} sort
   */
  all(sort) {
    const found = [...this.items].filter(([, item]) => item.is === sort).sort(([a], [b]) => (a < b ? -1 : 1));
    return /** @type {Extract<Item, {is: T}>[]} */ (found.map(([, item]) => item));
  }

  close() {
    this.#request.abort();
  }

  /** What is known stays until the new answer replaces it. */
  async open() {
    this.close();
    this.#request = new AbortController();
    const { signal } = this.#request;
    const link = await this.#read(signal).catch(() => /** @type {const} */ ("lost"));
    if (signal.aborted) return;
    this.link = link;
    this.version += 1;
    redraw();
    // Asking again must never repeat an action.
    const isRepeatable = this.#call?.call !== "act" && this.#call?.call !== "drift";
    if (link !== "ended" && isRepeatable) setTimeout(() => signal.aborted || this.open(), RETRY_MILLISECONDS);
  }

  /**
   * @param {AbortSignal} signal
   * @returns {Promise<Feed["link"]>}
   */
  async #read(signal) {
    const headers = { authorization: `Bearer ${localStorage.getItem(TOKEN)}`, "content-type": "application/json" };
    const route = this.#call ? "/internal/call" : "/internal/overview";
    const response = await fetch(route, { method: "POST", headers, body: JSON.stringify(this.#call), signal });
    if (!response.ok || !response.body) return response.status === 401 ? "denied" : "lost";
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    /** @type {Map<string, Item>} */
    const items = new Map();
    let rest = "";
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      const lines = (rest + piece.value).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) {
        /** @type {{put: Record<string, Item>, drop: string[]}} */
        const { put, drop } = JSON.parse(line);
        for (const key of drop) items.delete(key);
        for (const [key, item] of Object.entries(put)) items.set(key, item);
        if (items.size > 0) this.items = items;
        this.version += 1;
        this.link = "open";
        redraw();
      }
    }
    return items.has("outcome") ? "ended" : "lost";
  }
}

/** @type {Map<string, {feed: Feed, stamp: string, isUsed: boolean}>} */
const followed = new Map();

/**
 * A feed that lasts for as long as each drawing of the page asks for it. A new `stamp` starts it again.
 * @param {Call | undefined} call
 */
export function following(call, stamp = "") {
  const key = JSON.stringify(call ?? null);
  const known = followed.get(key) ?? { feed: new Feed(call), stamp };
  if (known.stamp !== stamp) known.feed.open();
  followed.set(key, { feed: known.feed, stamp, isUsed: true });
  return known.feed;
}

/** Ends the feeds that nothing has asked for since the last call. */
export function closeUnused() {
  for (const [key, entry] of followed) {
    if (!entry.isUsed) {
      entry.feed.close();
      followed.delete(key);
    }
    entry.isUsed = false;
  }
}

// A browser has six connections for all tabs of one address, so a hidden tab gives its own up.
document.addEventListener("visibilitychange", () => {
  for (const { feed } of followed.values()) {
    if (document.hidden) feed.close();
    else feed.open();
  }
});
