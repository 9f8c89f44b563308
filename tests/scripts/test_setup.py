"""How scripts/setup gets the system's packages, in a copy of it whose only commands are stand-ins."""

import shutil

import pytest

from tests.conftest import CHECKOUT

APT = ["sudo apt-get update -qq", "sudo apt-get install -qq --no-install-recommends fish tmux"]


@pytest.mark.parametrize(
    ("system", "manager", "sudo", "commands"),
    [
        ("Linux", "apt-get", 'shift; AS="sudo " "$@"', APT),
        ("Linux", "apt-get", "exit 1", []),
        ("Darwin", "brew", "exit 1", ["brew install --quiet fish", "brew install --quiet tmux"]),
    ],
    ids=["sudo", "sudo wants a password", "homebrew"],
)
def test_a_user_who_is_not_root_gets_the_missing_packages_or_their_names(
    sandbox, system, manager, sudo, commands
):
    log = sandbox.write("log", "")
    sandbox.write("scripts/system-packages", "fish\ngit\ntmux\n")
    setup = shutil.copy(CHECKOUT / "scripts/setup", sandbox.project / "scripts")
    scripts = {
        "id": "echo 1001",
        "uname": f"echo {system}",
        "sudo": f'[ "$1" = -n ] || exit 9; {sudo}',
        manager: f'echo "${{AS}}{manager} $*" >>{log}',
        # A `cmp` that always agrees leaves the Python and JavaScript packages as up to date.
        **dict.fromkeys(["cmp", "git", "systemd-analyze"], ""),
        **dict.fromkeys(["../scripts/install-hosts", "../.venv/bin/python", "../.venv/bin/pip"], ""),
    }
    (sandbox.project / "path").mkdir()
    for name, script in scripts.items():
        sandbox.write(f"path/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    for name in ("dirname", "env"):
        (sandbox.project / "path" / name).symlink_to(shutil.which(name))

    process = sandbox.run([setup, "--dev"], {"PATH": str(sandbox.project / "path")})
    assert (process.exit_code, log.read_text().splitlines()) == (0, commands), process.stderr
    assert ("package manager: fish tmux" in process.stderr) == (not commands)
