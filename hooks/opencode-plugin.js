// inrun's OpenCode plugin. `inrun serve` writes this file and `inrun uninstall` removes it.
// The server decides; this file applies its cuts and remembers them, so that they outlive the server.
// First comes what both major versions share, then OpenCode 1's hooks, then OpenCode 2's.
import { createHash } from "node:crypto";
import { appendFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { fileURLToPath } from "node:url";

const SOCKET = "__INRUN_SOCKET__";
const OUTBOX = "__INRUN_OUTBOX__";
const OUTBOX_BYTES = 16 * 1024 * 1024;
const DEADLINE_MS = 1000;
const SESSION_LIFE_MS = 24 * 60 * 60 * 1000;
const NOTE = /\[inrun(?: view \w+: |: skipped (?:lines )?\d|: \d+ lines? deleted here).*?\]/;

/**
 * @typedef {{cuts: {first: number, count: number, note: string}[], needs: Record<string, boolean>}} Fold
 *
 * @typedef {object} Call One result in a request.
 * @property {string} key
 * @property {number} step
 * @property {boolean} fresh No request has carried it yet.
 * @property {{tool: string, output?: any} & Record<string, unknown>} result As the server takes it.
 * @property {any} part The host's object that holds it.
 * @property {any} message
 *
 * @typedef {object} Session
 * @property {Map<string, Fold | null>} forms How each result was first sent; null is whole.
 * @property {Map<string, string>} trims
 * @property {string[]} keys Of the latest request.
 * @property {number} usedAt
 * @property {number} [epoch]
 * @property {string} [token]
 * @property {string} [block] The working set.
 * @property {unknown} [tally]
 * @property {unknown} [limit]
 * @property {{earlier: string[], whole: string[], kept: () => string[], since?: number}} [turn] Not yet reported.
 * @property {boolean} [compacting] OpenCode 1 only.
 * @property {{block?: string, shortened: Map<string, string>}} [changes] OpenCode 1 only.
 * @property {number} [thinkingFrom] OpenCode 1 only. Older thinking is left out.
 * @property {Stored} [stored] OpenCode 2 only.
 * @property {string[]} [sentThinking] OpenCode 2 only. The ids of the messages that held some.
 * @property {Set<string>} [refusedThinking] OpenCode 2 only.
 * @property {number} [warmedAt] OpenCode 2 only.
 */

// OpenCode 2 loads this file anew for each project and whenever it changes, so the process keeps what
// was sent. The number in the name must change with any change to `Session` that old entries would break.
const STATE = Symbol.for(`inrun 1 ${SOCKET}`);
const processWide = /** @type {any} */ (globalThis);
processWide[STATE] ??= { sessions: new Map(), loadedAt: Date.now() };
/** @type {{sessions: Map<string, Session>, loadedAt: number}} */
const { sessions, loadedAt } = processWide[STATE];
/** @type {Set<Promise<unknown>>} */
const reports = new Set();
let besideAPruner = false;

/** @type {(route: string, body: unknown) => Promise<any>} Resolves to undefined on any failure. */
const post = (route, body) =>
  new Promise((resolve) => {
    // The server's parser refuses half a surrogate pair, which the host leaves when it cuts a line.
    const json = JSON.stringify(body, (_, value) =>
      typeof value === "string" ? value.toWellFormed() : value,
    );
    const headers = { "Inrun-Pid": process.pid };
    const call = request(
      { socketPath: SOCKET, path: `/opencode/1/${route}`, method: "POST", headers },
      (response) => {
        /** @type {Buffer[]} */
        const chunks = [];
        response.on("data", (chunk) => chunks.push(chunk)).on("error", () => end());
        response.on("end", () =>
          end(response.statusCode === 200 ? Buffer.concat(chunks).toString() : undefined),
        );
      },
    );
    const timer = setTimeout(() => {
      end();
      call.destroy();
    }, DEADLINE_MS);
    /** @type {(reply?: string) => void} */
    const end = (reply) => {
      clearTimeout(timer);
      resolve(reply);
    };
    call.on("error", () => end()).end(json);
  })
    .then((reply) => reply && JSON.parse(reply))
    .catch(() => undefined);

/** @param {string} id @returns {Session} */
function open(id) {
  const usedAt = Date.now();
  const known = sessions.get(id);
  if (known) return Object.assign(known, { usedAt });
  // A service runs for weeks. The cache of these is long gone, and the server has their folds.
  for (const [old, session] of sessions) if (usedAt - session.usedAt > SESSION_LIFE_MS) sessions.delete(old);
  const session = { forms: new Map(), trims: new Map(), keys: [], usedAt };
  sessions.set(id, session);
  return session;
}

/** The same in a fork and after a restart. result_keys.py makes it too.
 * @param {string} callID @param {number} start @param {string | undefined} text */
const keyOf = (callID, start, text) =>
  createHash("sha256").update(`${callID} ${start} ${text}`).digest("base64url").slice(0, 22);

/** Whether no request can have carried a result of the newest step. A fork shares results with its parent.
 * @param {string} key @param {number} end */
const isUnsent = (key, end) => end >= loadedAt && ![...sessions.values()].some(({ forms }) => forms.has(key));

/** @param {Call} call @param {Session} session */
function describe({ key, step, fresh, result }, { forms, trims }) {
  const folded = forms.has(key) ? forms.get(key) !== null : undefined;
  return { key, step, fresh, folded, trimmed: trims.has(key), ...result };
}

/** Fixes the form of each new result, and the working set. Returns the keys that went whole for want of an answer.
 * @param {Call[]} calls @param {Session} session
 * @param {{session: string, directory: string, epoch: number, model: unknown, lastRequest: unknown}} about */
async function decide(calls, session, about) {
  const { forms } = session;
  const { epoch, lastRequest } = about;
  const ask = (/** @type {boolean} */ continues) =>
    post("request", {
      ...about,
      block: session.block,
      besideAPruner,
      token: continues ? session.token : undefined,
      calls: calls.slice(continues ? session.keys.length : 0).map((call) => describe(call, session)),
    });
  const grew = session.epoch === epoch && session.keys.every((key, index) => calls[index]?.key === key);
  let reply = await ask(grew && Boolean(session.token));
  if (reply?.resend) reply = await ask(false);

  const undecided = calls.filter(({ key }) => !forms.has(key) || reply?.folds[key] === null);
  // A fork keeps its parent's epoch, and must keep its folds and block even if the server cannot say so.
  const parent = !reply && lastRequest ? [...sessions.values()].find((s) => s.epoch === epoch) : undefined;
  for (const { key } of undecided) forms.set(key, reply?.folds[key] ?? parent?.forms.get(key) ?? null);
  const inherited = undecided.length === calls.length ? (parent?.trims ?? []) : [];
  for (const [key, note] of reply ? Object.entries(reply.trims) : inherited) session.trims.set(key, note);
  session.block = reply?.block ?? session.block ?? parent?.block ?? "";
  Object.assign(session, { epoch, token: reply?.token, keys: calls.map(({ key }) => key) });
  session.tally = reply?.tally ?? session.tally ?? parent?.tally;
  // The server may hold a fold for these: it must learn that they went out whole.
  const unanswered = reply
    ? []
    : undecided.filter((c) => !forms.get(c.key) && !session.trims.has(c.key) && (session.tally || !c.fresh));
  return [...(session.turn?.whole ?? []), ...unanswered.map(({ key }) => key)];
}

/** Each result that is not trimmed, with its `short` text if it has a fold whose sources are there.
 * @param {Call[]} calls @param {Session} session */
function foldsInForce(calls, { forms, trims }) {
  /** @type {Map<string, {call: Call, short?: string}>} */
  const sent = new Map();
  const isAsNeeded = (/** @type {[string, boolean]} */ [key, folded]) =>
    sent.has(key) && (sent.get(key)?.short !== undefined) === folded;
  for (const call of calls.filter(({ key }) => !trims.has(key))) {
    const fold = forms.get(call.key);
    if (!fold || !Object.entries(fold.needs).every(isAsNeeded)) {
      sent.set(call.key, { call });
      continue;
    }
    const lines = call.result.output.split("\n");
    for (const { first, count, note } of fold.cuts.toReversed()) lines.splice(first, count, note);
    sent.set(call.key, { call, short: lines.join("\n") });
  }
  return sent;
}

/** Tells the server what a finished request really held. @param {any} message @param {string} directory */
function report({ id, sessionID, providerID, modelID, time, tokens, summary }, directory) {
  const session = sessions.get(sessionID);
  if (!session?.turn || !tokens || summary || !time.completed || session.turn.earlier.includes(id)) return;
  const { epoch, block, tally, limit, turn } = session;
  session.turn = undefined;
  const info = { id, sessionID, providerID, modelID, time, tokens };
  const trimmed = session.keys.filter((key) => session.trims.has(key));
  const body = {
    directory,
    epoch,
    info,
    limit,
    trimmed,
    whole: turn.whole,
    folded: turn.kept(),
    block,
    tally,
  };
  const keep = () =>
    (statSync(OUTBOX, { throwIfNoEntry: false })?.size ?? 0) < OUTBOX_BYTES &&
    appendFileSync(OUTBOX, `${JSON.stringify(body)}\n`, { mode: 0o600 });
  const delivery = post("sent", body)
    .then((reply) => reply || !(tally || turn.whole.length) || keep())
    .catch(() => {})
    .finally(() => reports.delete(delivery));
  reports.add(delivery);
}

/** The note that a call would write into a file, if any. @param {any} call @param {any} args */
function copiedNote({ sessionID }, { content, newString, oldString, patchText, command }) {
  const written = content ?? newString ?? patchText?.replace(/^[^+\n].*/gm, "");
  const shellWrites = /<<|\btee\b|>>?(?!&|\s*\/dev\/null)/.test(command);
  const note = NOTE.exec(written ?? (shellWrites ? command : ""))?.[0];
  const folds =
    note && !oldString?.includes(note) ? [...(sessions.get(sessionID)?.forms.values() ?? [])] : [];
  // Only what this agent was sent: a file may well be about inrun's notes.
  return folds.some((fold) => fold?.cuts.some((cut) => cut.note === note)) ? note : undefined;
}

/** The host ends the turn when a hook throws. @template {any[]} A @template R @param {(...args: A) => R} hook */
const guarded =
  (hook) =>
  async (/** @type {A} */ ...args) => {
    try {
      return await hook(...args);
    } catch (error) {
      post("unknown", `The plugin could not read it: ${error}`); // For `inrun status`.
      return undefined;
    }
  };

/** On both versions, a throw refuses the call and tells the model why. @param {any} call @param {any} args */
async function refuseACopiedNote(call, args) {
  const note = await guarded(copiedNote)(call, args ?? {});
  if (note)
    throw new Error(`Not run: ${note} is a note from inrun, not text of the file. Read the file again.`);
}

/** @param {unknown[]} plugins Their names or paths. */
const hasAPruner = (plugins) =>
  plugins.some((name) => /dcp|prun(e|ing)/i.test(`${name}`.replace(/.*\//, "")));

/** Lets `inrun status` see that the plugin is loaded. False if the user has switched it off. */
function greet() {
  if (process.env.INRUN_DISABLE === "1") return false;
  post("hello", {});
  return true;
}

// OpenCode 1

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
    if (error && error.name !== "MessageAbortedError") continue; // The host drops these after us.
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
  for (const { key, part } of calls) if (session.trims.has(key)) part.state.output = session.trims.get(key);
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
  const shortened = new Map(calls.map(({ key }) => [key, trims.get(key) ?? sent.get(key)?.short ?? ""]));
  // What another process sent is unknown, unless the server says that it has changed nothing.
  const hasChanged = changes
    ? changes.block !== block ||
      [...shortened].some(([key, text]) => (changes.shortened.get(key) ?? text) !== text)
    : !token || block || [...shortened.values()].some(Boolean);
  if (hasChanged) session.thinkingFrom = Math.max(...messages.map(({ info }) => info.time.created)) + 1;
  session.changes = { block, shortened };
  for (const message of messages)
    if (message.info.time.created < (session.thinkingFrom ?? 0))
      message.parts = message.parts.filter((/** @type {any} */ { type }) => type !== "reasoning");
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
  const whole = await decide(calls, session, { session: id, directory, epoch, model, lastRequest });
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
      besideAPruner = hasAPruner(loaded.plugin ?? []);
    }),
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
      ({ event }) => event.type === "message.updated" && report(event.properties.info, directory),
    ),
    dispose: guarded(() => Promise.all(reports)),
  };
};

// OpenCode 2

/**
 * A request's messages lack times, usage and tools' metadata. These come from the stored history once,
 * and from then on from events.
 * @typedef {{start: number, end?: number, metadata?: unknown}} ToolRun
 * @typedef {{model: any, time: {created: number, completed?: number}, tools: Map<string, ToolRun>}} Step
 * @typedef {{firstID: string, epoch: number, steps: Map<string, Step>}} Stored
 */

const metadataOf = (/** @type {any} */ { exit, timeout, signal, files } = {}) => ({
  exit,
  timeout,
  signal,
  files,
});

/** @param {string} sessionID @param {string} id @param {Step} step @param {unknown} tokens @param {string} directory */
const reportStep = (sessionID, id, { model, time }, tokens, directory) =>
  report({ id, sessionID, providerID: model.providerID, modelID: model.id, time, tokens }, directory);

/** @param {any} event @param {string} directory */
function followEvent({ type, created, data, location }, directory) {
  const steps = location?.directory === directory && sessions.get(data?.sessionID)?.stored?.steps;
  if (!steps) return;
  const id = data.assistantMessageID;
  if (type === "session.step.started" && !steps.has(id))
    steps.set(id, { model: data.model, time: { created: data.started ?? created }, tools: new Map() });
  const step = steps.get(id);
  const run = step?.tools.get(data.id);
  if (step && (type === "session.step.ended" || type === "session.step.failed")) {
    step.time.completed = created;
    reportStep(data.sessionID, id, step, data.tokens, directory);
  } else if (run && (type === "session.tool.success" || type === "session.tool.failed"))
    Object.assign(run, { end: created, metadata: metadataOf(data.metadata) });
  else if (!run && type === "session.tool.input.started") step?.tools.set(data.id, { start: created });
}

/** @param {any} host @param {any} event @param {Session} session @returns {Promise<Stored>} */
async function storedFor(host, { sessionID, messages }, session) {
  const firstID = messages.find((/** @type {any} */ { id }) => id)?.id;
  const isKnown = (/** @type {any} */ { id, role, content }) => {
    const step = session.stored?.steps.get(id);
    const hasEnded = (/** @type {any} */ part) => part.type !== "tool-call" || step?.tools.get(part.id)?.end;
    return role !== "assistant" || !id || (step?.time.completed && content.every(hasEnded));
  };
  if (session.stored && session.stored.firstID === firstID && messages.every(isKnown)) return session.stored;

  /** @type {any[]} */
  const rows = await host.session.context({ sessionID });
  const summary = rows.findLast(({ type, status }) => type === "compaction" && status === "completed");
  /** @type {Map<string, Step>} */
  const steps = new Map();
  for (const { id, model, time, content, tokens } of rows.filter(({ type }) => type === "assistant")) {
    const step = {
      model,
      time: { created: time.created, completed: time.completed ?? time.created },
      tools: new Map(),
    };
    for (const { type, id: callID, time: ran = time, state } of content)
      if (type === "tool")
        step.tools.set(callID, {
          start: ran.created,
          end: ran.completed ?? ran.created,
          metadata: metadataOf(state.metadata),
        });
    steps.set(id, step);
    // Its event can fall into a reload.
    if (time.created >= (session.turn?.since ?? Infinity))
      reportStep(sessionID, id, step, tokens, host.location.directory);
  }
  session.stored = { firstID, epoch: (summary ?? rows[0]).time.created, steps };
  return session.stored;
}

const isText = (/** @type {any} */ block) => block.type === "text";

/** @param {{type: string, value: any}} result @returns {string} */
function outputOfResult({ type, value }) {
  if (type === "error") return value?.error?.message ?? `${value}`;
  if (type === "content")
    return value
      .filter(isText)
      .map((/** @type {any} */ { text }) => text)
      .join("\n");
  return type === "text" ? value : JSON.stringify(value);
}

/** Of the latest request alone, so that no session's text is kept. Comparing is much faster than hashing.
 * @type {Map<ToolRun, {output: string, content: unknown, key: string}>} */
let latestKeys = new Map();

/** The results in a request, oldest first. @param {any[]} messages @param {Stored} stored */
function callsOfV2(messages, { epoch, steps }) {
  const earlierKeys = latestKeys;
  latestKeys = new Map();
  const lastStep = messages.filter(({ role }) => role === "assistant").length;
  /** @type {Call[]} */
  const calls = [];
  let [step, answer] = [0, /** @type {any} */ (undefined)];
  for (const message of messages) {
    if (message.role === "assistant") [step, answer] = [step + 1, message];
    for (const part of message.content) {
      const uri = isText(part) && part.metadata?.attachment?.source?.uri;
      const run = message.role === "tool" && steps.get(answer?.id)?.tools.get(part.id);
      if (uri && URL.canParse(uri) && uri.startsWith("file:///")) {
        // It has no line numbers, so it only tells the server that the agent knows the file anew.
        const key = keyOf(`${uri} ${step}`, epoch, part.text);
        const result = { tool: "attachment", input: { path: fileURLToPath(uri) }, output: "Attached file: " };
        calls.push({ key, step, fresh: step === lastStep && isUnsent(key, loadedAt), result, message, part });
      } else if (run && part.type === "tool-result") {
        const asked = answer.content.find(
          (/** @type {any} */ each) => each.type === "tool-call" && each.id === part.id,
        );
        const [input, output] = [asked?.input, outputOfResult(part.result)];
        const [content, known] = [input?.content ?? "", earlierKeys.get(run)];
        const isSame = known?.output === output && known.content === content;
        const key = isSame ? known.key : keyOf(part.id, run.start, `${content}\0${output}`);
        latestKeys.set(run, { output, content, key });
        const status = part.result.type === "error" ? "error" : "completed";
        const result = { tool: part.name, status, input, output, metadata: run.metadata };
        calls.push({
          key,
          step,
          fresh: step === lastStep && isUnsent(key, run.end ?? 0),
          result,
          message,
          part,
        });
      }
    }
  }
  return calls;
}

/** Trims, folds and adds the working set. Returns the keys of the folded results.
 * @param {Call[]} calls @param {any[]} messages @param {Session} session */
function rewriteV2(calls, messages, session) {
  const sent = foldsInForce(calls, session);
  for (const { key, part } of calls) {
    const text = session.trims.get(key) ?? sent.get(key)?.short;
    if (text === undefined) continue;
    const media =
      part.result.type === "content"
        ? part.result.value.filter((/** @type {any} */ block) => !isText(block))
        : [];
    part.result = media.length
      ? { type: "content", value: [{ type: "text", text }, ...media] }
      : { type: "text", value: text };
  }
  // As the last system block it would take the cache mark that lets sessions share the host's own prompt.
  const first = session.block && messages.find(({ role }) => role === "user");
  if (first) first.content = [{ type: "text", text: session.block }, ...first.content];
  return [...sent].filter(([, { short }]) => short).map(([key]) => key);
}

/** Newer Claude models refuse thinking that follows a change, unless the host has the provider drop it.
 * A refused request is not billed, so it goes again without. @param {any} event */
function retryWithoutThinking(event) {
  const session = sessions.get(event.sessionID);
  if (!session?.sentThinking?.length || !/bound to a different conversation/.test(event.error.message))
    return;
  session.refusedThinking = new Set([...(session.refusedThinking ?? []), ...session.sentThinking.splice(0)]);
  event.decision = { retry: true, delay: 0 };
}

/** @param {{messages: {id: string, content: any[]}[]}} event @param {Session} session */
function dropRefusedThinking(event, session) {
  const isThinking = (/** @type {any} */ { type }) => type === "reasoning";
  const refused = event.messages.filter(({ id }) => session.refusedThinking?.has(id));
  for (const message of refused) message.content = message.content.filter((part) => !isThinking(part));
  if (refused.length) event.messages = event.messages.filter(({ content }) => content.length);
  session.sentThinking = event.messages.filter(({ content }) => content.some(isThinking)).map(({ id }) => id);
}

/** @param {any} host @param {any} event @param {string} kind The hook's name. */
async function prepareV2(host, event, kind) {
  // The last step's events are waiting. One turn of the event loop delivers them, and starts its report.
  await new Promise((resolve) => setImmediate(resolve));
  const { sessionID, messages, model } = event;
  const session = open(sessionID);
  const stored = await storedFor(host, event, session);
  const calls = callsOfV2(messages, stored);
  dropRefusedThinking(event, session);
  // A summary or a warming request repeats the session's latest request, to hit its cache.
  if (kind !== "context" && session.epoch === stored.epoch) {
    rewriteV2(calls, messages, session);
    if (kind === "generate") session.warmedAt = Date.now();
    return;
  }
  const earlier = messages
    .filter((/** @type {any} */ { role }) => role === "assistant")
    .map((/** @type {any} */ { id }) => id);
  const time = stored.steps.get(earlier.at(-1))?.time;
  const whole = await decide(calls, session, {
    session: sessionID,
    directory: host.location.directory,
    epoch: stored.epoch,
    model: { providerID: model.providerID, modelID: model.id },
    lastRequest: time && { ...time, completed: Math.max(time.completed ?? 0, session.warmedAt ?? 0) },
  });
  const folded = rewriteV2(calls, messages, session);
  session.turn = { earlier, whole, kept: () => folded, since: Date.now() };
}

/** @param {any} host @param {any} model */
async function limitOf(host, { providerID, id }) {
  const { data } = await host.model.list();
  const limit = data.find(
    (/** @type {any} */ each) => each.providerID === providerID && each.id === id,
  )?.limit;
  // By default the host compacts with this much of the window left.
  return limit && { ...limit, reserved: Math.max(16_000, Math.floor(0.15 * (limit.input || limit.context))) };
}

/** @param {any} host The plugin's context. OpenCode 1 may call this too, with one that has no sessions. */
async function setup(host) {
  if (!host?.session || !greet()) return undefined;
  /** @type {Map<string, unknown>} */
  const limits = new Map();
  const prepared = new WeakSet();
  const prepare = guarded(async (/** @type {any} */ event, /** @type {string} */ kind) => {
    if (prepared.has(event)) return;
    prepared.add(event);
    await prepareV2(host, event, kind);
    const name = `${event.model.providerID}/${event.model.id}`;
    if (!limits.has(name)) limits.set(name, await limitOf(host, event.model));
    open(event.sessionID).limit = limits.get(name);
  });
  /** @type {{dispose: () => unknown}[]} */
  let registered = [];
  // Hooks run in the order of their registration. As the last, this one sees every source that another
  // plugin removes. The old hooks go only once the new ones are in, so that no request finds neither.
  const registerLast = async () => {
    const hooks = ["context", "compaction", "generate"].map((kind) =>
      host.session.hook(kind, (/** @type {any} */ event) => prepare(event, kind)),
    );
    const newer = await Promise.all(hooks);
    const older = registered;
    registered = newer;
    await Promise.all(older.map((hook) => hook.dispose()));
  };
  await registerLast();
  await host.session.hook(
    "prompt",
    guarded(async () => {
      await registerLast();
      /** @type {{data: any[]}} */
      const { data } = await host.plugin.list();
      besideAPruner = hasAPruner(
        data
          .filter(({ source }) => source.type !== "builtin")
          .flatMap(({ id, source }) => [id, source.target ?? source.path]),
      );
    }),
  );
  await host.session.hook("retry", guarded(retryWithoutThinking));
  await host.tool.hook("execute.before", (/** @type {any} */ call) => refuseACopiedNote(call, call.input));
  const unloading = new AbortController();
  const follow = guarded(followEvent);
  guarded(async () => {
    for await (const event of host.event.subscribe({ signal: unloading.signal }))
      follow(event, host.location.directory);
  })();
  return async () => {
    await new Promise((resolve) => setImmediate(resolve));
    unloading.abort();
    await Promise.all(reports);
  };
}

// The object serves both versions, but early releases of OpenCode 1 report any export that is no function.
const isV1 = process.execArgv.some((argument) => argument.startsWith("--user-agent=opencode/1."));
export default isV1 ? Inrun : { id: "inrun", server: Inrun, setup };
