// OpenCode 2's hooks, and the export that both versions load.
import { fileURLToPath } from "node:url";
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
  loadedAt,
  noticePlugins,
  open,
  post,
  refuseACopiedNote,
  report,
  reports,
  sessions,
  thoughtOf,
  trimThinking,
} from "./shared.js";
import { Inrun } from "./v1.js";

/** @import {Call, Session, Thought} from "./shared.js" */

/**
 * A request's messages lack times, usage and tools' metadata. These come from the stored history once,
 * and from then on from events.
 * @typedef {{start: number, end?: number, metadata?: unknown}} ToolRun
 * @typedef {{model: any, time: {created: number, completed?: number}, tools: Map<string, ToolRun>, tokens?: unknown}} Step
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
  report({ id, sessionID, providerID: model.providerID, modelID: model.id, time, tokens }, directory, 2);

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
    step.tokens = data.tokens;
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
      tokens,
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
          asked,
        });
      }
    }
  }
  return calls;
}

/** @param {any[]} messages @param {Stored} stored */
function thoughtsOfV2(messages, { steps }) {
  const turn = messages.findLastIndex(({ role }) => role === "user");
  let step = 0;
  return messages.flatMap((message, index) => {
    if (message.role !== "assistant") return [];
    step += 1;
    const made = steps.get(message.id);
    if (!made) return [];
    const { model, time, tokens } = made;
    return thoughtOf(message, message.content, {
      step,
      inThisTurn: index > turn,
      model: model?.id,
      created: time.created,
      tokens,
    });
  });
}

/** Trims, folds and adds the working set. Returns the keys of the folded results.
 * @param {Call[]} calls @param {Thought[]} thoughts @param {{messages: any[]}} event @param {Session} session */
function rewriteV2(calls, thoughts, event, session) {
  const sent = foldsInForce(calls, session);
  trimThinking(thoughts, session, "content");
  const emptied = new Set(thoughts.map(({ message }) => message).filter(({ content }) => !content.length));
  if (emptied.size) event.messages = event.messages.filter((message) => !emptied.has(message));
  for (const call of calls) {
    const { key, part, asked } = call;
    if (session.trims.has(inputKey(key))) asked.input = inputAsSent(call, session);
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
  const first = session.block && event.messages.find(({ role }) => role === "user");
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
  const thoughts = thoughtsOfV2(messages, stored);
  // A summary or a warming request repeats the session's latest request, to hit its cache.
  if (kind !== "context" && session.epoch === stored.epoch) {
    rewriteV2(calls, thoughts, event, session);
    if (kind === "generate") session.warmedAt = Date.now();
    return;
  }
  const earlier = messages
    .filter((/** @type {any} */ { role }) => role === "assistant")
    .map((/** @type {any} */ { id }) => id);
  const time = stored.steps.get(earlier.at(-1))?.time;
  const whole = await decide(calls, thoughts, session, {
    major: 2,
    session: sessionID,
    directory: host.location.directory,
    epoch: stored.epoch,
    model: { providerID: model.providerID, modelID: model.id },
    lastRequest: time && { ...time, completed: Math.max(time.completed ?? 0, session.warmedAt ?? 0) },
  });
  const folded = rewriteV2(calls, thoughts, event, session);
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

/** Lets the terminal's part of the plugin ask the server about a pause. @param {any} host */
function answerTheTerminal(host) {
  const method = { input: { type: "object" }, output: { type: "object" } };
  const coldNotice = async (/** @type {any} */ pause) => {
    const completed = Math.max(pause.lastRequest.completed, sessions.get(pause.session)?.warmedAt ?? 0);
    const lastRequest = { ...pause.lastRequest, completed };
    const notice = await post("cold", { ...pause, lastRequest, directory: host.location.directory });
    return notice ?? { waitSeconds: 60 };
  };
  return host.rpc?.register({ id: "inrun", methods: { coldNotice: method }, events: {} }, { coldNotice });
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
      allowARevival();
      await registerLast();
      /** @type {{data: any[]}} */
      const { data } = await host.plugin.list();
      noticePlugins(
        data
          .filter(({ source }) => source.type !== "builtin")
          .flatMap(({ id, source }) => [id, source.target ?? source.path]),
      );
    }),
  );
  await host.session.hook("retry", guarded(retryWithoutThinking));
  await host.tool.hook("execute.before", (/** @type {any} */ call) => refuseACopiedNote(call, call.input));
  await guarded(answerTheTerminal)(host);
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
