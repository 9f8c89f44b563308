// OpenCode 1's hooks.
import {
  allowARevival,
  decide,
  foldsInForce,
  greet,
  guarded,
  inputAsSent,
  inputKey,
  isThinking,
  isUnsent,
  keyOf,
  noticePlugins,
  open,
  refuseACopiedNote,
  report,
  reports,
  thoughtOf,
  trimThinking,
} from "./shared.js";

/** @import {Call, Session} from "./shared.js" */

/** What the model would get from this part; undefined if the host has cleared it. @param {any} part */
function textOf({ type, text, state }) {
  if (type !== "tool") return text;
  return state.time?.compacted ? undefined : `${state.input?.content ?? ""}\0${state.output ?? state.error}`;
}

/** @param {any} part @returns {Call["result"]} */
function resultOfPart({ type, text, tool, state }) {
  if (type !== "tool") return { tool: "attachment", output: text };
  const { status, input, metadata, output = state.error } = state;
  const { exit, filediff, files } = metadata ?? {};
  const shown = state.time?.compacted ? { cleared: true } : { output };
  return { ...shown, tool, status, input, metadata: { exit, filediff, files } };
}

/** The host drops a message with such an error, after us. @param {any} error */
const isDropped = (error) => error && error.name !== "MessageAbortedError";

/** The results in a request, oldest first. @param {any[]} messages */
function callsOfV1(messages) {
  // No request has carried the newest answer's results, nor what the user has attached since.
  const newest = messages.findLastIndex(({ info }) => info.role === "assistant");
  const unsent = messages.slice(Math.max(0, newest));
  /** @type {Call[]} */
  const calls = [];
  let step = 0;
  for (const message of messages) {
    const { role, error, time } = message.info;
    if (role === "assistant") step += 1;
    if (isDropped(error)) continue;
    for (const part of message.parts) {
      const attached =
        part.type === "text" && part.synthetic && !part.ignored && part.text.startsWith("<path>");
      if (part.type !== "tool" && !attached) continue;
      const { start, end } = part.state?.time ?? { start: time.created, end: time.created };
      const key = keyOf(part.callID, start, textOf(part));
      const fresh = unsent.includes(message) && isUnsent(key, end);
      calls.push({ key, step, fresh, result: resultOfPart(part), message, part });
    }
  }
  return calls;
}

/** @param {any[]} messages */
function thoughtsOfV1(messages) {
  const turn = messages.findLastIndex(({ info }) => info.role === "user");
  let step = 0;
  return messages.flatMap((message, index) => {
    const { role, error, modelID: model, time, tokens } = message.info;
    if (role === "assistant") step += 1;
    if (isDropped(error)) return [];
    return thoughtOf(message, message.parts, {
      step,
      inThisTurn: index > turn,
      model,
      created: time.created,
      tokens,
    });
  });
}

/** A plugin that runs after this one may remove a source, so look again whenever the text is taken.
 * @param {any} part @param {string} short @param {() => boolean} hasSources */
function shorten(part, short, hasSources) {
  const [holder, field] = part.state ? [part.state, "output"] : [part, "text"];
  const whole = holder[field];
  let output = short;
  let verdict = /** @type {boolean | undefined} */ (undefined);
  const settle = (/** @type {boolean} */ value) => {
    verdict = value;
    queueMicrotask(() => (verdict = undefined));
    return value;
  };
  delete holder[field];
  Object.defineProperties(holder, {
    // Only a copy reads this, and before the text. A copy is out of our sight, so it gets the whole text.
    inrun: { configurable: true, enumerable: true, get: () => void settle(false) },
    [field]: {
      configurable: true,
      enumerable: true,
      get: () => ((verdict ?? settle(hasSources())) ? output : output.replace(short, () => whole)),
      set: (text) => (output = text),
    },
  });
}

/** Trims and folds, and returns a function that lists the results that are still folded.
 * @param {Call[]} calls @param {any[]} messages @param {Session} session */
function rewriteV1(calls, messages, session) {
  const sent = foldsInForce(calls, session);
  const wholeTexts = new Map(calls.map(({ key, part }) => [key, textOf(part)]));
  const intact = (/** @type {string} */ key) => {
    const { call, short } = /** @type {{call: Call, short?: string}} */ (sent.get(key));
    const { message, part } = call;
    if (!messages.includes(message) || !message.parts.includes(part)) return false;
    const [text, now] = short
      ? [short, part.state?.output ?? part.text]
      : [wholeTexts.get(key), textOf(part)];
    return now === text || (typeof now === "string" && now.includes(text));
  };
  for (const call of calls) {
    if (session.trims.has(call.key)) call.part.state.output = session.trims.get(call.key);
    if (session.trims.has(inputKey(call.key))) call.part.state.input = inputAsSent(call, session);
  }
  for (const [key, { call, short }] of sent) {
    const sources = Object.keys(session.forms.get(key)?.needs ?? {});
    if (short) shorten(call.part, short, () => sources.every(intact));
  }
  return () => [...sent].filter(([key, { short }]) => short && intact(key)).map(([key]) => key);
}

/** Newer Claude models refuse thinking that follows a change. The host has the provider drop it, unless the
 * user has switched that off. @param {any} config @param {any} model */
const refusesStaleThinking = ({ provider, agent }, model) =>
  /"blockBinding":(false|\{[^}]*"error")/.test(
    JSON.stringify([provider?.[model?.providerID]?.models?.[model?.modelID], agent]),
  );

/** Leaves out all thinking up to inrun's latest change to what was sent. This host cannot retry a request.
 * @param {Call[]} calls @param {any[]} messages @param {Session} session */
function dropStaleThinking(calls, messages, session) {
  const { block, changes, trims, token } = session;
  const sent = foldsInForce(calls, session);
  const shortened = new Map(
    calls.map(({ key }) => [key, trims.get(inputKey(key)) ?? trims.get(key) ?? sent.get(key)?.short ?? ""]),
  );
  // What another process sent is unknown, unless the server says that it has changed nothing.
  const hasChanged = changes
    ? changes.block !== block ||
      [...shortened].some(([key, text]) => (changes.shortened.get(key) ?? text) !== text)
    : !token || block || [...shortened.values()].some(Boolean);
  if (hasChanged) session.thinkingFrom = Math.max(...messages.map(({ info }) => info.time.created)) + 1;
  session.changes = { block, shortened };
  for (const message of messages)
    if (message.info.time.created < (session.thinkingFrom ?? 0))
      message.parts = message.parts.filter((/** @type {any} */ part) => !isThinking(part));
}

/** @param {any[]} messages @param {Session} session @param {string} directory @param {any} config */
async function prepareV1(messages, session, directory, config) {
  const id = messages[0].info.sessionID;
  const calls = callsOfV1(messages);
  const replies = messages.map(({ info }) => info).filter(({ role }) => role === "assistant");
  const summary = replies.findLast((info) => info.summary && info.finish && !info.error);
  const epoch = (summary ?? messages[0].info).time.created;
  const lastRequest = replies.findLast((info) => !info.summary && info.time.created >= epoch)?.time;
  const model = messages.findLast(({ info }) => info.role === "user")?.info.model;
  const thoughts = thoughtsOfV1(messages);
  const whole = await decide(calls, thoughts, session, {
    major: 1,
    session: id,
    directory,
    epoch,
    model,
    lastRequest,
  });
  trimThinking(thoughts, session, "parts");
  if (refusesStaleThinking(config, model)) dropStaleThinking(calls, messages, session);
  session.turn = { earlier: replies.map(({ id }) => id), whole, kept: rewriteV1(calls, messages, session) };
}

/** @param {{directory: string}} context */
export const Inrun = async ({ directory }) => {
  if (!greet()) return {};
  let config = {};
  return {
    config: guarded((loaded) => {
      config = loaded;
      noticePlugins(loaded.plugin ?? []);
    }),
    "chat.message": guarded(allowARevival),
    // The summary request cuts every result short, sources too, so it gets no notes.
    "experimental.session.compacting": guarded(({ sessionID }) => (open(sessionID).compacting = true)),
    "chat.params": guarded(({ sessionID, agent }) => {
      if (agent === "compaction") open(sessionID).compacting = false;
    }),
    "experimental.chat.messages.transform": guarded(async (_, { messages }) => {
      const session = open(messages[0].info.sessionID);
      if (session.compacting) session.compacting = false;
      else await prepareV1(messages, session, directory, config);
    }),
    "experimental.chat.system.transform": guarded(({ sessionID, model }, { system }) => {
      if (!system[0].includes("<env>")) return; // Title and summary requests have no <env>.
      const { block } = Object.assign(open(sessionID), { limit: model.limit });
      if (!block) return;
      if (model.api.npm.endsWith("/anthropic")) system.push(block);
      else system[0] += `\n${block}`;
    }),
    "tool.execute.before": (/** @type {any} */ call, /** @type {any} */ output) =>
      refuseACopiedNote(call, output?.args),
    event: guarded(
      ({ event }) => event.type === "message.updated" && report(event.properties.info, directory, 1),
    ),
    dispose: guarded(() => Promise.all(reports)),
  };
};
