"""The `run` phase of scripts/check-install: uses each installed inrun as a new user would."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

from inrun.errors import InrunError
from inrun.probe import Sandbox

CHECKOUT = Path(__file__).resolve().parents[1]
HOSTS = (CHECKOUT / "scripts/pinned-hosts").read_text().split()
SECONDS_FOR_A_COMMAND = 600


def output_of(sandbox: Sandbox, *arguments: str) -> str:
    process = sandbox.run(["inrun", *arguments], timeout=SECONDS_FOR_A_COMMAND)
    if process.exit_code:
        raise InrunError(f"`inrun {' '.join(arguments)}` failed:\n{process.stdout}{process.stderr}")
    return process.stdout


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise InrunError(f"{what}: expected {wanted}, found {found}")


def check_demo(sandbox: Sandbox) -> None:
    hosts = json.loads(output_of(sandbox, "demo", "--json"))["hosts"]
    expect("each host's bill is lower", [host["billed_ratio"] < 1 for host in hosts], [True, True])


def check_page(sandbox: Sandbox) -> None:
    address = output_of(sandbox, "open", "--print").strip()
    opener = build_opener(ProxyHandler({}))
    opener.addheaders = [("Authorization", f"Bearer {address.partition('token=')[2]}")]
    # The last is answered by the recorder, a second process that must find the same install.
    for route, text in {"/": "main.js", "/main.js": "import", "/sessions": "items"}.items():
        with opener.open(urljoin(address, route), timeout=60) as response:
            expect(f"{route} holds {text!r}", text in response.read().decode(), True)


def check_verify(sandbox: Sandbox) -> None:
    checks = json.loads(output_of(sandbox, "verify", "--json"))["checks"]
    passed = sorted(check["name"] for check in checks if check["state"] == "pass")
    proofs = [name for name in passed if name in ("fold", "summaries")]
    expect("proofs that passed", proofs, ["fold", "fold", "summaries"])


def steps(sandbox: Sandbox) -> Iterator[str]:
    """Names each step once it has passed."""
    yield output_of(sandbox, "--version").strip()
    expect("help names serve's flags", "optimize" in output_of(sandbox, "serve", "--help"), True)
    check_demo(sandbox)
    yield "demo"
    try:
        expect("set-up", json.loads(output_of(sandbox, "setup", "--yes", "--json"))["result"], "pass")
        yield "setup"
        check_page(sandbox)
        yield "the page"
        check_verify(sandbox)
        yield "verify"
    finally:
        # It also ends the server, which is no child of the sandbox.
        output_of(sandbox, "uninstall", "--purge")
    expect("files left", [str(path) for path in sandbox.home.rglob("*") if path.is_file()], [])
    yield "uninstall"


def passes(install: Path) -> bool:
    with Sandbox() as sandbox:
        hosts = [str(CHECKOUT / ".hosts" / host / "bin") for host in HOSTS]
        # Without this Python's folder, which holds the checkout's own inrun.
        others = [
            folder for folder in os.get_exec_path(sandbox.env) if folder != str(Path(sys.executable).parent)
        ]
        sandbox.env["PATH"] = os.pathsep.join([str(install / "bin"), *hosts, *others])
        try:
            for step in steps(sandbox):
                print(f"{install.name}: ok: {step}", flush=True)
        except (InrunError, OSError) as error:
            print(f"{install.name}: FAILED: {error}", flush=True)
            return False
    return True


if __name__ == "__main__":
    folder, *ways = sys.argv[1:]
    if missing := [way for way in ways if not Path(folder, way, "bin/inrun").exists()]:
        sys.exit(f"Not installed yet. Run: scripts/check-install install {folder} {' '.join(missing)}")
    failed = [way for way in ways if not passes(Path(folder, way))]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
