// The events of one session, and what they add up to at any moment.

/** @import { Recording, SessionEvent, Tally, Totals } from "../types.js" */

// Each block of events is added up once, so neither a scrub nor a new event goes through them all.
const BLOCK = 500;

/**
 * An event that comes again replaces its earlier form. The lists grow in place, under a new cover.
 * @param {Recording} recording @param {SessionEvent[]} arrived @returns {Recording}
 */
export function record({ events, blocks }, arrived) {
  for (const event of arrived) {
    events[event.seq - 1] = event;
    blocks[Math.floor((event.seq - 1) / BLOCK)] = undefined;
  }
  return { events, blocks };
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
    drafts: 0,
    last: 0,
  };
}

/** What the first `count` events add up to. @param {Recording} recording @param {number} count */
export function tallyAt({ events, blocks }, count) {
  const tallies = [];
  for (let start = 0; start < count; start += BLOCK) {
    const isWhole = start + BLOCK <= count;
    const known = isWhole ? blocks[start / BLOCK] : undefined;
    tallies.push(known ?? tallyOf(events.slice(start, Math.min(start + BLOCK, count))));
    if (isWhole) blocks[start / BLOCK] = tallies.at(-1);
  }
  const sum = tallyOf([]);
  const all = noTotals();
  for (const { byAgent, failures, rebuilds, newest } of tallies) {
    for (const [agent, own] of byAgent) {
      addTotals(totalsIn(sum, agent), own);
      addTotals(all, own);
    }
    sum.failures.push(...failures);
    sum.rebuilds.push(...rebuilds);
    sum.newest = newer(sum.newest, newest);
  }
  all.open = sum.failures.filter((event) => outcomeAt(event, count) === "open").length;
  return { ...sum, all };
}

/** @param {SessionEvent[]} events */
function tallyOf(events) {
  /** @type {Tally} */
  const tally = {
    byAgent: new Map(),
    failures: events.filter(hasFailed),
    rebuilds: events.filter((event) => event.type === "request" && event.rebuild),
    newest: events.reduce(newer, null),
  };
  for (const event of events) add(totalsIn(tally, event.agent), event);
  return tally;
}

/** @param {SessionEvent | null} first @param {SessionEvent | null} second */
function newer(first, second) {
  return first && second && first.at > second.at ? first : second;
}

/** @param {Tally} tally @param {string} agent */
function totalsIn({ byAgent }, agent) {
  if (!byAgent.has(agent)) byAgent.set(agent, noTotals());
  return /** @type {Totals} */ (byAgent.get(agent));
}

/** @param {Totals} totals @param {Totals} more */
function addTotals(totals, more) {
  const last = Math.max(totals.last, more.last);
  for (const name of /** @type {(keyof Totals)[]} */ (Object.keys(more))) totals[name] += more[name];
  totals.last = last;
}

/** @param {Totals} totals @param {SessionEvent} event */
function add(totals, event) {
  totals.last = event.seq;
  if (event.draft) totals.drafts++;
  if (hasFailed(event)) totals.failed++;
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
