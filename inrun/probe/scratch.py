"""A sandbox that is cleared away however the command ends, short of SIGKILL."""

import shutil
import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

from inrun.probe import Process, Sandbox
from inrun.probe.sandbox import Command

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# What a host's launcher may need, curl for inrun's hook, and ripgrep, which OpenCode would download.
# Linked one by one, since their folders hold the user's other programs too.
_BORROWED_TOOLS = ("node", "bun", "curl", "rg")


@contextmanager
def scratch_sandbox() -> Iterator[Sandbox]:
    """For the main thread only, as it handles signals."""
    with _handling(signal.default_int_handler), _InterruptSafeSandbox() as sandbox:
        for name in _BORROWED_TOOLS:
            if found := shutil.which(name):
                sandbox.put_on_path(Path(found))
        yield sandbox


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal that would end the command takes effect after the block."""
    caught: list[int] = []
    with _handling(lambda number, _: caught.append(number)):
        yield
    if caught:
        signal.raise_signal(caught[0])


class _InterruptSafeSandbox(Sandbox):
    """Its children have their own process groups, so Ctrl-C never reaches one that it has lost track of."""

    def start(self, command: Command, env: Mapping[str, str] | None = None) -> Process:
        with uninterrupted():
            return super().start(command, env)

    def close(self) -> None:
        with uninterrupted():
            super().close()


@contextmanager
def _handling(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    # An ignored signal stays ignored, as under nohup.
    heeded = [number for number in _ENDING_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, earlier_handler in earlier.items():
            signal.signal(number, earlier_handler)
