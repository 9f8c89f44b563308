// Keeps the server's picture of each agent equal to the host's, sending only what is new.
//
// The server's `token` stands for all that it has been told. A call that fails loses the token,
// and the next one that gets through brings the host's whole view.

import { deferredTools } from "./deferring.js";
import { call } from "./server.js";
import { addDetails, mark, viewOf } from "./view.js";

/** @import { Host, Step, StepAnswer } from "./host.js" */
/** @import { Figures } from "./status-line.js" */
/** @import { Made } from "./view.js" */

const VIEW_DEADLINE_MS = 3000;
const MOST_ANSWERS_KEPT = 200;
// After an hour without a request, the host may clear old results as it sends the next.
const LONG_PAUSE_MS = 3_600_000;

export class Agent {
  /** @type {string | undefined} */
  token;
  inDoubt = false;
  /** Its session and project. */
  place = ["", ""];
  /** @type {string[]} The results that the server knows of, as `mark` names them. */
  known = [];
  /** @type {Map<string, Made>} Calls that have no result yet. */
  running = new Map();
  /** @type {object[]} The usage of answers, until the server has it. */
  answers = [];
  /** @type {object[]} The same for pings. */
  pings = [];
  /** @type {string[]} What inrun has told the agent, until the server has it. */
  said = [];
  withheldChars = 0;
  /** What the server has for the agent to hear. */
  notice = "";
  step = 0;
  /** The first row of the latest answer. */
  answerId = "";
  isAnswering = false;
  wasSummarized = false;
  /** Whether it is the main agent of an interactive session. */
  isWatched = false;
  /** @type {Figures | undefined} None while the server is away. */
  figures;
  /** When its last answered request was sent, in seconds. */
  answeredAt = 0;
  last = { at: 0, messages: 0, prompt: 0 };
  /** @type {Promise<unknown>} */
  queue = Promise.resolve();

  /** @param {string | undefined} id */
  constructor(id) {
    this.id = id;
  }
}

/** @type {Map<string | undefined, Agent>} */
const agents = new Map();
let transcript = "";

/** @param {string | undefined} id Undefined for the main agent. */
export function agentOf(id) {
  const agent = agents.get(id) ?? new Agent(id);
  agents.set(id, agent);
  return agent;
}

/** @param {string} path */
export function setTranscript(path) {
  transcript = path;
}

/**
 * Results may have left, so the host's view is looked at before the next call.
 * @param {Agent} agent
 */
export function doubt(agent) {
  agent.inDoubt = true;
}

/**
 * Calls a route about one agent. Calls go in order, and none throws.
 * @param {Host} $
 * @param {Agent} agent
 * @param {string} route
 * @param {object} body
 * @param {number} [deadlineMs]
 * @returns {Promise<any>}
 */
export function ask($, agent, route, body, deadlineMs) {
  const reply = agent.queue
    .then(() => askNow($, agent, route, body, deadlineMs))
    .catch(() => {
      agent.token = undefined;
    });
  agent.queue = reply;
  return reply;
}

/**
 * @param {Host} $
 * @param {Agent} agent
 * @param {string} route
 * @param {object} body
 * @param {number} [deadlineMs]
 */
async function askNow($, agent, route, body, deadlineMs) {
  // Each question to the host takes a trip to another thread, and these answers seldom change.
  if (agent.inDoubt || !agent.token) agent.place = await Promise.all([$.session.id(), $.session.root()]);
  if (agent.inDoubt && agent.token) {
    const { calls } = await viewOf($, agent.id, agent.running);
    if (calls.map(mark).join() !== agent.known.join()) agent.token = undefined;
  }
  agent.inDoubt = false;
  const [answers, pings, said] = [[...agent.answers], [...agent.pings], [...agent.said]];
  const [session, project] = agent.place;
  const { id: agentId, token, withheldChars } = agent;
  const asked = {
    ...body,
    deferred: deferredTools(),
    session,
    agentId,
    project,
    transcript,
    token,
    answers,
    pings,
    said,
    isInteractive: agentOf(undefined).isWatched,
    withheldChars,
  };
  let reply = await call($, route, asked, deadlineMs);
  if (reply?.needsView) {
    const view = await viewOf($, agent.id, agent.running);
    await addDetails($, agent.id, view);
    agent.known = view.calls.map(mark);
    const viewed = { ...asked, view: { ...view, shift: view.steps - agent.step } };
    reply = await call($, route, viewed, Math.max(deadlineMs ?? 0, VIEW_DEADLINE_MS));
  }
  agent.token = reply?.token;
  agent.figures = agent.token ? (reply.figures ?? agent.figures) : undefined;
  if (reply) {
    agent.answers.splice(0, answers.length);
    agent.pings.splice(0, pings.length);
    agent.said.splice(0, said.length);
    agent.notice = reply.notice ?? "";
  }
  return reply;
}

/**
 * @param {Agent} agent
 * @param {Step} step
 * @param {number} now
 */
export function beforeRequest(agent, step, now) {
  const wasIdle = step.index === 0 && now - agent.last.at > LONG_PAUSE_MS;
  if (wasIdle || step.messageCount <= agent.last.messages) doubt(agent);
  Object.assign(agent.last, { at: now, messages: step.messageCount });
  agent.answerId = "";
  agent.isAnswering = true;
  agent.running.clear();
}

/**
 * @param {Agent} agent
 * @param {string} rowId
 */
export function answerBegins(agent, rowId) {
  if (agent.answerId) return;
  agent.answerId = rowId;
  agent.step += 1;
}

/**
 * The usage rides on the next call, unless the turn ends here.
 * @param {Host} $
 * @param {Agent} agent
 * @param {StepAnswer} answer
 */
export async function afterAnswer($, agent, { usage, toolUses }) {
  agent.isAnswering = false;
  // The host drops the results of an answer that broke off.
  if (!usage || !agent.answerId) return doubt(agent);
  const prompt = usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
  if (prompt < agent.last.prompt) doubt(agent);
  agent.last.prompt = prompt;
  const { answerId: id, step, wasSummarized } = agent;
  agent.answeredAt = agent.last.at / 1000;
  const answer = { id, step, at: agent.answeredAt, usage, wasSummarized, rateLimits: [] };
  // No tool's result waits for the limits. If they are late, a later answer brings newer ones.
  const limitsKnown = $.session.usage().then(
    ({ rateLimits }) => Object.assign(answer, { rateLimits }),
    () => {},
  );
  agent.answers.push(answer);
  agent.answers.splice(0, agent.answers.length - MOST_ANSWERS_KEPT);
  agent.wasSummarized = false;
  if (toolUses.length) return;
  await limitsKnown;
  await ask($, agent, "sync", {});
  if (agent.id) agents.delete(agent.id);
}
