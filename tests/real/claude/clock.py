"""One clock for the scripted cache and for Claude Code's mods, which a test moves on."""

import json
import time

from bench.mods import install_mod

# Timers fire early too, so that a mod soon sees the new time.
_MOD = """
export function register(on) {
  on("clock.now", async ($) => ({ value: Date.now() + 1000 * Number(await $.fs.read(FILE)) }));
  on("clock.after", ($, e, next) => next({ ...e, ms: Math.min(e.ms, 200) }));
}
"""


class Clock:
    def __init__(self, sandbox):
        self._file, self._ahead = sandbox.root / "seconds-ahead", 0
        self.advance(0)
        install_mod(sandbox, "clock", _MOD.replace("FILE", json.dumps(str(self._file))))

    def __call__(self):
        return time.time() + self._ahead

    def advance(self, seconds):
        self._ahead += seconds
        draft = self._file.with_suffix(".new")
        draft.write_text(str(self._ahead))
        draft.replace(self._file)
