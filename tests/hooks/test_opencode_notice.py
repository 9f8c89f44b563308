"""The terminal's part of the OpenCode plugin, on a stand-in for the host and its clock."""

import json

from inrun.hosts.deployed import hooks_folder

STAND_IN = """
import { EventEmitter } from "node:events";
const { default: plugin } = await import(process.argv[2]);
let [now, look] = [0, undefined];
Date.now = () => now * 1000;
globalThis.setInterval = (callback) => void (look = callback);
const wait = async (seconds) => {
  for (const end = now + seconds; now < end; now++) await look();
};
const [toasts, asked, keys] = [[], [], new EventEmitter()];
const session = { id: "s", time: { created: 0 }, location: { directory: "/p" } };
const messages = [];
const answer = () =>
  messages.push({ id: `m${now}`, type: "assistant", tokens: {}, model: {}, time: { created: now } });
let [status, isAway] = ["idle", false];
const call = async ({ input }) => {
  asked.push(now);
  if (isAway) throw new Error("RPC is unavailable");
  const left = input.lastRequest.created + 300 - now;
  return { output: left > 0 ? { waitSeconds: left } : { message: "Cold" } };
};
plugin.setup({
  client: { rpc: { call } },
  renderer: { keyInput: keys },
  data: { session: { get: () => session, status: () => status, message: { list: () => messages } } },
  ui: {
    router: { current: () => ({ type: "session", sessionID: "s" }) },
    model: { current: () => undefined },
    toast: { show: ({ duration }) => toasts.push([now, duration / 1000]) },
  },
});
"""
WEEK = 604_800


def play(sandbox, steps):
    """When a toast was shown and for how long, and when the server was asked; in seconds."""
    plugin = sandbox.write("tui.mjs", (hooks_folder() / "opencode/notice-tui.js").read_text())
    script = sandbox.write("play.mjs", f"{STAND_IN}{steps}; console.log(JSON.stringify([toasts, asked]));")
    process = sandbox.run(["node", script, plugin])
    assert process.exit_code == 0, process.stderr
    return json.loads(process.stdout)


def test_each_pause_gets_one_notice_which_stays_until_a_key_or_the_next_turn(sandbox):
    steps = """
    answer(); await wait(1000); keys.emit("keypress"); keys.emit("keypress"); await wait(1000);
    answer(); await wait(1000); status = "running"; await wait(1000)
    """
    toasts, asked = play(sandbox, steps)
    assert toasts == [[300, WEEK], [1000, 8], [2300, WEEK], [3000, 0.001]]
    assert asked == [0, 300, 2000, 2300]


def test_a_context_that_was_compacted_or_reverted_is_not_priced(sandbox):
    steps = """
    answer(); messages.push({ type: "compaction", status: "completed", tokens: {} }); await wait(1000);
    answer(); session.revert = {}; await wait(1000)
    """
    assert play(sandbox, steps) == [[], []]


def test_a_failure_is_silent_and_tried_again(sandbox):
    toasts, asked = play(
        sandbox, "answer(); now = 400; isAway = true; await wait(100); isAway = false; await wait(99)"
    )
    assert (toasts, asked) == ([[520, WEEK]], [400, 460, 520])
