// The host's own view of an agent's conversation, cut down to what the server needs.

/** @import { Block, Host } from "./host.js" */

/**
 * A finished call. `plain` says that `text` is all of its result.
 * @typedef {{id: string, tool: string, input: unknown, step: number, cwd?: string, details?: unknown}} Made
 * @typedef {Made & {text: string, plain: boolean, failed: boolean}} Seen
 * @typedef {{calls: Seen[], said: string[], steps: number}} View
 */

// The view puts reminders that follow a result inside it, and trims the result for that.
const REMINDER = "\n\n<system-reminder>";
const OWN_WORDS = /<inrun-|\[inrun: the text/;
// The host's objects repeat a result's text, and may hold a whole file.
const BULK = new Set(["content", "originalFile", "base64", "oldString", "newString", "stdout", "stderr"]);

/**
 * Takes time in proportion to the conversation, so it is not for every call.
 * @param {Host} $
 * @param {string | undefined} agentId
 * @param {Map<string, Made>} running Calls for which the host shows at most a placeholder.
 * @returns {Promise<View>}
 */
export async function viewOf($, agentId, running) {
  const messages = await $.session.messages({ as: "api", agentId });
  /** @type {View} */
  const view = { calls: [], said: [], steps: 0 };
  /** @type {Map<string | undefined, Made>} */
  const made = new Map();
  // The host does not show a workflow's agents. Only what arrives later is then a source.
  for (const { role, content } of Array.isArray(messages) ? messages : []) {
    if (role === "assistant") view.steps += 1;
    for (const block of content) {
      const call = made.get(block.tool_use_id);
      if (block.type === "tool_use") made.set(block.id, madeBy(block, view.steps));
      else if (call && !running.has(call.id)) view.calls.push(seen(call, block));
      const [, ...reminders] = textOf(block).split(REMINDER);
      if (role === "user")
        view.said.push(...[block.text ?? "", ...reminders].filter((text) => OWN_WORDS.test(text)));
    }
  }
  return view;
}

/**
 * Adds what only the host's own objects tell, such as an edit's patch.
 * @param {Host} $
 * @param {string | undefined} agentId
 * @param {View} view
 */
export async function addDetails($, agentId, view) {
  const rows = view.calls.length ? await $.session.messages({ agentId }) : [];
  const uses = Array.isArray(rows) ? rows.flatMap((row) => row.toolUses) : [];
  const byId = new Map(uses.map((use) => [use.tool_use_id, use]));
  const cwd = await $.session.cwd();
  for (const call of view.calls) {
    const { result, text = "" } = byId.get(call.id) ?? {};
    Object.assign(call, { cwd, details: withoutBulk(result) });
    const trimmed = text.trim();
    if (call.text.startsWith(trimmed + REMINDER)) call.text = text + call.text.slice(trimmed.length);
  }
}

/**
 * @param {Block} use
 * @param {number} step
 * @returns {Made}
 */
export function madeBy(use, step) {
  return { id: use.id ?? "", tool: use.name ?? "", input: use.input, step };
}

/**
 * @param {Made} call
 * @param {Block} result
 * @returns {Seen}
 */
export function seen(call, result) {
  const { content = "" } = result;
  const plain = typeof content === "string" || (content.length === 1 && content[0].type === "text");
  return { ...call, text: textOf(result), plain, failed: result.is_error === true };
}

/** @param {Block} result */
export function textOf({ content = "" }) {
  return typeof content === "string" ? content : content.flatMap((block) => block.text ?? []).join("\n");
}

/**
 * @param {unknown} details
 * @returns {unknown}
 */
export function withoutBulk(details) {
  if (typeof details !== "object" || details === null || Array.isArray(details)) return undefined;
  const slim = Object.entries(details).map(([name, value]) => [
    name,
    name === "file" ? withoutBulk(value) : BULK.has(name) ? "" : value,
  ]);
  return Object.fromEntries(slim);
}

/**
 * The same for a result as it arrived and as the view shows it, until it changes.
 * @param {{id: string, text: string}} result
 */
export function mark({ id, text }) {
  return `${id} ${text.split(REMINDER, 1)[0].trim().length}`;
}
