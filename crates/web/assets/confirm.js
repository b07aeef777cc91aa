// The one dialog. What it shows is fixed when it opens, whatever the cluster does meanwhile.

import { changing, h, redraw } from "./dom.js";
/** @import {Child} from "./dom.js" */

/**
 * Without a `verb`, it only informs. With an empty one, it cannot be confirmed yet.
 * @typedef {{title: string, body: () => Child, verb?: () => string, isDestructive?: boolean, confirmed?: () => void}} Question
 */

/** @type {Question | null} */
let question = null;

/** @param {Question} asked */
export function ask(asked) {
  question = asked;
  redraw();
}

export function dialog() {
  if (!question) return null;
  const { title, body, verb, isDestructive, confirmed } = question;
  const close = () => document.querySelector("dialog")?.close();
  const agree = () => {
    close();
    confirmed?.();
  };
  const created = (/** @type {HTMLDialogElement} */ node) => node.showModal();
  return h(
    "dialog",
    { class: "card", "aria-labelledby": "question", created, onclose: changing(() => (question = null)) },
    h("h2", { id: "question" }, title),
    h("div", { class: "body" }, body()),
    h(
      "footer",
      {},
      h("button", { class: "button", autofocus: true, onclick: close }, verb ? "Cancel" : "Close"),
      verb &&
        h(
          "button",
          { id: "confirm", class: `button ${isDestructive ? "danger" : "primary"}`, disabled: !verb(), onclick: agree },
          verb() || "Nothing is chosen",
        ),
    ),
  );
}
