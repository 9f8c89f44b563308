import time


def eventually(find, seconds=30, every=0.05):
    """The first true value of `find()`."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"still {found!r} after {seconds} s"
        time.sleep(every)
    return found
