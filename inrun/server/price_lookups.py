"""Has prices looked up in a child process, since the list would hold up hooks and stay in memory."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from msgspec import json

_SECONDS_BETWEEN_TRIES = 600


class PriceLookups:
    def __init__(self) -> None:
        self._tried: dict[tuple[str, str], float] = {}
        self._child: subprocess.Popen[bytes] | None = None

    def start(self, model: str, provider: str) -> None:
        """One at a time. A model that has to wait is asked for again at its next request."""
        now, tried = time.monotonic(), self._tried.get((model, provider))
        if (self._child and self._child.poll() is None) or (tried and now - tried < _SECONDS_BETWEEN_TRIES):
            return
        self._tried[model, provider] = now
        import_path = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)
        with suppress(OSError):
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, json.encode([model, provider])],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": import_path},
                process_group=0,
            )

    def close(self) -> None:
        if self._child:
            self._child.kill()
            self._child.wait()


if __name__ == "__main__":
    os.nice(10)
    from inrun.hosts.quoting import learn_prices

    learn_prices([json.decode(sys.argv[1], type=tuple[str, str])], may_start_a_host=False)
