// Follows the main agent's cache while a person is at the terminal, for the status line and for pings.
//
// The server's figures ride on calls that are made anyway. It is asked apart only when they no longer hold:
// the cache is about to expire or has, or the model or the conversation was changed. It decides each ping.

import { agentOf, ask } from "./agents.js";
import { lineOf, show } from "./status-line.js";
import { isInATurn } from "./threshold.js";
import { thoughtsOf } from "./trimming.js";

/** @import { Agent } from "./agents.js" */
/** @import { Host, On, SessionUsage } from "./host.js" */

// No event tells of a rewind, or that the machine has slept.
const SECONDS_BETWEEN_LOOKS = 15;
const SECONDS_TO_A_RETRY = 2;
const PING =
  "This is a keep-alive request from inrun, and no part of the task. Do not think or use a tool. Reply: OK";
const ON_A_PLAN =
  "A ping has kept the cache warm. Pings count against your plan's limits, and their worth there is unknown.";

/** @type {{cancel(): void} | undefined} */
let timer;
/** How things stood when the server last gave its figures. */
let known = "";
/** A ping repeats this process's last request, so that must be of the conversation as it is. */
let canPing = false;
let [isAsking, hasToldOfThePlan] = [false, false];

/** @param {On} on */
export function registerPauses(on) {
  on("session.start", async ($, e, next) => {
    agentOf(undefined).isWatched = e.isInteractive;
    lookAfter($, 0);
    return next(e);
  });
}

/**
 * At a start, a resume, `/clear` or a compaction.
 * @param {Host} $
 * @param {Agent} agent
 */
export function conversationReplaced($, agent) {
  if (!agent.isWatched) return;
  [agent.figures, agent.answeredAt, known, canPing] = [undefined, 0, "", false];
  lookAfter($, 0);
}

/**
 * @param {Host} $
 * @param {Agent} agent
 */
export function answerEnded($, agent) {
  if (!agent.isWatched || !agent.answerId) return;
  canPing = true;
  void look($, true);
}

/**
 * @param {Host} $
 * @param {number} seconds
 */
function lookAfter($, seconds) {
  timer?.cancel();
  if (agentOf(undefined).isWatched) timer = $.clock.after(Math.ceil(seconds * 1000), () => look($, false));
}

/**
 * Nothing waits for it, and it never throws.
 * @param {Host} $
 * @param {boolean} followsAnAnswer
 */
async function look($, followsAnAnswer) {
  const agent = agentOf(undefined);
  let wait = SECONDS_BETWEEN_LOOKS;
  try {
    const [ms, model, usage] = await Promise.all([$.clock.now(), $.session.model(), $.session.usage()]);
    const [now, { tokens }] = [ms / 1000, usage.context];
    const state = (changesPassed = changesOf(agent).filter((at) => at <= now).length) =>
      `${changesPassed} ${model} ${tokens}`;
    if (followsAnAnswer) known = state(0);
    if (tokens && state() !== known && !isAsking && !(agent.isAnswering && isInATurn(undefined))) {
      known = state();
      const isSettled = await askAndPing($, agent, model, usage);
      if (!isSettled) wait = SECONDS_TO_A_RETRY;
      known = isSettled ? state() : "";
    }
    show($, agent.figures?.isShown ? lineOf(agent.figures, expiryOf(agent), usage, now) : "");
    wait = Math.min(wait, ...changesOf(agent).flatMap((at) => (at > now ? at - now : [])));
  } catch {
    // The next look may go better.
  }
  lookAfter($, wait);
}

/** @param {Agent} agent */
function expiryOf({ figures, answeredAt }) {
  // The server hears of an answer only with its first result.
  return figures?.life ? Math.max(figures.usedAt, answeredAt) + figures.life : 0;
}

/**
 * The times at which the server has something new to say.
 * @param {Agent} agent
 */
function changesOf(agent) {
  const { isShown, pingLead } = agent.figures ?? {};
  return [...(pingLead ? [expiryOf(agent) - pingLead] : []), ...(isShown ? [expiryOf(agent)] : [])];
}

/**
 * False if the server wants to be asked again.
 * @param {Host} $
 * @param {Agent} agent
 * @param {string} model
 * @param {SessionUsage} usage
 */
async function askAndPing($, agent, model, { context, rateLimits }) {
  /** @param {boolean} mayPing */
  const askNow = async (mayPing) =>
    ask($, agent, "pause", {
      now: (await $.clock.now()) / 1000,
      model,
      thoughts: await thoughtsOf($, agent),
      contextTokens: context.tokens,
      isInATurn: isInATurn(undefined),
      mayPing,
    });
  isAsking = true;
  try {
    const reply = await askNow(canPing);
    if (!reply?.ping) return !reply?.askAgain;
    // No effort is named: on some models another effort than the session's rewrites the cache.
    const { usage } = await $.model.fork({ prompt: PING });
    agent.pings.push({ id: reply.ping, usage });
    await askNow(false);
    if (!hasToldOfThePlan && rateLimits.some(({ kind }) => kind !== "spend_limit")) {
      hasToldOfThePlan = true;
      $.ui.log(ON_A_PLAN); // To the screen alone, after the mod's name.
    }
    return true;
  } finally {
    isAsking = false;
  }
}
