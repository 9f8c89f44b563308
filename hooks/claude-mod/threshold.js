// Starts one agent's compaction by lowering the host's threshold for an instant.
//
// The variable holds for the whole process: for every agent, and for each child process. So it is set
// only while all other agents wait for a model or a subagent, and they are held until it is put back.

/** @import { Host } from "./host.js" */
/** @typedef {string | undefined} AgentId */

const LONGEST_HOLD_MS = 5000;
// One of the host's own side loops may have read the variable just before it was put back.
const AFTERMATH_MS = 2000;
const DELEGATING = new Set(["Agent", "Task"]);

/** @type {Map<AgentId, {isAsking: boolean, tools: number, subagents: number}>} The turns under way. */
const turns = new Map();
/** @type {{id: AgentId, restore: () => Promise<void>, restored: Promise<void>} | undefined} */
let hold;
let restoredAt = 0;

/** @param {AgentId} id */
function turnOf(id) {
  const turn = turns.get(id) ?? { isAsking: false, tools: 0, subagents: 0 };
  turns.set(id, turn);
  return turn;
}

/**
 * Waits out another agent's hold. Its own ends here.
 * @param {AgentId} id
 */
export async function atTheUsersThreshold(id) {
  while (hold) await (hold.id === id ? hold.restore() : hold.restored);
}

/** @param {AgentId} id */
export async function turnBegins(id) {
  turnOf(id);
  while (hold && hold.id !== id) await hold.restored;
}

/** @param {AgentId} id */
export function isInATurn(id) {
  return turns.has(id);
}

/** @param {AgentId} id */
export async function turnEnds(id) {
  await atTheUsersThreshold(id);
  turns.delete(id);
}

/** @param {AgentId} id */
export async function requestBegins(id) {
  await atTheUsersThreshold(id);
  turnOf(id).isAsking = true;
}

/** @param {AgentId} id */
export async function requestEnds(id) {
  await atTheUsersThreshold(id);
  const turn = turns.get(id);
  if (turn) turn.isAsking = false;
}

/**
 * @template T
 * @param {AgentId} id
 * @param {string} tool
 * @param {() => Promise<T>} run
 */
export async function asATool(id, tool, run) {
  await atTheUsersThreshold(id);
  const [wasInATurn, turn] = [isInATurn(id), turnOf(id)];
  const kind = DELEGATING.has(tool) ? "subagents" : "tools";
  turn[kind] += 1;
  try {
    return await run();
  } finally {
    await atTheUsersThreshold(id);
    turn[kind] -= 1;
    // Another plugin can call a tool between turns.
    if (!wasInATurn && !turn.isAsking) turns.delete(id);
  }
}

/** @param {AgentId} id */
export function canLower(id) {
  const areWaiting = [...turns].every(
    ([other, turn]) => !turn.tools && (other === id ? !turn.isAsking : turn.isAsking || turn.subagents),
  );
  return areWaiting && !hold;
}

/**
 * Only straight after `canLower`.
 * @param {Host} $
 * @param {AgentId} id
 */
export async function lower($, id) {
  const { promise: restored, resolve } = Promise.withResolvers();
  const usersOwn = $.env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE");
  const lowered = usersOwn.then(() => $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "0.0001"));
  /** @type {Promise<void> | undefined} */
  let restoring;
  const restore = () => {
    restoring ??= lowered
      .then(async () => $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", await usersOwn))
      .catch(() => {})
      .then(() => {
        clearTimeout(timer);
        [hold, restoredAt] = [undefined, Date.now()];
        resolve(undefined);
      });
    return restoring;
  };
  const timer = setTimeout(restore, LONGEST_HOLD_MS);
  hold = { id, restore, restored };
  await lowered;
}

/**
 * Whether a compaction that was not meant may be due to the lowered threshold.
 * @param {AgentId} id
 */
export function mayHaveCaught(id) {
  return Boolean(hold) || (!turns.has(id) && Date.now() - restoredAt < AFTERMATH_MS);
}
