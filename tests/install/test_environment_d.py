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
def test_systemd_adds_the_preload_to_the_users_own_options(sandbox, own_options):
    folders = Folders.of_user()
    option = summaries.preload_option(folders)
    for own in own_options:
        sandbox.write(environment_d.environment_path().with_name("50-own.conf"), f"BUN_OPTIONS={own}\n")
    Editor(folders.data).apply(summaries.FEATURE, [environment_d.environment_file(option)])
    variables = shlex.split(sandbox.run([GENERATOR]).stdout)
    assert f"BUN_OPTIONS={' '.join([*own_options, option])}" in variables
