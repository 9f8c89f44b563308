import shlex
from pathlib import Path

import pytest

from inrun.edits import Editor
from inrun.hosts.claude.summaries import preload as environment_d
from inrun.hosts.claude.summaries import preload as summaries
from inrun.settings import Folders

GENERATOR = Path("/usr/lib/systemd/user-environment-generators/30-systemd-environment-d-generator")


@pytest.mark.skipif(not GENERATOR.exists(), reason="needs systemd")
@pytest.mark.parametrize("own_options", [[], ["--smol"]])
def test_systemd_adds_the_preload_to_the_users_own_options(sandbox, bun_binary, own_options):
    folders = Folders.of_user()
    for own in own_options:
        sandbox.write(environment_d.environment_path().with_name("50-own.conf"), f"BUN_OPTIONS={own}\n")
    Editor(folders.journal).apply(summaries.FEATURE, [environment_d.environment_file()])
    variables = shlex.split(sandbox.run([GENERATOR]).stdout)
    variables = dict(variable.split("=", 1) for variable in variables)
    *others, option = variables["BUN_OPTIONS"].split()
    assert others == own_options
    sandbox.write(summaries.preload_path(folders), 'console.log("loaded")')
    assert sandbox.run([bun_binary, option, "-e", "0"], variables | {"BUN_OPTIONS": ""}).stdout == "loaded\n"
