"""OpenCode's side of the plugin interface, in memory: the real plugin and server, at milliseconds a step."""

import copy
import difflib
import itertools
import json
import subprocess
import textwrap
import time
from pathlib import Path

from tests.support.decoder import Seen

MODEL = {"providerID": "anthropic", "modelID": "claude-sonnet-4-5"}
CLEARED = "[Old tool result content cleared]"
ids = itertools.count()


class Host:
    """One process of the host."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self._start()

    def _start(self):
        plugin = self.sandbox.home / ".config/opencode/plugins/inrun.js"
        command = ["node", Path(__file__).with_name("plugin-driver.mjs"), plugin, self.sandbox.project]
        self._node = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.call("dispose")

    def call(self, hook, input=None, output=None):
        self._node.stdin.write(json.dumps({"hook": hook, "input": input, "output": output}).encode() + b"\n")
        self._node.stdin.flush()
        return json.loads(self._node.stdout.readline())

    def restart(self):
        self.close()
        self._start()

    def close(self):
        self._node.communicate()


class Session:
    """Each action is one answer of the model, followed by the request that carries its result."""

    def __init__(self, host, files=None, seconds_ago=0):
        self.host, self.files = host, {} if files is None else files
        self.id = f"ses_{next(ids)}"
        self.messages, self.calls, self.system = [], [], []
        self.seconds_ago = seconds_ago
        self.model, self.thoughts = MODEL, []
        self.say()

    def path(self, name):
        return str(self.host.sandbox.project / name)

    def say(self, parts=()):
        self._add("user", [{"type": "text", "text": "Go on."}, *parts], model=self.model)
        self.request()

    def read(self, name, offset=1, limit=2000):
        return self.use(self.read_part(name, offset, limit))

    def read_part(self, name, offset=1, limit=2000):
        lines = self.files[name].removesuffix("\n").split("\n")
        shown = list(enumerate(lines, 1))[offset - 1 : offset - 1 + limit]
        last = shown[-1][0]
        footer = f"Showing lines {offset}-{last} of {len(lines)}. Use offset={last + 1} to continue."
        if last == len(lines):
            footer = f"End of file - total {last} lines"
        body = "\n".join(f"{number}: {line}" for number, line in shown)
        output = (
            f"<path>{self.path(name)}</path>\n<type>file</type>\n<content>\n{body}\n\n({footer})\n</content>"
        )
        return self.part("read", {"filePath": self.path(name)}, output)

    def write(self, name, content):
        self.files[name] = content
        return self.use(self.part("write", {"filePath": self.path(name), "content": content}, "Wrote it."))

    def edit(self, name, content):
        # The host strips the common indentation from its patch.
        old, new = (
            textwrap.dedent(text).removesuffix("\n").split("\n") for text in (self.files[name], content)
        )
        patch = "\n".join(difflib.unified_diff(old, new, name, name, n=4, lineterm="")) + "\n"
        self.files[name] = content
        return self.use(
            self.part("edit", {"filePath": self.path(name)}, "Edited.", filediff={"patch": patch})
        )

    def cat(self, name):
        return self.bash(f"cat {name}", self.files[name])

    def bash(self, command, output="", exit=0):
        return self.use(self.part("bash", {"command": command}, output, exit=exit))

    def wait(self):
        """Enough requests that the next read is no refetch."""
        self.bash("true")
        self.bash("true")

    def part(self, tool, input, output, **metadata):
        now = int(time.time() * 1000) + 1
        state = {"status": "completed", "input": input, "output": output, "metadata": metadata}
        state["time"] = {"start": now, "end": now}
        return {"type": "tool", "tool": tool, "callID": f"call_{next(ids)}", "state": state}

    def use(self, *parts):
        self._add("assistant", list(parts), **self.model)
        self.request()
        return self.calls[-1].result

    def compact(self, tail=0):
        kept = self.messages[len(self.messages) - tail :]
        self.messages = []
        time.sleep(0.002)
        self._add("user", [{"type": "compaction"}], model=MODEL)
        self._add("assistant", [{"type": "text", "text": "Summary."}], summary=True, finish="stop")
        self.messages += [message for message in kept if not message["info"].get("summary")]
        self.say()

    def fork(self):
        fork = copy.copy(self)
        fork.id, fork.messages = f"ses_{next(ids)}", copy.deepcopy(self.messages)
        for message in fork.messages:
            message["info"].update(sessionID=fork.id, id=f"msg_{next(ids)}")
        return fork

    def request(self, npm="@ai-sdk/anthropic"):
        call = self.host.call
        sent = call("experimental.chat.messages.transform", {}, {"messages": self.messages})["output"]
        about = {"sessionID": self.id, "model": {"api": {"npm": npm}}}
        self.system = call("experimental.chat.system.transform", about, {"system": ["<env>"]})["output"][
            "system"
        ]
        self.calls = visible_calls(sent["messages"])
        parts = (part for message in sent["messages"] for part in message["parts"])
        self.thoughts = [part["text"] for part in parts if part["type"] == "reasoning"]
        tokens = {"input": 1 + sum(len(seen.result) for seen in self.calls) // 4, "output": 10}
        info = {**self._info("assistant"), **self.model, "tokens": tokens}
        call("event", {"event": {"type": "message.updated", "properties": {"info": info}}})
        call("dispose")

    @property
    def originals(self):
        return [seen.result for seen in visible_calls(self.messages)]

    def _info(self, role):
        now = int((time.time() - self.seconds_ago) * 1000)
        times = {"created": now, "completed": now}
        return {"id": f"msg_{next(ids):08}", "sessionID": self.id, "role": role, "time": times}

    def _add(self, role, parts, **info):
        self.messages.append({"info": {**self._info(role), **info}, "parts": parts})


def visible_calls(messages):
    return [
        Seen(part["tool"], state["input"], CLEARED if state["time"].get("compacted") else state["output"])
        for message in messages
        if "error" not in message["info"]
        for part in message["parts"]
        if (state := part.get("state"))
    ]
