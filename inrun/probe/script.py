"""What the scripted model is to do, written as the conversation itself."""

import re
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from inrun.probe.billing import Usage
from inrun.probe.prompt import Prompt
from inrun.probe.request import Request
from inrun.probe.tools import Action

_MARKER = re.compile(r"\[script ([\w-]+)\]")


@dataclass(frozen=True)
class Reply:
    """One answer in full. A string, an action or a list of parallel actions is short for it."""

    text: str = ""
    calls: tuple[Action, ...] | list[Action] = ()
    ending: Literal["normal", "stream_error", "refusal"] = "normal"
    # Keeps the stream open after the content, so that the host runs the tools before it sees the ending.
    hold_seconds: float = 0
    # Reported in place of the true input, to make the host compact. The recorded usage stays true.
    claimed_input_tokens: int | None = None
    # A signed thinking block before the rest, on the Anthropic API.
    thinking: str = ""
    # Reported in place of the true usage, to see what the host bills for it.
    claimed_usage: Usage | None = None


@dataclass(frozen=True)
class HttpError:
    status: int = 500
    message: str = "Scripted failure"


CONTEXT_OVERFLOW = HttpError(400, "prompt is too long: 1000001 tokens > 1000000 maximum")


@dataclass(frozen=True)
class Do:
    """Runs while the host waits for its answer, which the next step gives."""

    effect: Callable[[], object]


@dataclass(frozen=True)
class Wait:
    """Delays the next step's answer."""

    seconds: float


Step: TypeAlias = "str | Action | list[Action] | Reply | HttpError | Do | Wait | Callable[[Request], Step]"


class Script:
    """One agent's steps. The model plays them to the conversation whose newest marker is this script's."""

    def __init__(self, name: str, steps: Iterable[Step]) -> None:
        self.name = name
        self.marker = f"[script {name}]"
        if not _MARKER.fullmatch(self.marker):
            raise ValueError(f"A script's name takes letters, digits, '_' and '-', not {name!r}")
        self.requests: list[Request] = []  # its turns, without side requests
        self._steps = deque(steps)

    @property
    def prompt(self) -> str:
        """What to say to a host to start this script."""
        return f"Carry out the task {self.marker}"

    @property
    def finished(self) -> bool:
        return bool(self.requests) and not self._steps

    @property
    def last(self) -> Prompt:
        """What the model saw in the newest turn."""
        return self.requests[-1].prompt

    def answer(self, request: Request) -> Reply | HttpError:
        self.requests.append(request)
        while self._steps:
            match step := self._steps.popleft():
                case Do(effect):
                    effect()
                case Wait(seconds):
                    time.sleep(seconds)
                case Reply() | HttpError():
                    return step
                case str():
                    return Reply(step)
                case list():
                    return Reply(calls=step)
                case Action():
                    return Reply(calls=[step])
                case _:
                    self._steps.appendleft(step(request))
        return Reply("Done.")


def newest_script_name(prompt: Prompt) -> str | None:
    names = _MARKER.findall("\n".join(prompt.texts()))
    return names[-1] if names else None
