// What each button asks first, and what it then has `bowline ui` do.

import { act } from "./activity.js";
import { ask } from "./confirm.js";
import { changing, h } from "./dom.js";
import { count, prose, spell } from "./widgets.js";
/** @import {Deploy, Ledger, Resource} from "./types.js" */

/** @param {Resource} resource */
const subjectOf = ({ id, uid }) => ({ id, uid });

/**
 * @param {Resource} resource
 * @param {boolean} withSource
 */
export function reconcile(resource, withSource) {
  act(`Reconcile ${resource.id.name}`, { verb: "reconcile", subject: subjectOf(resource), withSource });
}

/** @param {Resource} resource */
export function suspend(resource) {
  act(`Suspend ${resource.id.name}`, { verb: "suspend", subject: subjectOf(resource) });
}

/** @param {Resource} resource */
export function resume(resource) {
  const consequence = resource.isUnit
    ? "It deploys the head of its source at once, and prunes what has left it."
    : "It fetches at once, and its units deploy what is new.";
  ask({
    title: `Resume ${spell(resource.id)}?`,
    body: () => h("p", {}, resource.isRolledBack && "This ends the rollback. ", consequence),
    verb: () => "Resume",
    confirmed: () => act(`Resume ${resource.id.name}`, { verb: "resume", subject: subjectOf(resource) }),
  });
}

/**
 * @param {Resource} resource
 * @param {Ledger} ledger
 * @param {Deploy} deploy
 */
export function rollBack(resource, { namespace, history }, deploy) {
  const undone = history.rows.slice(0, history.rows.indexOf(deploy)).filter((it) => it.state !== "Undone");
  const line = (/** @type {Deploy} */ it) =>
    h(
      "li",
      {},
      h("strong", {}, `${it.number}  `, h("code", {}, it.revision)),
      h("small", {}, `${it.result}, deployed ${new Date(it.time).toLocaleString()}`),
    );
  ask({
    title: `Roll back ${spell(resource.id)}?`,
    body: () => [
      h("p", {}, "It goes to:"),
      h("ul", { class: "choices" }, line(deploy)),
      undone.length > 0 && [h("p", {}, "That undoes:"), h("ul", { class: "choices" }, undone.map(line))],
      h(
        "p",
        {},
        "Objects which that revision lacks are pruned as after a commit, and dangerous deletions are held. The unit stays there until its source moves or you resume it.",
      ),
    ],
    verb: () => `Roll back to ${deploy.number}`,
    isDestructive: true,
    confirmed: () =>
      act(`Roll back ${resource.id.name}`, {
        verb: "rollBack",
        subject: subjectOf(resource),
        ledger: namespace,
        seal: history.seal,
        to: deploy.number,
      }),
  });
}

const RELEASES = {
  approve: {
    word: "Delete",
    noun: "object",
    warning: "An approved deletion passes no guard, and cannot be undone. To keep these, revert the commit.",
  },
  deleteOrphans: {
    word: "Delete",
    noun: "orphan",
    warning: "An approved deletion passes no guard, and cannot be undone.",
  },
  forgetOrphans: {
    word: "Forget",
    noun: "orphan",
    warning: "The objects stay as they are, and Bowline lists them no more.",
  },
};

/**
 * @param {keyof typeof RELEASES} verb
 * @param {Ledger} ledger
 */
export function release(verb, ledger) {
  const { word, noun, warning } = RELEASES[verb];
  const { rows, seal } = verb === "approve" ? ledger.held : ledger.orphans;
  const deletes = verb !== "forgetOrphans";
  const chosen = new Set([...rows.keys()].filter((index) => !deletes || !rows[index]?.obstacle));
  const choices = () =>
    rows.map(({ id, reason, loss, obstacle }, index) => {
      const onchange = changing(() => chosen.delete(index) || chosen.add(index));
      return h(
        "li",
        {},
        h(
          "label",
          {},
          h("input", {
            type: "checkbox",
            checked: chosen.has(index),
            disabled: deletes && obstacle !== null,
            onchange,
          }),
          h("strong", {}, spell(id)),
          h("small", {}, prose((deletes && obstacle) || reason)),
          deletes && loss && h("small", { class: "loss" }, `Takes ${loss} with it.`),
        ),
      );
    });
  const summary = () => `${word} ${count(chosen.size, noun)}`;
  ask({
    title: `${word} these ${noun}s of ${spell(ledger.unit)}?`,
    body: () => [h("ul", { class: "choices" }, choices()), h("p", {}, warning)],
    verb: () => (chosen.size > 0 ? summary() : ""),
    isDestructive: deletes,
    confirmed: () =>
      act(summary(), {
        verb,
        choice: { ledger: { unit: ledger.unit, namespace: ledger.namespace }, seal, rows: [...chosen] },
      }),
  });
}
