"""Claude Code's interactive client."""

from tests.support.tmux import Tmux
from tests.support.waiting import eventually


class Terminal(Tmux):
    def __init__(self, rig, *args):
        self._rig = rig
        # Else older versions open by offering auto mode.
        rig.host.configure({"permissions": {"disableAutoMode": "disable"}})
        super().__init__(rig.sandbox, rig.host.env, rig.host.binary, *args)
        self.wait_for("accept edits on")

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
