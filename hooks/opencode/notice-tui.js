// inrun's OpenCode plugin. This part runs in OpenCode 2's terminal, and says when a session's cache has gone cold.
// `inrun serve` writes this folder and `inrun uninstall` removes it.

const LOOK_MS = 1000;
const RETRY_MS = 60_000;
const UNTIL_THE_USER_RETURNS_MS = 7 * 24 * 60 * 60 * 1000;
const READING_MS = 8000;

/** The session on the screen, if it waits for a prompt that would send its latest answer's context again.
 * @param {any} host */
function pausedSession({ ui, data }) {
  const { sessionID } = ui.router.current();
  const session = sessionID && data.session.get(sessionID);
  if (!session || session.parentID || session.revert || data.session.status(sessionID) !== "idle") return;
  const answer = data.session.message
    .list(sessionID)
    .findLast((/** @type {any} */ { type, tokens, status }) =>
      type === "compaction" ? status === "completed" : type === "assistant" && tokens,
    );
  return answer?.type === "assistant" ? { session, answer } : undefined;
}

/** Through the rest of the plugin, which runs in the service and knows of its warming requests.
 * @param {any} host @param {{session: any, answer: any}} paused @param {boolean} hasWaited
 * @returns {Promise<{message?: string, waitSeconds?: number}>} */
async function ask({ client, ui }, { session, answer }, hasWaited) {
  const { providerID, modelID = answer.model.id } = ui.model.current() ?? answer.model;
  const input = {
    session: session.id,
    began: session.time.created,
    model: { providerID, modelID },
    lastRequest: { created: answer.time.created, completed: answer.time.completed ?? 0 },
    tokens: answer.tokens,
    hasWaited,
  };
  const location = { directory: session.location.directory };
  return (await client.rpc.call({ rpcID: "inrun", method: "coldNotice", input, location })).output;
}

/** @param {any} host */
function setup(host) {
  /** When to ask next, by the id of the answer that began a pause. @type {Map<string, number>} */
  const due = new Map();
  /** @type {{pause: string, message: string} | undefined} */
  let shown;
  const toast = (/** @type {string} */ message, /** @type {number} */ duration) =>
    host.ui.toast.show({ title: "inrun", message, variant: "warning", duration });
  // Nobody may be there when the cache expires. A toast cannot be closed, only replaced by a shorter one.
  const fade = (duration = READING_MS) => {
    if (shown) toast(shown.message, duration);
    shown = undefined;
  };
  const onKey = () => fade();

  const look = async () => {
    const paused = pausedSession(host);
    const pause = paused?.answer.id;
    if (shown && shown.pause !== pause) fade(1);
    if (!paused || Date.now() < (due.get(pause) ?? 0)) return;
    const hasWaited = due.has(pause);
    due.set(pause, Date.now() + RETRY_MS);
    const { message, waitSeconds = Infinity } = await ask(host, paused, hasWaited);
    const hasMovedOn = pausedSession(host)?.answer.id !== pause;
    due.set(pause, hasMovedOn ? 0 : Date.now() + 1000 * waitSeconds);
    if (!message || hasMovedOn) return;
    shown = { pause, message };
    toast(message, UNTIL_THE_USER_RETURNS_MS);
  };

  const timer = setInterval(() => look().catch(() => {}), LOOK_MS);
  host.renderer.keyInput.on("keypress", onKey);
  return () => {
    clearInterval(timer);
    host.renderer.keyInput.off("keypress", onKey);
    fade(1);
  };
}

export default { id: "inrun-notice", setup };
