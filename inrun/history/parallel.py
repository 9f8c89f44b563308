"""Spreads work over the machine's cores."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Less is read sooner than workers start.
_WORTH_WORKERS_BYTES = 8 << 20
# Each costs memory, and more would wait for the disk.
_MOST_WORKERS = 4
_MOST_IN_A_BATCH = 8
# Set in the server's processes, where workers would take cores from the hooks, and outlive a kill.
ON_ONE_CORE = threading.Event()


def spread(function: Callable[[T], R], items: Sequence[T], total_bytes: int) -> Iterator[R]:
    """Results in the order of `items`. The function, the items and the results must pickle."""
    workers = min(os.cpu_count() or 1, _MOST_WORKERS, len(items))
    if workers < 2 or total_bytes < _WORTH_WORKERS_BYTES or ON_ONE_CORE.is_set():
        yield from map(function, items)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # Forking saves the imports, but is unsafe beside other threads and on macOS.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    pool = ProcessPoolExecutor(workers, get_context("fork" if can_fork else "spawn"), _start_worker)
    try:
        batch = min(_MOST_IN_A_BATCH, 1 + len(items) // (workers * 16))
        yield from pool.map(function, items, chunksize=batch)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's.
    # Or a collection would walk, and so copy, all that was forked.
    gc.freeze()
