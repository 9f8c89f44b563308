"""File contents for tests."""

import subprocess


def unpack(archive, folder):
    """Not with `tarfile`, whose filters Python lacks before 3.11.4 and insists on from 3.14."""
    folder.mkdir(exist_ok=True)
    subprocess.run(["tar", "-xf", archive, "-C", folder], check=True)


def source(count=120, name="value"):
    """Distinct lines of the length that code has."""
    return "".join(
        f"    {name}_{n:03} = compute({name!r}, {n}, limit={n * 7})\n" for n in range(1, count + 1)
    )
