// The types of `src/view.rs` and `src/call.rs`, for the type checker. No page loads this file.

/** @typedef {{group: string, kind: string, namespace: string, name: string}} Id */

/**
 * @typedef {"failed" | "conflict" | "held" | "blocked" | "rolledBack" | "deleting" | "progressing" | "suspended"
 *   | "ready" | "missing" | "forbidden" | "unknown"} State
 */

/** @typedef {"plain" | "good" | "warning" | "bad" | "decide" | "busy"} Tone */

/** @typedef {{is: "about", context: string | null, server: string, user: string | null, namespace: string | null}} About */

/**
 * @typedef {object} Coverage
 * @property {"coverage"} is
 * @property {string} what
 * @property {"loading" | "live" | "narrowed" | "forbidden" | "absent" | "down"} sight
 * @property {string} [detail]
 */

/**
 * @typedef {object} Resource
 * @property {"resource"} is
 * @property {Id} id
 * @property {string} uid
 * @property {boolean} isUnit
 * @property {State} state
 * @property {string} reason
 * @property {string} message
 * @property {boolean} isUsable
 * @property {boolean} lacksSource
 * @property {boolean} isSuspended
 * @property {boolean} isRolledBack
 * @property {boolean} canReconcile
 * @property {boolean} canSuspend
 * @property {string | null} revision
 * @property {string | null} created
 * @property {string | null} since
 * @property {Id | null} parent
 * @property {Id[]} sources
 * @property {Id[]} dependencies
 * @property {[string, string][]} facts
 * @property {[string, string][]} caveats
 * @property {string[]} conflicts
 */

/**
 * @template T
 * @typedef {{rows: T[], seal: string}} Sealed
 */

/** @typedef {{number: number, revision: string, time: string, result: string, state: string}} Deploy */
/** @typedef {{id: Id, reason: string, file: string | null, loss: string | null, obstacle: string | null}} Leftover */

/**
 * @typedef {object} Ledger
 * @property {"record"} is
 * @property {Id} unit
 * @property {string} namespace
 * @property {string | null} error
 * @property {string | null} resource
 * @property {string} inventory
 * @property {Sealed<Deploy>} history
 * @property {Sealed<Leftover>} held
 * @property {Sealed<Leftover>} orphans
 */

/** @typedef {{is: "member", id: Id, owner: Id | null, state: State, message: string, origin: string | null}} Member */
/** @typedef {{is: "entry", time: string, tone: Tone, label: string, text: string}} Entry */
/** @typedef {{is: "outcome", error: string | null}} Outcome */

/** @typedef {{id: Id, parent: Id | null, sources: Id[], dependencies: Id[]}} Related */
/** @typedef {{action: string, id: Id, unit: Id, origin: string | null, remarks: string[], lines: [string, string][]}} Change */
/** @typedef {{label: string, subject: Id, origin: string | null, message: string, isTouched: boolean}} Doubt */

/**
 * @typedef {object} Report
 * @property {"report"} is
 * @property {string} summary
 * @property {string} coverage
 * @property {(Related & {state: State})[]} units
 * @property {Change[]} changes
 * @property {Doubt[]} doubts
 */

/** @typedef {About | Coverage | Resource | Ledger | Member | Entry | Report | Outcome} Item */

/** @typedef {{id: Id, uid: string}} Subject */
/** @typedef {{ledger: {unit: Id, namespace: string}, seal: string, rows: number[]}} Choice */

/**
 * @typedef {{verb: "reconcile", subject: Subject, withSource: boolean}
 *   | {verb: "suspend" | "resume", subject: Subject}
 *   | {verb: "rollBack", subject: Subject, ledger: string, seal: string, to: number}
 *   | {verb: "approve" | "deleteOrphans" | "forgetOrphans", choice: Choice}} Action
 */

/**
 * @typedef {{call: "objects", unit: Id, ledger: string | null}
 *   | {call: "events" | "logs", resource: Id}
 *   | {call: "drift", unit: Id}
 *   | {call: "act", action: Action}} Call
 */

export {};
