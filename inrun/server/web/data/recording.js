// The events of one session, and what they add up to at any moment.

/** @import { SessionEvent, Totals } from "../types.js" */

/**
 * An event that comes again replaces its earlier form.
 * @param {SessionEvent[]} known @param {SessionEvent[]} arrived
 */
export function merged(known, arrived) {
  if (!arrived.length) return known;
  const bySeq = new Map([...known, ...arrived].map((event) => [event.seq, event]));
  return [...bySeq.values()].sort((a, b) => a.seq - b.seq);
}

/** A user's refusal or interruption is no failure, and retries are part of the first error. @param {SessionEvent} event */
export function hasFailed(event) {
  return "failure" in event && Boolean(event.failure);
}

/** What had become of a failure by the event numbered `now`. @param {SessionEvent} event @param {number} now */
export function outcomeAt(event, now) {
  const failure = "failure" in event ? event.failure : null;
  return failure?.passed_seq && failure.passed_seq <= now ? failure.outcome : "open";
}

/** @returns {Totals} */
export function noTotals() {
  return {
    cost: 0,
    tokens: 0,
    unpriced: 0,
    reads: 0,
    edits: 0,
    commands: 0,
    calls: 0,
    failed: 0,
    open: 0,
    folds: 0,
    charsSaved: 0,
    trims: 0,
    tokensTrimmed: 0,
    rebuilds: 0,
    rebuildCost: 0,
    last: 0,
  };
}

/** @param {SessionEvent[]} events */
export function totalsOf(events) {
  const all = noTotals();
  const now = events.at(-1)?.seq ?? 0;
  /** @type {Map<string, Totals>} */
  const byAgent = new Map();
  for (const event of events) {
    let own = byAgent.get(event.agent);
    if (!own) {
      own = noTotals();
      byAgent.set(event.agent, own);
    }
    add(own, event, now);
    add(all, event, now);
  }
  return { all, byAgent };
}

/** @param {Totals} totals @param {SessionEvent} event @param {number} now */
function add(totals, event, now) {
  totals.last = event.seq;
  if (hasFailed(event)) totals.failed++;
  if (hasFailed(event) && outcomeAt(event, now) === "open") totals.open++;
  if (event.type === "request") {
    totals.cost += event.cost_usd ?? 0;
    totals.tokens += event.context;
    if (event.cost_usd == null) totals.unpriced++;
    if (event.rebuild) totals.rebuilds++;
    totals.rebuildCost += event.rebuild?.cost_usd ?? 0;
  } else if (event.type === "call") {
    totals.calls++;
    if (event.kind === "read") totals.reads++;
    if (event.kind === "edit" || event.kind === "write") totals.edits++;
    if (event.kind === "command") totals.commands++;
    if (event.fold) totals.folds++;
    totals.charsSaved += event.fold?.chars_saved ?? 0;
  } else if (event.type === "removal" && event.trim) {
    totals.trims++;
    totals.tokensTrimmed += event.trim.tokens;
  }
}

/** Null where no request has a price. @param {Totals} totals */
export function costOf(totals) {
  return totals.unpriced && !totals.cost ? null : totals.cost;
}

/**
 * The largest few, in one pass: this runs on every frame of a scrub.
 * @template T @param {T[]} items @param {(item: T) => number} sizeOf @param {number} count
 */
export function largest(items, sizeOf, count) {
  /** @type {T[]} */
  const kept = [];
  let least = 0;
  for (const item of items) {
    if (sizeOf(item) <= least) continue;
    kept.push(item);
    kept.sort((a, b) => sizeOf(b) - sizeOf(a));
    if (kept.length > count) kept.pop();
    if (kept.length === count) least = sizeOf(kept[count - 1]);
  }
  return kept;
}
