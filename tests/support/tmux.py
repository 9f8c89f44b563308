"""A program in a terminal, under a tmux server of its own."""

from tests.support.waiting import eventually


class Tmux:
    def __init__(self, sandbox, env, *command):
        self._sandbox, socket = sandbox, sandbox.root / "tmux"
        self._tmux = ["tmux", "-f", "/dev/null", "-S", socket]
        # In the foreground, so that it and the program end with the sandbox.
        self._server = sandbox.start([*self._tmux, "-D"], env)
        eventually(socket.exists)
        self._run("new-session", "-d", "-x", "160", "-y", "60", "env", *command)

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

    def close(self):
        self._server.stop()

    def _run(self, *args):
        return self._sandbox.run([*self._tmux, *args]).stdout
