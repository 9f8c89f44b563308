// Plays agents to the real mod as Claude Code would. usage: mod-driver.mjs SETTINGS_FILE
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const settings = JSON.parse(readFileSync(process.argv[2], "utf8"));
const hooks = {};
(await import(settings.mod)).register((event, ...rest) => {
  hooks[event] = rest.at(-1);
});
const USAGE = { model: "claude-sonnet-4-5", input_tokens: 1, output_tokens: 100, cache_creation_input_tokens: 0 };
const session = randomUUID();
const conversations = new Map();
const variables = new Map();

const $ = {
  clock: { now: async () => Date.now() },
  env: { get: async (name) => variables.get(name), set: async (name, value) => void variables.set(name, value) },
  process: { run: async ([program, ...words]) => ({ stdout: execFileSync(program, words, { encoding: "utf8" }) }) },
  http: {
    async fetch(url, { socketPath, ...init }) {
      const response = await fetch(url, { ...init, unix: socketPath, keepalive: false });
      return { status: response.status, text: await response.text() };
    },
  },
  session: {
    id: async () => session,
    usage: async () => ({ rateLimits: [] }),
    version: async () => ({ version: "2.1.358" }),
    root: async () => settings.directory,
    cwd: async () => settings.directory,
    async messages({ as, agentId }) {
      const { messages, uses } = conversations.get(agentId);
      return structuredClone(as === "api" ? messages : [{ toolUses: uses }]);
    },
  },
};

const classic = (event, agent_id, more) =>
  hooks[`classic.${event}`]($, { transcript_path: settings.transcript, agent_id, ...more }, async () => ({}));

function append(agentId, door, role, block) {
  return hooks["session.append"]($, { door, agentId, uuid: randomUUID(), message: { content: [block] } }, (row) => {
    conversations.get(agentId).messages.push({ role, content: row.message.content });
    return row;
  });
}

/** One request with one call. Gives the result as it was stored. */
async function step(agentId, index, { tool, input, details, text }) {
  const { messages, uses } = conversations.get(agentId);
  const id = `toolu_${randomUUID()}`;
  const request = { index, agentId, model: USAGE.model, messageCount: messages.length };
  const usage = { ...USAGE, cache_read_input_tokens: 20_000 + 500 * messages.length };
  const answering = hooks["turn.step"]($, request, async function* () {
    yield await append(agentId, "response", "assistant", { type: "tool_use", id, name: tool, input });
    return { toolUses: [{ name: tool, input }], usage };
  });
  for await (const _ of answering);
  await hooks["tool.call"]($, { ...input, tool, tool_use_id: id, agentId }, async () => ({ result: details, text }));
  uses.push({ tool_use_id: id, result: details });
  const stored = await append(agentId, "tool-result", "user", { type: "tool_result", tool_use_id: id, content: text });
  await classic("PostToolBatch", agentId);
  return stored.message.content[0].content;
}

/** Makes one call at each tick. Keeps, for each epoch, what went out in place of each step's result. */
async function playOnTime({ start, pace, order, signature, compactions }, number) {
  const agentId = number ? `a${number}` : undefined;
  const played = { milliseconds: [], epochs: [[]] };
  const begin = (source) => {
    conversations.set(agentId, { messages: [{ role: "user", content: [] }], uses: [] });
    return classic("SessionStart", agentId, { source });
  };
  await begin("startup");
  for (const [index, template] of order.entries()) {
    const call = JSON.parse(settings.templates[template].replaceAll(...signature));
    await sleep(Math.max(0, start + index * pace - Date.now()));
    const began = performance.now();
    if (compactions.includes(index)) {
      await hooks["session.compact"]($, { trigger: "auto", agentId }, () => begin("compact"));
      played.epochs.push([]);
    }
    const sent = await step(agentId, index, call);
    played.milliseconds.push(performance.now() - began);
    played.epochs.at(-1).push([index, sent === call.text ? null : sent]);
  }
  return played;
}

console.log(JSON.stringify(await Promise.all(settings.agents.map(playOnTime))));
