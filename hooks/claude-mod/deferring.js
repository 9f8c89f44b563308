// Puts the tools that the user never uses behind the host's tool search.
//
// Only a new session asks the server. A resumed or forked one keeps what its own conversation
// lists, whatever the server would say now: on 2.1.312 any other answer rebuilds its cache.

import { call } from "./server.js";
import { textOf } from "./view.js";

/** @import { Classic, Host, On } from "./host.js" */
/** @typedef {{tools: string[], servers: string[]}} Choice */

const NOTHING = { tools: [], servers: [] };
const LISTING =
  /^The following deferred tools are now available via ToolSearch\..*\n((?:[\w.-]+(?:\n|$))+)/gm;

let isNew = false;
/** @type {Promise<Choice> | undefined} */
let choice;
/** @type {Record<string, number>} */
let deferred = {};

/** Each tool that inrun has moved, with the length of its description. */
export function deferredTools() {
  return deferred;
}

/** @param {Classic} start */
export function forgetChoice({ source, agent_id }) {
  if (agent_id || source === "compact") return;
  isNew = source === "startup" || source === "clear";
  choice = undefined;
  deferred = {};
}

/** @param {On} on */
export function registerDeferring(on) {
  on("tool.describe", async ($, e, next) => {
    const described = await next(e);
    // The host has deferred it already, or another plugin has placed it.
    if (e.isDeferred || described.isDeferred !== undefined) return described;
    choice ??= choose($).catch(() => NOTHING);
    const { tools, servers } = await choice;
    if (!tools.includes(e.tool) && !servers.some((name) => e.tool.startsWith(`mcp__${name}__`))) {
      return described;
    }
    deferred[e.tool] = described.description.length;
    return { ...described, isDeferred: true };
  });
}

/**
 * @param {Host} $
 * @returns {Promise<Choice>}
 */
async function choose($) {
  const canSearch = (await $.tool.list()).some((tool) => tool.name === "ToolSearch");
  if (!isNew) return canSearch ? { tools: await listedAsDeferred($), servers: [] } : NOTHING;
  const [session, project] = await Promise.all([$.session.id(), $.session.root()]);
  return { ...NOTHING, ...(await call($, "defer", { session, project, canSearch })) };
}

/** @param {Host} $ */
async function listedAsDeferred($) {
  const messages = await $.session.messages({ as: "api" });
  const heard = Array.isArray(messages) ? messages.filter(({ role }) => role !== "assistant") : [];
  // The host puts a reminder that follows a result inside that result.
  const texts = heard.flatMap(({ content }) => content.map((block) => block.text ?? textOf(block)));
  return texts.flatMap((text) => [...text.matchAll(LISTING)].flatMap((found) => found[1].split("\n")));
}
