// inrun's Claude Code mod. `inrun serve` writes this folder and `inrun uninstall` removes it.
// The host takes one hook for each event, so the features meet here.

import { afterAnswer, agentOf, beforeRequest, doubt, setTranscript } from "./agents.js";
import { forgetChoice, registerDeferring } from "./deferring.js";
import { appendFolded, notice, opening, runTool, saying } from "./folding.js";
import { takeOver } from "./server.js";

/** @import { On } from "./host.js" */

/** @type {Set<string | undefined>} 2.1.312 does not say whose compaction a SessionStart follows. */
const compacting = new Set();

/** @param {On} on */
export function register(on) {
  registerDeferring(on);

  on("classic.SessionStart", async ($, e, next) => {
    forgetChoice(e);
    await takeOver($);
    setTranscript(e.transcript_path);
    const agent = agentOf(e.agent_id ?? (e.source === "compact" ? [...compacting].at(-1) : undefined));
    doubt(agent);
    return saying(agent, await next(e), await opening($, agent, e));
  });

  on("classic.UserPromptSubmit", async ($, e, next) => {
    setTranscript(e.transcript_path);
    const agent = agentOf(e.agent_id);
    doubt(agent); // A rewind comes before a prompt.
    return saying(agent, await next(e), await notice($, agent));
  });

  on("classic.PostToolBatch", async ($, e, next) => {
    const agent = agentOf(e.agent_id);
    return saying(agent, await next(e), await notice($, agent));
  });

  on("tool.call", async ($, e, next) => runTool($, agentOf(e.agentId), e, next));

  on("session.append", async ($, e, next) =>
    e.door === "response" || e.door === "tool-result"
      ? appendFolded($, agentOf(e.agentId), e, next)
      : next(e),
  );

  on("session.compact", async (_$, e, next) => {
    const agent = agentOf(e.agentId);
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
    beforeRequest(agent, e);
    const answer = yield* next(e);
    await afterAnswer($, agent, answer);
    return answer;
  });
}
