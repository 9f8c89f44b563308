"""Starts `inrun` as a fork of a process that has its imports done, which are most of a short command's time.

It is still a process of its own, with the sandbox's environment. A test about the interpreter's start
runs `python -m inrun`.
"""

import gc
import multiprocessing
import os
import pkgutil
import resource
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import typer

import inrun
from inrun.cli.app import app
from inrun.probe import Process

# Typer builds the parsers of all commands for each call, and the tests make thousands.
typer.main.get_command = cache(typer.main.get_command)
typer.main.get_command(app)

_READ_AT_START = ("PYTHON", "LC_")
tempfile.gettempdir()  # Settled now, or the socket for forks could lie in a sandbox that closes.
_forks = multiprocessing.get_context("forkserver")
_modules = [module.name for module in pkgutil.walk_packages(inrun.__path__, "inrun.")]
_forks.set_forkserver_preload([__name__, "genai_prices.data", *(m for m in _modules if "__main__" not in m)])


class QuickProcess(Process):
    def _spawn(self, command, cwd, env):
        if Path(command[0]).name == "opencode":
            # Bun's last compiler costs more here than it saves. In a single run, so does the one before.
            env = {"BUN_JSC_useFTLJIT" if "serve" in command else "BUN_JSC_useDFGJIT": "0", **env}
        is_usual = env["LANG"].endswith("UTF-8") and not any(name.startswith(_READ_AT_START) for name in env)
        if command[0] != "inrun" or not is_usual:
            return super()._spawn(command, cwd, env)
        self._stdout.touch()
        self._stderr.touch()
        return _Fork([str(word) for word in command], cwd, dict(env), self._stdout, self._stderr)


class _Fork:
    """As much of `Popen` as `Process` uses."""

    def __init__(self, *arguments):
        file_size_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
        os.umask(umask := os.umask(0o022))
        self._fork = _forks.Process(target=_run, args=(*arguments, file_size_limit, umask))
        self._fork.start()
        self.pid = self._fork.pid

    def poll(self):
        return self._fork.exitcode

    def wait(self, timeout=None):
        self._fork.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("inrun", timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)


def _run(command, cwd, env, stdout, stderr, file_size_limit, umask):
    from inrun.cli import main

    gc.freeze()  # Or a collection would walk, and so copy, all that was forked.
    os.setsid()
    os.chdir(cwd)
    os.umask(umask)
    resource.setrlimit(resource.RLIMIT_FSIZE, file_size_limit)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    tempfile.tempdir = None
    multiprocessing.set_start_method(None, force=True)
    for number, file in ((1, stdout), (2, stderr)):
        os.dup2(os.open(file, os.O_WRONLY), number)
    sys.argv = [str(Path(sys.executable).with_name("inrun")), *command[1:]]
    main()
