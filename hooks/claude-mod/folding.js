// Folds each result as it enters the conversation, which is after the user's own hooks have had it.

import { answerBegins, ask, doubt } from "./agents.js";
import { call } from "./server.js";
import { madeBy, mark, seen, textOf, withoutBulk } from "./view.js";

/** @import { Agent } from "./agents.js" */
/** @import { Appended, Block, Call, Classic, ClassicAnswer, Host, Next } from "./host.js" */

const FILE_TOOLS = ["Read", "Write", "Edit"];

/**
 * @param {Host} $
 * @param {Agent} agent
 * @param {Appended} row
 * @param {Next<"session.append">} next
 */
export async function appendFolded($, agent, row, next) {
  const blocks = row.message.content;
  if (row.door === "response") {
    answerBegins(agent, row.uuid);
    for (const use of blocks.filter((block) => block.type === "tool_use")) {
      const made = madeBy(use, agent.step);
      agent.running.set(made.id, { ...agent.running.get(made.id), ...made });
    }
  }
  if (row.door !== "tool-result") return next(row);
  const content = [];
  for (const block of blocks) content.push(await folded($, agent, block));
  const isChanged = content.some((block, index) => block !== blocks[index]);
  const stored = await next(isChanged ? { ...row, message: { ...row.message, content } } : row);
  // Another mod may have had the last word.
  if (stored.message?.content.map(textOf).join() !== content.map(textOf).join()) agent.token = undefined;
  return stored;
}

/**
 * @param {Host} $
 * @param {Agent} agent
 * @param {Block} block
 * @returns {Promise<Block>}
 */
async function folded($, agent, block) {
  if (block.type !== "tool_result") return block;
  const made = agent.running.get(block.tool_use_id ?? "");
  if (!made) {
    doubt(agent); // Such as one that a compaction keeps.
    return block;
  }
  const result = seen(made, block);
  const toCome = [...agent.running.values()]
    .filter(({ id, tool }) => id !== made.id && !FILE_TOOLS.includes(tool))
    .map(({ tool, input }) => ({ tool, input }));
  const text = (await ask($, agent, "result", { result, toCome, isAnswering: agent.isAnswering }))?.text;
  agent.running.delete(made.id);
  agent.known.push(mark({ id: made.id, text: text ?? result.text }));
  if (typeof text !== "string") return block;
  return { ...block, content: Array.isArray(block.content) ? [{ ...block.content[0], text }] : text };
}

/**
 * Refuses a call that would put a note into a file. It never allows one.
 * @param {Host} $
 * @param {Agent} agent
 * @param {Call} use
 * @param {Next<"tool.call">} next
 */
export async function runTool($, agent, use, next) {
  const { tool, tool_use_id: id, agentId, ...input } = use;
  const cwd = await $.session.cwd();
  if (JSON.stringify(input).includes("[inrun view ")) {
    const deny = (await ask($, agent, "call", { tool, input, cwd }))?.refusal;
    if (deny) return { deny };
  }
  let outcome = await next(use);
  const stub = tool === "Read" && Object(outcome.result).type === "file_unchanged" && outcome.text;
  const mustRead = stub && (await ask($, agent, "stub", { tool, input, cwd }))?.mustRead;
  if (mustRead) {
    // 2.1.312 stubs a repeat of the last range. The host reads, so that the user's hooks see the text.
    await next({ ...use, limit: use.limit === 1 ? 2 : 1 });
    outcome = await next(use);
  }
  const isStale =
    outcome.isError && FILE_TOOLS.includes(tool) && /not been read yet/.test(outcome.text ?? "");
  const range = isStale && !agentId && (await ask($, agent, "stale", { tool, input, cwd }))?.range;
  if (range) {
    // After a resume the host does not count a folded read as a read. The model does not get this one.
    await $.tool.call({ tool: "Read", file_path: use.file_path, ...range }).catch(() => {});
    outcome = await next(use);
  }
  const facts = { cwd, details: withoutBulk(outcome.result), stubChars: mustRead ? stub.length : 0 };
  agent.running.set(id, { id, tool, input, step: agent.step, ...agent.running.get(id), ...facts });
  return outcome;
}

/**
 * The working set, and after a compaction the notes that have lost their sources.
 * @param {Host} $
 * @param {Agent} agent
 * @param {Classic} start
 */
export async function opening($, agent, { source }) {
  // A resumed or forked session has its working set.
  if (source !== "startup" && source !== "clear" && source !== "compact") return "";
  const [session, project] = await Promise.all([$.session.id(), $.session.root()]);
  const reply = await call($, "start", { session, agentId: agent.id, project, source });
  agent.withheldChars = reply?.withheldChars ?? 0;
  return reply?.text ?? "";
}

/**
 * What the agent must hear before its next request.
 * @param {Host} $
 * @param {Agent} agent
 */
export async function notice($, agent) {
  if (agent.inDoubt) await ask($, agent, "sync", {});
  const text = agent.notice;
  agent.notice = "";
  return text;
}

/**
 * @param {Agent} agent
 * @param {ClassicAnswer} answer That of the user's own hooks.
 * @param {string} text
 */
export function saying(agent, answer, text) {
  if (!text) return answer;
  agent.said.push(text);
  return { ...answer, additionalContext: [...(answer.additionalContext ?? []), text] };
}
