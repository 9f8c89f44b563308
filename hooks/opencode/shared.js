// inrun's OpenCode plugin. `inrun serve` writes this file and `inrun uninstall` removes it.
// The server decides; this file applies its cuts and remembers them, so that they outlive the server.
// It is joined from three modules: what both major versions share, OpenCode 1's hooks, and OpenCode 2's.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { homedir } from "node:os";

const SERVER_PATHS = ".local/share/inrun/server-paths.json";
// It is there only without systemd or launchd.
const START_SCRIPT = ".local/share/inrun/start-server.sh";
// Past the script's own.
const START_DEADLINE_MS = 5000;
const OUTBOX_BYTES = 16 * 1024 * 1024;
const DEADLINE_MS = 1000;
const SESSION_LIFE_MS = 24 * 60 * 60 * 1000;
const NOTE = /\[inrun(?: view \w+: |: skipped (?:lines )?\d|: \d+ lines? deleted here).*?\]/;
const INPUT_NOTE = /\[inrun: trimmed this old input[,.\] ][^\]]*\]?/;
// Marks thinking that only its provider can read or check.
const SEALED = /signature|encrypted|itemId|reasoning_details/i;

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
 * @property {any} [asked] OpenCode 2 only. The part that holds the arguments.
 *
 * @typedef {object} Thought The thinking of one answer in a request.
 * @property {string} key
 * @property {number} step
 * @property {boolean} inThisTurn No message of the user's follows it.
 * @property {boolean} isRemovable Or else it must leave a stub.
 * @property {any[]} parts
 * @property {any} message
 * @property {() => {tokens: unknown, otherChars: number}} size Of the whole answer.
 *
 * @typedef {object} Session
 * @property {Map<string, Fold | null>} forms How each result was first sent; null is whole.
 * @property {Map<string, string>} trims Notes, by the key of a result, of its input or of a thought.
 * @property {string[]} [thoughts] The keys of those in the latest request.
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
 * @property {import("./v2.js").Stored} [stored] OpenCode 2 only.
 * @property {string[]} [sentThinking] OpenCode 2 only. The ids of the messages that held some.
 * @property {Set<string>} [refusedThinking] OpenCode 2 only.
 * @property {number} [warmedAt] OpenCode 2 only.
 */

// OpenCode 2 loads this file anew for each project and whenever it changes, so the process keeps what
// was sent. The number in the name must change with any change to `Session` that old entries would break.
const STATE = Symbol.for("inrun 1");
const processWide = /** @type {any} */ (globalThis);
processWide[STATE] ??= { sessions: new Map(), loadedAt: Date.now() };
/** @type {{sessions: Map<string, Session>, loadedAt: number}} */
const { sessions, loadedAt } = processWide[STATE];
/** @type {Set<Promise<unknown>>} */
const reports = new Set();
let besideAPruner = false;
let mayRevive = false;
/** @type {Promise<unknown> | undefined} Kept while the script runs, so that one that hangs is awaited once. */
let revival;

/** Read at each use, as the server may come later, or move. It throws where inrun has never run.
 * @returns {{socket: string, outbox: string}} */
const serverPaths = () => JSON.parse(readFileSync(`${homedir()}/${SERVER_PATHS}`, "utf8"));

/** Resolves to undefined on any failure.
 * @type {(route: string, body: unknown, ifNoneListens?: () => void) => Promise<any>} */
const post = (route, body, ifNoneListens) =>
  new Promise((resolve) => {
    // The server's parser refuses half a surrogate pair, which the host leaves when it cuts a line.
    const json = JSON.stringify(body, (_, value) =>
      typeof value === "string" ? value.toWellFormed() : value,
    );
    const headers = { "Inrun-Pid": process.pid };
    const call = request(
      { socketPath: serverPaths().socket, path: `/opencode/1/${route}`, method: "POST", headers },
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
    call.on("error", (/** @type {any} */ { code }) => {
      if (code !== "ECONNRESET") ifNoneListens?.();
      end();
    });
    call.end(json);
  })
    .then((reply) => reply && JSON.parse(reply))
    .catch(() => undefined);

/** For each prompt: a process outlives its sessions, and is not told when the user comes back to one. */
function allowARevival() {
  mayRevive = true;
}

/** Like `post`, but a prompt's first request starts a dead server. @param {string} route @param {unknown} body */
async function postOrRevive(route, body) {
  const mayStart = mayRevive;
  mayRevive = false;
  let isDead = false;
  const reply = await post(route, body, () => (isDead = true));
  const script = `${homedir()}/${START_SCRIPT}`;
  if (!isDead || !(revival || (mayStart && existsSync(script)))) return reply;
  revival ??= new Promise((resolve) => {
    const timer = setTimeout(resolve, START_DEADLINE_MS);
    const ended = () => {
      clearTimeout(timer);
      revival = undefined;
      resolve(undefined);
    };
    const options = /** @type {const} */ ({ cwd: "/", stdio: "ignore", detached: true });
    spawn("/bin/sh", [script], options).on("error", ended).on("exit", ended).unref();
  }).catch(() => {});
  await revival;
  return post(route, body);
}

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

const inputKey = (/** @type {string} */ key) => `${key}/input`;
const isThinking = (/** @type {any} */ { type }) => type === "reasoning";

/** An answer's thinking, unless its provider may insist on it. Claude takes a request without any.
 * @param {any} message @param {any[]} content
 * @param {{step: number, inThisTurn: boolean, model?: string, created: number, tokens: unknown}} answer
 * @returns {Thought[]} */
function thoughtOf(message, content, { step, inThisTurn, model, created, tokens }) {
  const parts = content.filter(isThinking);
  const isRemovable = /claude/i.test(model ?? "");
  const isSealed = (/** @type {any} */ { text, ...rest }) => !text || SEALED.test(JSON.stringify(rest));
  if (!parts.length || (!isRemovable && parts.some(isSealed))) return [];
  const key = `${keyOf("thinking", created, parts[0].text?.slice(0, 100))}/thinking`;
  const said = (/** @type {any} */ part) =>
    part.text ?? JSON.stringify(part.state?.input ?? part.input) ?? "";
  const size = () => ({
    tokens,
    otherChars: content
      .filter((part) => !isThinking(part))
      .map(said)
      .join("").length,
  });
  return [{ key, step, inThisTurn, isRemovable, parts, message, size }];
}

/** Some providers refuse a tool call whose plain thinking is missing or empty.
 * @param {Thought[]} thoughts @param {Session} session @param {string} field The message's list of parts. */
function trimThinking(thoughts, { trims }, field) {
  for (const { isRemovable, parts, message } of thoughts.filter(({ key }) => trims.has(key)))
    if (isRemovable) message[field] = message[field].filter((/** @type {any} */ part) => !isThinking(part));
    else for (const part of parts) part.text = "...";
}

/** A call's arguments as they go out. `with_notes` in fold/trim.py does the same.
 * @param {Call} call @param {Session} session */
function inputAsSent({ key, result }, { trims }) {
  const notes = trims.get(inputKey(key));
  if (!notes) return result.input;
  const input = { .../** @type {any} */ (result.input) };
  for (const { argument, note, keeps_first_line } of JSON.parse(notes))
    input[argument] = keeps_first_line ? `${`${input[argument]}`.split("\n", 1)[0]}\n${note}` : note;
  return input;
}

/** @param {Call} call @param {Session} session */
function describe({ key, step, fresh, result }, { forms, trims }) {
  const folded = forms.has(key) ? forms.get(key) !== null : undefined;
  return {
    key,
    step,
    fresh,
    folded,
    trimmed: trims.has(key),
    inputTrimmed: trims.has(inputKey(key)),
    ...result,
  };
}

/** @param {Thought} thought @param {Session} session */
function describeThought({ key, step, inThisTurn, parts, size }, { thoughts, trims }) {
  const trimmed = trims.has(key) || (thoughts?.includes(key) ? false : undefined);
  return {
    key,
    step,
    inThisTurn,
    trimmed,
    chars: parts.map(({ text }) => text || " ").join("").length,
    ...size(),
  };
}

/** Fixes the form of each new result, and the working set. Returns the keys that went whole for want of an answer.
 * @param {Call[]} calls @param {Thought[]} thoughts @param {Session} session
 * @param {{major: number, session: string, directory: string, epoch: number, model: unknown, lastRequest: unknown}} about */
async function decide(calls, thoughts, session, about) {
  const { forms, thoughts: sentThoughts = [] } = session;
  const { epoch, lastRequest } = about;
  const ask = (/** @type {boolean} */ continues) =>
    postOrRevive("request", {
      ...about,
      block: session.block,
      besideAPruner,
      token: continues ? session.token : undefined,
      calls: calls.slice(continues ? session.keys.length : 0).map((call) => describe(call, session)),
      thoughts: thoughts
        .slice(continues ? sentThoughts.length : 0)
        .map((each) => describeThought(each, session)),
    });
  const grew =
    session.epoch === epoch &&
    session.keys.every((key, index) => calls[index]?.key === key) &&
    sentThoughts.every((key, index) => thoughts[index]?.key === key);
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
  session.thoughts = thoughts.map(({ key }) => key);
  session.tally = reply?.tally ?? session.tally ?? parent?.tally;
  // The server may hold a fold for these: it must learn that they went out whole.
  const unanswered = reply
    ? []
    : undecided.filter((c) => !forms.get(c.key) && !session.trims.has(c.key) && (session.tally || !c.fresh));
  const resumed = unanswered.some(({ fresh }) => !fresh) ? thoughts : [];
  return [...(session.turn?.whole ?? []), ...[...unanswered, ...resumed].map(({ key }) => key)];
}

/** Each result of a call that is not trimmed, with its `short` text if it has a fold whose sources are there.
 * @param {Call[]} calls @param {Session} session */
function foldsInForce(calls, { forms, trims }) {
  /** @type {Map<string, {call: Call, short?: string}>} */
  const sent = new Map();
  const isAsNeeded = (/** @type {[string, boolean]} */ [key, folded]) =>
    sent.has(key) && (sent.get(key)?.short !== undefined) === folded;
  for (const call of calls.filter(({ key }) => !trims.has(key) && !trims.has(inputKey(key)))) {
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

/** Tells the server what a finished request really held.
 * @param {any} message @param {string} directory @param {number} major */
function report({ id, sessionID, providerID, modelID, time, tokens, summary }, directory, major) {
  const session = sessions.get(sessionID);
  if (!session?.turn || !tokens || summary || !time.completed || session.turn.earlier.includes(id)) return;
  const { epoch, block, tally, limit, turn } = session;
  session.turn = undefined;
  const info = { id, sessionID, providerID, modelID, time, tokens };
  const trimmed = [...session.keys, ...session.keys.map(inputKey), ...(session.thoughts ?? [])].filter(
    (key) => session.trims.has(key),
  );
  const body = {
    major,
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
  const keep = ({ outbox } = serverPaths()) =>
    (statSync(outbox, { throwIfNoEntry: false })?.size ?? 0) < OUTBOX_BYTES &&
    appendFileSync(outbox, `${JSON.stringify(body)}\n`, { mode: 0o600 });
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

/** A model may take a shortened input for a pattern, and make up a note of its own.
 * @param {any} call @param {any} args */
function copiedInputNote({ sessionID }, { content, newString, oldString, patchText, command }) {
  const note = INPUT_NOTE.exec([content, newString, oldString, patchText, command].join("\n"))?.[0];
  const trimmed = note ? [...(sessions.get(sessionID)?.trims.keys() ?? [])] : [];
  return trimmed.some((key) => key.endsWith(inputKey(""))) ? note : undefined;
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
  if (await guarded(copiedInputNote)(call, args ?? {}))
    throw new Error(
      "Not run: this call holds a note that inrun put in place of an old input. Give the full text.",
    );
}

/** @param {unknown[]} plugins Their names or paths. */
function noticePlugins(plugins) {
  besideAPruner = plugins.some((name) => /dcp|prun(e|ing)/i.test(`${name}`.replace(/.*\//, "")));
}

/** Lets `inrun status` see that the plugin is loaded. False if the user has switched it off. */
function greet() {
  if (process.env.INRUN_DISABLE === "1") return false;
  post("hello", {});
  return true;
}

export {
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
};
