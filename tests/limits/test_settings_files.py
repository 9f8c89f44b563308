"""Settings that are too large, too deep, or no file at all."""

import os
from pathlib import Path

import pytest

from inrun.errors import InrunError
from inrun.hosts.claude.config import read_settings, settings_file
from inrun.hosts.opencode.user_config import file_to_change, read_config
from inrun.settings import Folders
from inrun.settings.loading import file_options

DEEP = "[" * 100_000
FILES = {
    "inrun": (lambda: Folders.of_user().settings, file_options, f"a = {DEEP}"),
    "claude": (settings_file, read_settings, DEEP),
    "opencode": (file_to_change, read_config, DEEP),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_named_with_the_cause(sandbox, name):
    find, read, deep = FILES[name]
    path = sandbox.write(find(), deep)
    with pytest.raises(InrunError, match=f"{path}: it is nested too deeply. Correct or remove"):
        read()
    os.truncate(path, 1 << 33)
    with pytest.raises(InrunError, match=f"{path}: it is larger than the limit of . MiB"):
        read()


def test_an_endless_dotted_key_is_refused(sandbox):
    sandbox.write(Folders.of_user().settings, "a." * 2000 + "a = 1")
    with pytest.raises(InrunError, match="more than 1,000 dots"):
        file_options()


def test_a_pipe_is_refused_and_the_null_device_is_empty():
    settings_file().parent.mkdir()
    os.mkfifo(settings_file())
    with pytest.raises(InrunError, match="it is not a regular file"):
        read_settings()
    settings_file().unlink()
    settings_file().symlink_to(Path(os.devnull))
    assert read_settings() == {}
