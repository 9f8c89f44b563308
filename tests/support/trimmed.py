"""Writes a transcript in which the mod has trimmed, in the shapes of both kinds of Claude Code."""

from copy import deepcopy

from tests.support.files import source
from tests.support.histories import answer, record, user

RESULT_NOTE = "[inrun: trimmed this old result, lines 1-120 of this file. Read it again if you need them.]"
INPUT_NOTE = "[inrun: trimmed this old input, 4,000 characters. The file still holds it.]"
PREFIX = 10_000


class Trimmed:
    """With `keeps_rows`, an unchanged answer keeps its id and time, and a result names its old parent."""

    def __init__(self, keeps_rows=True, name="m", at=0):
        self.rows, self.billed, self.at = [], [], at
        self._keeps_rows, self._name = keeps_rows, name
        self._context, self._cached, self._prompt = [], 0, PREFIX

    def say(self, text="Fix the cart"):
        return self._add(user(text, self._tick()), len(text))

    def answer(self, *content):
        usage = {"input_tokens": 0, "cache_read_input_tokens": self._cached}
        usage["cache_creation_input_tokens"] = self._prompt - self._cached
        self.billed.append(usage)
        self._cached, name = self._prompt, f"msg_{self._name}{len(self.billed):022}"
        return self._add(answer(name, self._tick(), content=content, usage=usage), 40)

    def call(self, tool, arguments, result, failed=False, **details):
        name = f"{self._name}-call-{len(self.billed)}"
        self.answer({"type": "tool_use", "id": name, "name": tool, "input": arguments})
        block = {"type": "tool_result", "tool_use_id": name, "content": result, "is_error": failed}
        self._add(user([block], self._tick(), toolUseResult=details), len(result))
        return name

    def read(self, name):
        numbered = "\n".join(f"{n}\t{line}" for n, line in enumerate(source(name=name).split("\n"), 1))
        return self.call("Read", {"file_path": f"/p/shop/{name}.py"}, numbered)

    def interrupt(self):
        self.say("[Request interrupted by user]")

    def pause(self, seconds):
        self.at += seconds
        self._cached *= seconds < 300

    def compact(self):
        self._boundary()
        self._context, self._prompt, self._cached = [], PREFIX, min(self._cached, PREFIX)
        self._add(user("This session is being continued from…", self.at, isCompactSummary=True), 4000)

    def trim(self, results=(), inputs=()):
        """Returns the tokens that went."""
        old, self._context, prompt = self._context, [], self._prompt
        self._boundary()
        for row in map(deepcopy, old):
            blocks = [block for block in row["message"]["content"] if isinstance(block, dict)]
            is_built = bool(blocks) and not self._keeps_rows
            for block in blocks:
                if block.get("tool_use_id") in results:
                    self._prompt -= len(block["content"]) // 4 - len(RESULT_NOTE) // 4
                    block["content"] = RESULT_NOTE
                elif block.get("id") in inputs:
                    block["input"]["content"], is_built = INPUT_NOTE, True
            new = record(row["type"], self.at - 0.01)
            row |= {"uuid": new["uuid"], "timestamp": new["timestamp"] if is_built else row["timestamp"]}
            if row["type"] == "assistant":
                row["message"]["usage"] = {"cache_creation": {"ephemeral_1h_input_tokens": 900}}
                row["message"] |= {"model": "<synthetic>", "id": new["uuid"]} if is_built else {}
            old_parent = row["parentUuid"]
            self._add(row, 0)
            if row["type"] == "user" and blocks and not is_built:
                row["parentUuid"] = old_parent
        self._cached = min(self._cached, PREFIX)
        return prompt - self._prompt

    def rewind_to_before(self, text):
        """The next prompt goes in the place of this one."""
        index = [row["message"]["content"] for row in self._context].index(text)
        del self._context[index:]
        self._cached = PREFIX

    def fork(self):
        """Its file starts at the last boundary."""
        fork = deepcopy(self)
        start = max(n for n, row in enumerate(fork.rows) if row["type"] == "system")
        fork.rows, fork._name = fork.rows[start:], "f"
        return fork

    def _boundary(self):
        fields = {"subtype": "compact_boundary", "parentUuid": None, "compactMetadata": {"trigger": "auto"}}
        self.rows.append(record("system", self._tick(), **fields))

    def _add(self, row, chars):
        before = self._context or self.rows
        row["parentUuid"] = before[-1]["uuid"] if before else None
        self.rows.append(row)
        self._context.append(row)
        self._prompt += chars // 4

    def _tick(self):
        self.at += 1
        return self.at
