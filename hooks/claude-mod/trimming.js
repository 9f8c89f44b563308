// Trims an agent's old results, long inputs and thinking, in the place of a compaction.
//
// The server's whole plan is in hand before the compaction is started, so that one needs no server.
// A compaction that was started here never goes on to a summary.

import { ask, doubt } from "./agents.js";
import { call } from "./server.js";
import { atTheUsersThreshold, canLower, isInATurn, lower, mayHaveCaught } from "./threshold.js";
import { trimmedRows, withReminders } from "./trimmed-rows.js";
import { textOf, viewOf } from "./view.js";

/** @import { Agent } from "./agents.js" */
/** @import { ApiMessage, Appended, Block, Call, Compacted, Compaction, Host, StepAnswer } from "./host.js" */
/** @import { Plan } from "./trimmed-rows.js" */

/** @typedef {{step: number, chars: number, otherChars: number, output: number, signature: string}} Thought */

const PLAN_DEADLINE_MS = 5000;
// The host ends a turn as "thrashing" when compactions keep coming within three requests of each other.
const REQUESTS_BETWEEN_COMPACTIONS = 4;
// The host shows no more than this, and a trim must see all.
const MOST_MESSAGES = 4096;
const FIRST_TO_KEEP_RESULTS = [2, 1, 358];
const INPUT_NOTE_START = "[inrun: trimmed this old input";
const REFUSAL =
  "inrun refused this call: it holds a note that stands for a trimmed input, and not the text itself. " +
  "Make the call again with the real text.";

class Trimming {
  /** @type {boolean | undefined} Asked once in each turn. */
  isOn;
  /** @type {Thought[]} One for each answer in the context. */
  thoughts = [];
  /** @type {Plan | undefined} Until the next request. */
  plan;
  notBeforeStep = 0;
  failures = 0;
  /** The model that the user had chosen at the last request. */
  model = "";
}

/** @type {WeakMap<Agent, Trimming>} */
const states = new WeakMap();
/** @type {Set<Agent>} Those between a trim's compaction and their next request. */
const beingTrimmed = new Set();

/** @param {Agent} agent */
function stateOf(agent) {
  const state = states.get(agent) ?? new Trimming();
  states.set(agent, state);
  return state;
}

/**
 * Call it last before the host's next request. It never throws.
 * @param {Host} $
 * @param {Agent} agent
 */
export async function trimIfDue($, agent) {
  const state = stateOf(agent);
  // The server is away, and must not be waited for twice.
  if (!agent.token) return;
  try {
    if (state.isOn === undefined) {
      state.isOn = (await call($, "trims", {}))?.isOn;
      if (state.isOn) state.thoughts = thoughtsIn(await messagesOf($, agent), agent.step, state.thoughts);
    }
    if (!state.isOn || agent.step < state.notBeforeStep) return;
    const plan = await planned($, agent, state);
    if (!plan || !canLower(agent.id)) return;
    state.plan = plan;
    await lower($, agent.id);
  } catch {
    await atTheUsersThreshold(agent.id);
  }
}

/**
 * The user may have rewound, or the server restarted with other flags.
 * @param {Host} $
 * @param {Agent} agent
 */
export async function trimBeforeAPrompt($, agent) {
  // One that is typed mid-turn joins the results.
  if (isInATurn(agent.id)) return;
  Object.assign(stateOf(agent), { isOn: undefined, plan: undefined });
  await trimIfDue($, agent);
}

/**
 * For a turn that has ended before its request.
 * @param {string | undefined} id
 */
export function forgetTrim(id) {
  for (const agent of beingTrimmed) {
    if (agent.id !== id) continue;
    beingTrimmed.delete(agent);
    Object.assign(stateOf(agent), { isOn: undefined, plan: undefined });
    doubt(agent);
  }
}

/**
 * @param {Host} $
 * @param {Agent} agent
 * @param {Trimming} state
 * @returns {Promise<Plan | undefined>}
 */
async function planned($, agent, state) {
  const [ms, chosen] = await Promise.all([$.clock.now(), agent.id ? "" : $.session.model()]);
  const request = {
    now: ms / 1000,
    model: chosen === state.model ? "" : chosen,
    thoughts: sizesOf(state.thoughts),
  };
  state.model = chosen;
  if (!(await ask($, agent, "trim-due", request))?.isDue || !canLower(agent.id)) return;
  // A rehearsal, since a compaction that is called off says so to the user.
  const rows = await $.session.messages({ agentId: agent.id });
  const nothing = { results: {}, inputs: {}, thinkingChars: 0, line: "" };
  const isPossible = Array.isArray(rows) && (await rowsAfter($, agent, rows, nothing));
  const calls = isPossible && (await viewOf($, agent.id, agent.running)).calls;
  const reply = calls && (await ask($, agent, "trim", { ...request, calls }, PLAN_DEADLINE_MS));
  if (!reply?.plan) putOff(agent, state);
  return reply?.plan;
}

/**
 * The thinking that a trim would take, for the cost of the next prompt.
 * @param {Host} $
 * @param {Agent} agent
 */
export async function thoughtsOf($, agent) {
  const { isOn, thoughts } = stateOf(agent);
  return isOn === false ? [] : sizesOf(thoughtsIn(await messagesOf($, agent), agent.step, thoughts));
}

/** @param {Thought[]} thoughts */
function sizesOf(thoughts) {
  return thoughts.filter((each) => each.chars).map(({ signature, ...sizes }) => sizes);
}

/**
 * The cause may pass, like a slow server, or last, like compaction being switched off.
 * @param {Agent} agent
 * @param {Trimming} state
 */
function putOff(agent, state) {
  state.notBeforeStep = agent.step + 2 ** state.failures;
  state.failures += 1;
}

/**
 * Undefined where the compaction is the user's or the host's own.
 * @param {Host} $
 * @param {Agent} agent
 * @param {Compaction} compaction
 * @returns {Promise<Compacted | undefined>}
 */
export async function trimInstead($, agent, { trigger, messages: rows }) {
  const state = stateOf(agent);
  const { plan } = state;
  if (trigger === "auto" && plan && !beingTrimmed.has(agent)) {
    await atTheUsersThreshold(agent.id);
    const messages = await rowsAfter($, agent, rows, plan).catch(() => undefined);
    if (!messages) return { skip: "inrun left the conversation as it is." };
    beingTrimmed.add(agent);
    return { messages };
  }
  if ((trigger === "auto" || trigger === "precompute") && mayHaveCaught(agent.id)) {
    return { skip: "inrun left the conversation as it is." };
  }
  if (trigger !== "precompute") {
    Object.assign(state, { isOn: undefined, notBeforeStep: agent.step + REQUESTS_BETWEEN_COMPACTIONS });
  }
  return undefined;
}

/** @param {Agent} [agent] Any, if none is given. */
export function isBeingTrimmed(agent) {
  return agent ? beingTrimmed.has(agent) : beingTrimmed.size > 0;
}

/**
 * A row that a trim has kept, with the note in its result's place.
 * @param {Agent} agent
 * @param {Appended} row
 */
export function withItsNote(agent, row) {
  const notes = stateOf(agent).plan?.results ?? {};
  const content = row.message.content.map((block) => {
    const note = notes[block.tool_use_id ?? ""];
    return note ? { ...block, content: withReminders(note, textOf(block)) } : block;
  });
  const isChanged = content.some((block, index) => block !== row.message.content[index]);
  return isChanged ? { ...row, message: { ...row.message, content } } : row;
}

/**
 * Just before a request. The line goes to the transcript and to the screen, and never to the model.
 * @param {Host} $
 * @param {Agent} agent
 */
export async function endTrim($, agent) {
  const state = stateOf(agent);
  const [plan, isApplied] = [state.plan, beingTrimmed.delete(agent)];
  if (!plan) return;
  state.plan = undefined;
  if (!isApplied) return putOff(agent, state);
  Object.assign(state, {
    thoughts: [],
    failures: 0,
    notBeforeStep: agent.step + REQUESTS_BETWEEN_COMPACTIONS,
  });
  const lastCall = agent.known.at(-1)?.split(" ")[0] ?? "";
  doubt(agent);
  await ask($, agent, "trimmed", { lastCall, thinkingChars: plan.thinkingChars });
  const content = [{ type: "text", text: `inrun ${plan.line}` }];
  await $.session.append({ message: { type: "system", content }, agentId: agent.id }).catch(() => {});
  $.ui.log(plan.line); // The host puts the mod's name before it.
}

/**
 * Takes each row of an answer, once the agent's step is the answer's.
 * @param {Agent} agent
 * @param {Block[]} blocks
 */
export function followThinking(agent, blocks) {
  const { isOn, thoughts } = stateOf(agent);
  if (!isOn) return;
  if (thoughts.at(-1)?.step !== agent.step) thoughts.push(thoughtOf([], agent.step));
  const [thought, more] = [thoughts[thoughts.length - 1], thoughtOf(blocks, agent.step)];
  thought.chars += more.chars;
  thought.otherChars += more.otherChars;
  thought.signature ||= more.signature;
}

/**
 * The text of thinking may be a summary, or left out. Then only the output's count tells its size.
 * @param {Agent} agent
 * @param {StepAnswer} answer
 */
export function countThinking(agent, { usage }) {
  const thought = stateOf(agent).thoughts.at(-1);
  if (usage && thought?.step === agent.step) thought.output = usage.output_tokens;
}

/**
 * For a call that copies the note of a trimmed input. It needs no server.
 * @param {Host} $
 * @param {Agent} agent
 * @param {Call} use
 */
export async function refusalOf($, agent, use) {
  if (!JSON.stringify(use).includes(INPUT_NOTE_START)) return undefined;
  // Only where this agent was sent one: a file may well be about inrun's notes.
  const isNote = (/** @type {unknown} */ value) =>
    typeof value === "string" &&
    value.endsWith(".]") &&
    value.split("\n", 3).slice(0, 2).at(-1)?.startsWith(INPUT_NOTE_START);
  const wasSent = (await messagesOf($, agent))
    .flatMap((message) => message.content)
    .some(({ id, input }) => id !== use.tool_use_id && Object.values(input ?? {}).some(isNote));
  return wasSent ? { deny: REFUSAL } : undefined;
}

/**
 * @param {Host} $
 * @param {Agent} agent
 * @param {Compaction["messages"]} rows
 * @param {Plan} plan
 */
async function rowsAfter($, agent, rows, plan) {
  const [messages, { version }] = await Promise.all([messagesOf($, agent), $.session.version()]);
  if (!messages.length || Math.max(messages.length, rows.length) >= MOST_MESSAGES) return undefined;
  const parts = version.split(".").map((part) => Number.parseInt(part, 10));
  const order = FIRST_TO_KEEP_RESULTS.map((part, index) => parts[index] - part).find(Boolean) ?? 0;
  return trimmedRows(rows, messages, plan, order >= 0);
}

/**
 * @param {Host} $
 * @param {Agent} agent
 */
async function messagesOf($, agent) {
  const messages = await $.session.messages({ as: "api", agentId: agent.id });
  return Array.isArray(messages) ? messages : [];
}

/**
 * @param {ApiMessage[]} messages
 * @param {number} lastStep
 * @param {Thought[]} known
 */
function thoughtsIn(messages, lastStep, known) {
  const outputs = new Map(known.map((thought) => [thought.signature, thought.output]));
  const answers = messages.filter((message) => message.role === "assistant");
  return answers.map(({ content }, index) => {
    const thought = thoughtOf(content, lastStep - (answers.length - 1 - index));
    return { ...thought, output: outputs.get(thought.signature) ?? 0 };
  });
}

/**
 * @param {Block[]} blocks
 * @param {number} step
 * @returns {Thought}
 */
function thoughtOf(blocks, step) {
  const thought = { step, chars: 0, otherChars: 0, output: 0, signature: "" };
  for (const { type, thinking = "", signature = "", text, input } of blocks) {
    if (type === "thinking") thought.chars += Math.max(1, thinking.length);
    else thought.otherChars += (text ?? JSON.stringify(input) ?? "").length;
    thought.signature ||= signature;
  }
  return thought;
}
