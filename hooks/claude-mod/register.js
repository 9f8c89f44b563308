// The host takes one hook for each event, so the features meet here.

import { afterAnswer, agentOf, beforeRequest, doubt, setTranscript } from "./agents.js";
import { forgetChoice, registerDeferring } from "./deferring.js";
import { appendFolded, notice, opening, runTool, saying } from "./folding.js";
import { answerEnded, conversationReplaced, registerPauses } from "./pauses.js";
import { allowARevival, takeOver } from "./server.js";
import { registerStandingAside } from "./settings-hooks.js";
import { registerStatusLine } from "./status-line.js";
import {
  asATool,
  atTheUsersThreshold,
  requestBegins,
  requestEnds,
  turnBegins,
  turnEnds,
} from "./threshold.js";
import {
  countThinking,
  endTrim,
  followThinking,
  forgetTrim,
  isBeingTrimmed,
  refusalOf,
  trimBeforeAPrompt,
  trimIfDue,
  trimInstead,
  withItsNote,
} from "./trimming.js";

/** @import { On } from "./host.js" */

/** @type {Set<string | undefined>} 2.1.312 does not say whose compaction a SessionStart follows. */
const compacting = new Set();

/** @param {On} on */
export function register(on) {
  registerDeferring(on);
  registerStandingAside(on);
  registerStatusLine(on);
  registerPauses(on);

  on("classic.SessionStart", async ($, e, next) => {
    // The host takes a trim for a compaction, but the agent has lost nothing that it must be told again.
    if (e.source === "compact" && !compacting.size && isBeingTrimmed()) return next(e);
    forgetChoice(e);
    allowARevival();
    await takeOver($);
    setTranscript(e.transcript_path);
    const agent = agentOf(e.agent_id ?? (e.source === "compact" ? [...compacting].at(-1) : undefined));
    doubt(agent);
    conversationReplaced($, agent);
    return saying(agent, await next(e), await opening($, agent, e));
  });

  on("classic.UserPromptSubmit", async ($, e, next) => {
    setTranscript(e.transcript_path);
    const agent = agentOf(e.agent_id);
    await atTheUsersThreshold(agent.id);
    doubt(agent); // A rewind comes before a prompt.
    const answer = saying(agent, await next(e), await notice($, agent));
    await trimBeforeAPrompt($, agent);
    return answer;
  });

  on("classic.PostToolBatch", async ($, e, next) => {
    const agent = agentOf(e.agent_id);
    await atTheUsersThreshold(agent.id);
    const answer = saying(agent, await next(e), await notice($, agent));
    await trimIfDue($, agent);
    return answer;
  });

  on("turn.start", async (_$, e, next) => {
    await turnBegins(e.agentId);
    return next(e);
  });

  on("turn.complete", async (_$, e, next) => {
    await turnEnds(e.agentId);
    forgetTrim(e.agentId);
    return next(e);
  });

  on("tool.call", async ($, e, next) => {
    const agent = agentOf(e.agentId);
    return asATool(
      agent.id,
      e.tool,
      async () => (await refusalOf($, agent, e)) ?? runTool($, agent, e, next),
    );
  });

  on("session.append", async ($, e, next) => {
    if (e.door !== "response" && e.door !== "tool-result") return next(e);
    const agent = agentOf(e.agentId);
    if (isBeingTrimmed(agent)) return next(withItsNote(agent, e));
    const stored = await appendFolded($, agent, e, next);
    if (e.door === "response") followThinking(agent, e.message.content);
    return stored;
  });

  on("session.compact", async ($, e, next) => {
    const agent = agentOf(e.agentId);
    const instead = await trimInstead($, agent, e);
    if (instead) return instead;
    compacting.add(e.agentId);
    try {
      const compacted = await next(e);
      agent.wasSummarized ||= !compacted.skip && e.trigger !== "precompute";
      return compacted;
    } finally {
      compacting.delete(e.agentId);
      doubt(agent);
    }
  });

  on("turn.step", async function* ($, e, next) {
    const agent = agentOf(e.agentId);
    await atTheUsersThreshold(agent.id);
    await endTrim($, agent);
    beforeRequest(agent, e, await $.clock.now());
    await requestBegins(agent.id);
    const answer = yield* next(e);
    await requestEnds(agent.id);
    countThinking(agent, answer);
    await afterAnswer($, agent, answer);
    answerEnded($, agent);
    return answer;
  });
}
