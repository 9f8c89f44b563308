"""Claude Code's interactive client, under a tmux server of its own."""

from tests.support.waiting import eventually


class Terminal:
    def __init__(self, rig):
        self._rig, socket = rig, rig.sandbox.root / "tmux"
        self._tmux = ["tmux", "-f", "/dev/null", "-S", socket]
        # In the foreground, so that it and the client end with the sandbox.
        rig.sandbox.start([*self._tmux, "-D"], rig.host.env)
        eventually(socket.exists)
        # Else older versions open by offering auto mode.
        rig.host.configure({"permissions": {"disableAutoMode": "disable"}})
        self._run("new-session", "-d", "-x", "160", "-y", "60", "env", rig.host.binary)
        self.wait_for("accept edits on")

    @property
    def screen(self):
        return self._run("capture-pane", "-p", "-S", "-")

    def wait_for(self, text):
        try:
            eventually(lambda: text in self.screen, 15)
        except AssertionError:
            raise AssertionError(f"No {text!r} in:\n{self.screen}") from None

    def press(self, key):
        self._run("send-keys", key)

    def paste(self, text):
        self._run("send-keys", "-l", f"\x1b[200~{text}\x1b[201~")

    def enter(self, text):
        self._run("send-keys", "-l", text)
        self.wait_for(text)
        self.press("Enter")

    def play(self, *steps):
        model = self._rig.model
        ending = f"Finished after request {len(model.requests)}."
        script = model.script(*steps, ending)
        self.enter(script.prompt)
        eventually(lambda: script.finished, 120)
        self.wait_for(ending)
        eventually(lambda: "esc to interrupt" not in self.screen)
        self._rig.check(script.requests)
        return script

    def rewind_last_prompt(self):
        self.enter("/rewind")
        self.wait_for("(current)")
        self.press("Up")
        self.press("Enter")
        self.wait_for("Restore conversation")
        self.press("Enter")
        eventually(lambda: "Restore conversation" not in self.screen)
        self.wait_for("accept edits on")
        self.press("C-u")  # The prompt comes back for editing.

    def _run(self, *args):
        return self._rig.sandbox.run([*self._tmux, *args]).stdout
