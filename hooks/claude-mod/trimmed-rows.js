// The conversation as it reads after a trim, in the form that `session.compact` takes. No I/O.
//
// What the host makes of the rows that it is handed:
// - A row with its `handle` keeps all that rode on it: reminders, a skill's text, images.
//   A kept result passes `session.append` again, which is where it gets its note.
// - A built row has only its text and calls, so the text that rode on it is carried over here.
// - Older hosts tie kept answers and results to the old ones, so that a resume would undo the trim.

import { textOf } from "./view.js";

/** @import { ApiMessage, Block, Row } from "./host.js" */

/**
 * By call: a result's note, and the arguments that change.
 * @typedef {{results: Record<string, string>, inputs: Record<string, object>, thinkingChars: number, line: string}} Plan
 */

/**
 * One answer, and all that follows it up to the next: as the model gets it, and as rows.
 * @typedef {{answer: Block[], after: Block[], rows: Row[]}} Exchange
 */

const REMINDER = /<system-reminder>[\s\S]*?(?:<\/system-reminder>|$)/g;
const THINKING = new Set(["thinking", "redacted_thinking"]);
const BUILT = new Set(["text", "tool_use", "tool_result", "tool_reference", ...THINKING]);
const TOOLS_NOTE = "[inrun: trimmed this old result. Search for these tools again if you need them.]";

/**
 * What the host had told the agent inside a result follows its note.
 * @param {string} note
 * @param {string} result
 */
export function withReminders(note, result) {
  return [note, ...(result.match(REMINDER) ?? [])].join("\n");
}

/**
 * Undefined if something would be lost.
 * @param {Row[]} rows
 * @param {ApiMessage[]} messages
 * @param {Plan} plan
 * @param {boolean} canKeep Whether the host can keep answers and results.
 */
export function trimmedRows(rows, messages, plan, canKeep) {
  const [opening, ...exchanges] = exchangesOf(rows, messages);
  const trimmed = [opening.rows];
  for (const exchange of exchanges) {
    const kept = canKeep ? keptWithoutThinking(exchange) : undefined;
    const isShortened = exchange.answer.some((block) => plan.inputs[block.id ?? ""]);
    const form = kept && !isShortened ? kept : (built(exchange, plan) ?? kept);
    if (!form) return undefined;
    trimmed.push(form);
  }
  return trimmed.flat();
}

/**
 * @param {Row[]} rows
 * @param {ApiMessage[]} messages
 */
function exchangesOf(rows, messages) {
  /** @type {Exchange[]} */
  const exchanges = [{ answer: [], after: [], rows: [] }];
  for (const { role, content } of messages) {
    if (role === "assistant") exchanges.push({ answer: content, after: [], rows: [] });
    else exchanges[exchanges.length - 1].after.push(...content);
  }
  const blocks = exchanges.flatMap((exchange) => exchange.answer.map((block) => ({ block, exchange })));
  let [current, next] = [exchanges[0], 0];
  /** @type {Row[]} */
  let blanks = [];
  for (const row of rows) {
    if (isBlank(row)) {
      blanks.push(row);
      continue;
    }
    let at = row.role === "assistant" ? next : blocks.length;
    while (at < blocks.length && !holds(row, blocks[at].block)) at += 1;
    if (at < blocks.length) [current, next] = [blocks[at].exchange, at + 1];
    // An answer that the model does not get, such as an API error, is left out.
    if (row.role === "user" || at < blocks.length) current.rows.push(...blanks, row);
    blanks = [];
  }
  return exchanges;
}

/**
 * A row does not show thinking, nor a call that the API ran itself.
 * @param {Row} row
 */
function isBlank(row) {
  return row.role === "assistant" && !row.text.trim() && !row.toolUses.length;
}

/**
 * @param {Row} row
 * @param {Block} block
 */
function holds(row, block) {
  const use = row.toolUses.at(-1);
  return use
    ? block.id === use.tool_use_id
    : Boolean(block.text?.trim() && row.text.includes(block.text.trim()));
}

/**
 * Undefined unless each block has a row of its own, as in an answer that was streamed.
 * @param {Exchange} exchange
 */
function keptWithoutThinking({ answer, rows }) {
  const unshown = answer.filter((block) => block.type !== "text" && block.type !== "tool_use");
  const blanks = rows.filter(isBlank);
  if (blanks.length !== unshown.length) return undefined;
  return rows.filter((row) => !isBlank(row) || !THINKING.has(unshown[blanks.indexOf(row)].type));
}

/**
 * Prompts are kept. Undefined if the rest holds more than text, such as an image.
 * @param {Exchange} exchange
 * @param {Plan} plan
 * @returns {Row[] | undefined}
 */
function built({ answer, after, rows }, plan) {
  const prompts = rows.filter((row) => row.role === "user" && !row.toolResults?.length);
  const results = after.filter((block) => block.type === "tool_result");
  const riders = ridersOf(after, prompts);
  const parts = results.flatMap(({ content }) => (Array.isArray(content) ? content : []));
  if ([...answer, ...riders, ...parts].some((block) => !BUILT.has(block.type))) return undefined;

  const toolUses = answer
    .filter((block) => block.type === "tool_use")
    .map(({ id = "", name = "", input }) => ({
      tool_use_id: id,
      tool: name,
      input: { ...Object(input), ...plan.inputs[id] },
    }));
  const toolResults = results.map((block) => {
    // The host's view has the reminders that follow a result inside it. Outside, they would show as prompts.
    const [id, text] = [block.tool_use_id ?? "", textOf(block)];
    const loadsTools = Array.isArray(block.content) && block.content.some((p) => p.type === "tool_reference");
    const note = loadsTools ? TOOLS_NOTE : plan.results[id];
    return {
      tool_use_id: id,
      text: note ? withReminders(note, text) : text,
      isError: block.is_error === true,
    };
  });
  const carried = riders.map((block) => block.text ?? "");
  const words = answer.flatMap((block) => block.text ?? []).join("\n");
  /** @type {Row[]} */
  const made = [
    { role: "assistant", text: words, toolUses },
    { role: "user", text: carried.join("\n"), toolUses: [], toolResults },
  ];
  return [...made.filter((row) => row.text || row.toolUses.length || row.toolResults?.length), ...prompts];
}

/**
 * The blocks that no prompt brings along. A prompt's own reminders and images stand just before its text.
 * @param {Block[]} after
 * @param {Row[]} prompts
 */
function ridersOf(after, [prompt]) {
  const blocks = after.filter((block) => block.type !== "tool_result");
  if (!prompt) return blocks;
  const start = blocks.findIndex(({ text }) => text === undefined || prompt.text.startsWith(text.trim()));
  return blocks
    .slice(0, start < 0 ? undefined : start)
    .filter(({ text }) => !text?.startsWith("<system-reminder>"));
}
