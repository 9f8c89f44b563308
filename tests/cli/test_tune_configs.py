"""`inrun tune --apply` on OpenCode configs as people write them."""

import json

import pytest

from inrun.edits import json_syntax
from inrun.errors import InrunError
from inrun.hosts.opencode.config import config_folder
from inrun.hosts.opencode.tuning import OpenCodeTuning
from tests.cli.test_tune import install, opencode_session, suggested, tune
from tests.support.server import inrun

USERS = """// Café
{
  "$schema": "https://opencode.ai/config.json", /* for the editor */
  "permission": "allow", // I trust it
}
"""
ZEBRA = ("--apply", "--turn-off", "zebra")


@pytest.fixture(autouse=True)
def opencode(sandbox):
    install(sandbox, "opencode", "1.19.5")
    sandbox.write(config_folder() / "skills/zebra/SKILL.md", "---\nname: zebra\ndescription: Paints.\n---\n")
    opencode_session()


@pytest.mark.parametrize("version", ["1.19.5", "2.2.5"])
@pytest.mark.parametrize("name", ["opencode.json", "opencode.jsonc"])
@pytest.mark.parametrize("later_edit", ["", "// Later\n"])
def test_it_is_edited_in_place_and_reverted_byte_for_byte(sandbox, version, name, later_edit):
    install(sandbox, "opencode", version)
    config = sandbox.write(config_folder() / name, USERS)
    assert tune(*ZEBRA)["applied"]["files"] == [str(config)]
    text = config.read_text()
    assert list(json_syntax.loads(text)["permission"].items()) == [
        ("*", "allow"),
        ("skill", {"zebra": "deny"}),
    ]
    assert text.startswith(USERS.partition('"allow"')[0])
    assert "}, // I trust it\n" in text
    assert suggested() == {}
    config.write_text(later_edit + text)
    tune("--revert")
    assert config.read_bytes() == (later_edit + USERS).encode()


def test_a_rule_for_all_skills_is_expanded_in_its_own_file(sandbox):
    weaker = sandbox.write(config_folder() / "opencode.json", '{"permission": {"skill": "ask"}}')
    stronger = sandbox.write(config_folder() / "opencode.jsonc", "{}")
    tune(*ZEBRA)
    assert weaker.read_text() == '{"permission": {"skill": {"*": "ask", "zebra": "deny"}}}'
    assert "permission" not in stronger.read_text()


@pytest.mark.parametrize("permission", ["deny", {"skill": "deny"}])
def test_what_a_rule_for_everything_denies_has_no_switch(sandbox, permission):
    sandbox.write(config_folder() / "opencode.json", json.dumps({"permission": permission}))
    assert OpenCodeTuning().switch("skill:zebra") is None


@pytest.mark.parametrize("comment", ["", "// Mine"])
def test_a_limit_may_be_written_with_a_point_or_an_exponent(sandbox, comment):
    text = '{"provider": {"p": {"models": {"m": {"limit": {"context": 1e6, "output": 8000.0}}}}}}'
    sandbox.write(config_folder() / "opencode.json", text + comment)
    assert OpenCodeTuning().window("p/m").now == 1_000_000


def test_a_rule_that_a_later_one_would_beat_is_not_written(sandbox):
    text = '{"permission": {"skill": "ask", "*": "allow"}}'
    config = sandbox.write(config_folder() / "opencode.json", text)
    with pytest.raises(InrunError, match=f"no effect: a later rule in {config}"):
        tune(*ZEBRA)
    assert config.read_text() == text


@pytest.mark.parametrize(
    ("data", "mode", "cause"),
    [
        (b'{"provider": []}', 0o600, 'has no object at "provider"'),
        (b"{}", 0o400, "it is read-only"),
        (b'// Mine\n{"a": 1 "b": 2}', 0o600, "line 2 column 9"),
        ("{}".encode("utf-16"), 0o600, "it is UTF-16, not UTF-8"),
    ],
)
def test_a_change_that_cannot_be_made_fails_with_its_cause(sandbox, data, mode, cause):
    (config := config_folder() / "opencode.json").write_bytes(data)
    config.chmod(mode)
    process = inrun(sandbox, "tune", "--apply")
    assert (process.exit_code, config.read_bytes()) == (1, data)
    assert cause in process.stderr.splitlines()[-1]
