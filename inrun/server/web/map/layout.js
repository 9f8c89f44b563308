// Where each event lies, whatever the zoom: its lane, and its place on the axis.
// The lists grow in place, so that a new event costs the same in any session. Each change gives a new cover.
import { sortOf } from "./marks.js";

/** @import { Agent, Lane, Layout, ModelRequest, Placed, SessionEvent } from "../types.js" */

const IDLE_SECONDS = 300;
// Every event gets a step, and a pause adds only its logarithm, so that a night off cannot squash the work.
const STEP = 1;
const LONGEST_PAUSE = 4;
// A young session grows from the left, and is not stretched over the whole width.
const SHORTEST_AXIS = 24;

export const NOTHING_SPENT = {
  usd: 0,
  tokens: 0,
  rebuiltUsd: 0,
  rebuiltTokens: 0,
  peak: { place: 0, size: 0 },
};

/** @returns {Layout} */
export function emptyLayout() {
  return {
    lanes: [],
    placed: [],
    pauses: [],
    spent: [],
    byAgent: new Map(),
    bySeq: new Map(),
    byFile: new Map(),
  };
}

/** @param {Layout} layout */
export function lengthOf(layout) {
  return Math.max((layout.placed.at(-1)?.place ?? 0) + STEP, SHORTEST_AXIS);
}

/** @param {SessionEvent} event */
export function filesOf(event) {
  return (event.type === "call" && event.paths) || [];
}

/**
 * What lies after a late or changed event is taken off and laid again. That is seldom much.
 * @param {Layout} layout @param {SessionEvent[]} arrived @returns {Layout}
 */
export function withEvents(layout, arrived) {
  /** @type {Map<number, SessionEvent>} */
  const waiting = new Map();
  let kept = layout.placed.length;
  for (const event of arrived) {
    const known = layout.bySeq.get(event.seq);
    if (known && liesAlike(known.event, event)) {
      known.event = event;
      continue;
    }
    waiting.set(event.seq, event);
    if (known) kept = Math.min(kept, known.index);
    while (kept && inTime(layout.placed[kept - 1].event, event) > 0) kept--;
  }
  while (layout.placed.length > kept) {
    const event = takeOffLast(layout);
    if (!waiting.has(event.seq)) waiting.set(event.seq, event);
  }
  for (const event of [...waiting.values()].sort(inTime)) append(layout, event);
  return { ...layout };
}

/** Names the lanes, and puts each below its parent's. @param {Layout} layout @param {Agent[]} agents @returns {Layout} */
export function withAgents(layout, agents) {
  for (const agent of agents) laneOf(layout, agent.id).agent = agent;
  const named = agents.map(({ id }) => laneOf(layout, id));
  const others = [...layout.byAgent.values()].filter((lane) => lane.placed.length || lane.delegations.length);
  const all = new Set([...named, ...others]);
  const children = Map.groupBy(all, (lane) => lane.agent.parent);
  /** @type {Set<Lane>} */
  const lanes = new Set();
  // A stack, since a chain of agents can be deeper than the browser's own.
  const waiting = [...(children.get(null) ?? []), ...all].map((lane) => ({ lane, depth: 0 })).reverse();
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const { lane, depth } = next;
    if (lanes.has(lane)) continue;
    [lane.depth, lane.row] = [depth, lanes.size];
    lanes.add(lane);
    for (const child of children.get(lane.agent.id)?.toReversed() ?? [])
      waiting.push({ lane: child, depth: depth + 1 });
  }
  return { ...layout, lanes: [...lanes] };
}

/** @param {SessionEvent} a @param {SessionEvent} b */
function inTime(a, b) {
  return a.at - b.at || a.seq - b.seq;
}

/** Whether one can take the other's place, with every list and sum as it is. @param {SessionEvent} a @param {SessionEvent} b */
function liesAlike(a, b) {
  const [first, second] = [a, b].map((event) => [
    ...[event.type, event.at, event.agent, sortOf(event), childOf(event), contextOf(event)],
    ...(event.type === "request"
      ? [event.context, event.cost_usd, event.rebuild?.tokens, event.rebuild?.cost_usd]
      : filesOf(event)),
  ]);
  return first.length === second.length && first.every((value, index) => value === second[index]);
}

/** @param {SessionEvent} event */
function childOf(event) {
  return (event.type === "call" && event.child) || null;
}

/** @param {Layout} layout @param {SessionEvent} event */
function append(layout, event) {
  const last = layout.placed.at(-1);
  const seconds = last ? event.at - last.event.at : 0;
  const place = (last?.place ?? 0) + STEP + Math.min(Math.log1p(seconds) / 2, LONGEST_PAUSE);
  const placed = { event, lane: laneOf(layout, event.agent), place, index: layout.placed.length };
  for (const list of listsOf(layout, placed)) list.push(placed);
  layout.bySeq.set(event.seq, placed);
  if (seconds >= IDLE_SECONDS && last?.event.at)
    layout.pauses.push({ seconds, place: (last.place + place) / 2 });
  if (event.type === "request") spend(layout, event, placed);
}

/** @param {Layout} layout */
function takeOffLast(layout) {
  const placed = layout.placed[layout.placed.length - 1];
  for (const list of listsOf(layout, placed)) list.pop();
  if ((layout.pauses.at(-1)?.place ?? 0) > (layout.placed.at(-1)?.place ?? 0)) layout.pauses.pop();
  if (placed.event.type === "request") layout.spent.pop();
  return placed.event;
}

/** Those that it belongs in. @param {Layout} layout @param {Placed} placed */
function listsOf(layout, { event, lane }) {
  const lists = [layout.placed, lane.placed];
  const [sort, child] = [sortOf(event), childOf(event)];
  if (sort) lists.push(listIn(lane.bySort, sort));
  if (child) lists.push(laneOf(layout, child).delegations);
  if (contextOf(event)) lists.push(lane.contexts);
  for (const path of filesOf(event)) lists.push(listIn(layout.byFile, path));
  return lists;
}

/** 0 unless it carried its agent's context onward. @param {SessionEvent} event */
export function contextOf(event) {
  return event.type === "request" && !event.side ? event.context : 0;
}

/** @param {Layout} layout @param {ModelRequest} event @param {Placed} placed */
function spend({ spent }, event, placed) {
  const { place } = placed;
  const { usd, tokens, rebuiltUsd, rebuiltTokens, peak } = spent.at(-1) ?? NOTHING_SPENT;
  spent.push({
    placed,
    place,
    usd: usd + (event.cost_usd ?? 0),
    tokens: tokens + event.context,
    rebuiltUsd: rebuiltUsd + (event.rebuild?.cost_usd ?? 0),
    rebuiltTokens: rebuiltTokens + (event.rebuild?.tokens ?? 0),
    peak: contextOf(event) > peak.size ? { place, size: event.context } : peak,
  });
}

/** @template Key @param {Map<Key, Placed[]>} lists @param {Key} key */
function listIn(lists, key) {
  if (!lists.has(key)) lists.set(key, []);
  return /** @type {Placed[]} */ (lists.get(key));
}

/** An event can arrive before the graph names its agent. @param {Layout} layout @param {string} id */
function laneOf({ byAgent }, id) {
  if (!byAgent.has(id)) {
    const agent = { id, parent: null, label: id, type: "", state: "running" };
    byAgent.set(id, {
      agent,
      depth: 0,
      row: 0,
      placed: [],
      delegations: [],
      bySort: new Map(),
      contexts: [],
    });
  }
  return /** @type {Lane} */ (byAgent.get(id));
}
