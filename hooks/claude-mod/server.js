// The one way to inrun's server. Dead, slow or wrong, it gives undefined.

/** @import { Host } from "./host.js" */

// A mod is told neither its process's id nor the home folder. The file is absent where inrun has never run.
const PID_AND_PATHS = 'echo $PPID; cat "$HOME/.local/share/inrun/server-paths.json" 2>/dev/null; exit 0';
// It is there only without systemd or launchd.
const RUN_START_SCRIPT = 'exec /bin/sh "$HOME/.local/share/inrun/start-server.sh" >/dev/null 2>&1';
// Past the script's own.
const START_DEADLINE_MS = 5000;
const OLDEST_HOST = "2.1.312";
const DEADLINE_MS = 1000;

let pid = "";
let socket = "";
let isDisabled = false;
let mayRevive = false;
/** @type {Promise<unknown> | undefined} */
let revival;

/** If the next call finds no server, it starts one. */
export function allowARevival() {
  mayRevive = true;
}

/**
 * Names this process to the server, and to inrun's SessionStart hook, which runs before the
 * host has asked for the settings again. True if the mod is to do the work.
 * A Claude Code that a tool starts inherits the variable, but has another id.
 * @param {Host} $
 */
export async function takeOver($) {
  try {
    const { version } = await $.session.version();
    if (version.localeCompare(OLDEST_HOST, "en", { numeric: true }) < 0) return false;
    isDisabled = (await $.env.get("INRUN_DISABLE")) === "1";
    if (!pid) {
      const [id = "", paths] = (await $.process.run(["/bin/sh", "-c", PID_AND_PATHS])).stdout.split("\n");
      socket = paths ? JSON.parse(paths).socket : "";
      pid = id;
    }
    await $.env.set("INRUN_MOD_PID", pid);
  } catch {
    pid = ""; // The settings hooks do the work, and the mod none.
  }
  return pid !== "";
}

/**
 * @param {Host} $
 * @param {string} route
 * @param {object} body
 * @returns {Promise<any>}
 */
export async function call($, route, body, deadlineMs = DEADLINE_MS) {
  try {
    if (!(pid || (await takeOver($))) || isDisabled || !socket) return undefined;
    const text = JSON.stringify(body, wellFormed);
    const response = await post($, route, text, deadlineMs).catch(async () => {
      if (mayRevive) revival = revive($);
      if (!revival) return undefined;
      await revival;
      return post($, route, text, deadlineMs);
    });
    mayRevive = false;
    return response?.status === 200 ? JSON.parse(response.text) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Throws if no server listens, and gives undefined if it is late.
 * @param {Host} $
 * @param {string} route
 * @param {string} body
 * @param {number} deadlineMs
 */
async function post($, route, body, deadlineMs) {
  let timer;
  try {
    const answered = $.http.fetch(`http://inrun/claude/mod/1/${route}`, {
      method: "POST",
      headers: { "Inrun-Pid": pid },
      body,
      socketPath: socket,
      // It only ends the request. The timer decides, since 2.1.312 ignores this.
      timeoutMs: deadlineMs + 100,
    });
    /** @type {Promise<undefined>} */
    const late = new Promise((resolve) => {
      timer = setTimeout(() => resolve(undefined), deadlineMs);
    });
    return await Promise.race([answered, late]);
  } finally {
    clearTimeout(timer);
  }
}

/** @param {Host} $ */
async function revive($) {
  mayRevive = false;
  await $.process.run(["/bin/sh", "-c", RUN_START_SCRIPT], { timeoutMs: START_DEADLINE_MS }).catch(() => {});
  revival = undefined;
}

/**
 * Half of a surrogate pair, as a tool's cut leaves one, is not valid JSON to the server.
 * @param {string} _key
 * @param {unknown} value
 */
function wellFormed(_key, value) {
  return typeof value === "string" ? value.toWellFormed() : value;
}
