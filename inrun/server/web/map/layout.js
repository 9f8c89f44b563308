// Where each event lies, whatever the zoom: its lane, and its place on the axis from 0 to 1.

/** @import { Agent, Lane, Layout, Placed, SessionEvent } from "../types.js" */

const IDLE_SECONDS = 300;
// Every event gets a step, and a pause adds only its logarithm, so that a night off cannot squash the work.
const STEP = 1;
const LONGEST_PAUSE = 4;
// A young session grows from the left, and is not stretched over the whole width.
const SHORTEST_AXIS = 24;

/** @param {SessionEvent[]} events @param {Agent[]} agents @returns {Layout} */
export function layOut(events, agents) {
  const lanes = lanesOf(events, agents);
  const laneOf = new Map(lanes.map((lane) => [lane.agent.id, lane]));
  /** @type {Layout} */
  const layout = { lanes, placed: [], pauses: [], bySeq: new Map(), byFile: new Map(), reached: [] };
  const inTime = events.toSorted((a, b) => a.at - b.at || a.seq - b.seq);
  let length = 0;
  for (const [index, event] of inTime.entries()) {
    const pause = index ? event.at - inTime[index - 1].at : 0;
    length += STEP + Math.min(Math.log1p(pause) / 2, LONGEST_PAUSE);
    const lane = /** @type {Lane} */ (laneOf.get(event.agent));
    const placed = { event, lane, place: length };
    if (pause >= IDLE_SECONDS && inTime[index - 1].at) {
      layout.pauses.push({ seconds: pause, before: layout.placed[index - 1], after: placed });
    }
    layout.placed.push(placed);
    layout.bySeq.set(event.seq, placed);
    lane.placed.push(placed);
    for (const path of filesOf(event)) {
      if (!layout.byFile.get(path)?.push(placed)) layout.byFile.set(path, [placed]);
    }
    const child = event.type === "call" && event.child ? laneOf.get(event.child) : undefined;
    child?.delegations.push(placed);
  }
  for (const placed of layout.placed) placed.place /= Math.max(length + STEP, SHORTEST_AXIS);
  // A subagent's events can be recorded late, but the playhead never moves back.
  let reached = 0;
  layout.reached = events.map((event) => {
    reached = Math.max(reached, layout.bySeq.get(event.seq)?.place ?? 0);
    return reached;
  });
  return layout;
}

/** @param {SessionEvent} event */
export function filesOf(event) {
  return event.type === "call" ? event.paths : [];
}

/**
 * Each agent follows its parent.
 * @param {SessionEvent[]} events @param {Agent[]} agents
 */
function lanesOf(events, agents) {
  const known = new Map(agents.map((agent) => [agent.id, agent]));
  // An event can arrive before the graph names its agent.
  for (const { agent: id } of events) {
    if (!known.has(id)) known.set(id, { id, parent: null, label: id, type: "", state: "running" });
  }
  const children = Map.groupBy(known.values(), (agent) => agent.parent);
  /** @type {Map<string, Lane>} */
  const lanes = new Map();
  // A stack, since a chain of agents can be deeper than the browser's own.
  const waiting = [...(children.get(null) ?? []), ...known.values()]
    .map((agent) => ({ agent, depth: 0 }))
    .reverse();
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const { agent, depth } = next;
    if (lanes.has(agent.id)) continue;
    lanes.set(agent.id, { agent, depth, row: lanes.size, placed: [], delegations: [] });
    for (const child of children.get(agent.id)?.toReversed() ?? [])
      waiting.push({ agent: child, depth: depth + 1 });
  }
  return [...lanes.values()];
}
