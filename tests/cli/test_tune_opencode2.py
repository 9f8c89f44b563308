"""`inrun tune` with OpenCode 2's config. tests/real/test_tune.py shows that the host obeys."""

import json

import pytest

from inrun.hosts.opencode.tuning_v2 import OpenCode2Tuning
from tests.cli.test_tune import install, opencode_session, suggested, tune
from tests.support.server import inrun

USERS = '{\r\n\t"provider": {"anthropic": {"options": {"apiKey": "dummy"}}}\r\n}'
SCOPE = "anthropic/m"


@pytest.fixture
def config(sandbox):
    install(sandbox, "opencode", "opencode v2.2.5")
    return sandbox.write(sandbox.home / ".config/opencode/opencode.json", USERS)


@pytest.fixture
def tuned_for_version_1(sandbox, config):
    install(sandbox, "opencode", "1.19.5")
    opencode_session()
    tune("--apply")
    assert options(config) == {"cacheControl": {"ttl": "1h", "type": "ephemeral"}}


def options(config):
    [model] = json.loads(config.read_text())["provider"]["anthropic"]["models"].values()
    return model["options"]


@pytest.mark.usefixtures("tuned_for_version_1")
@pytest.mark.parametrize("later_edit", ["", '\t"theme": "x",\r\n'])
def test_version_1s_lifetime_is_replaced_after_an_upgrade_and_can_still_be_undone(
    sandbox, config, later_edit
):
    def edited(text):
        return text.replace("{\r\n", "{\r\n" + later_edit, 1).encode()

    config.write_bytes(edited(config.read_bytes().decode()))
    tune()
    assert "cacheControl" in options(config)

    install(sandbox, "opencode", "opencode v2.2.5")
    assert suggested() == {}
    assert options(config) == {"cache": {"ttl": "1h"}}
    tune("--revert")
    assert config.read_bytes() == edited(USERS)


@pytest.mark.usefixtures("tuned_for_version_1")
def test_with_both_versions_it_is_replaced_and_not_suggested_again(sandbox, config):
    behind = sandbox.write(sandbox.home / ".opencode/bin/opencode", "#!/bin/sh\necho 2.2.5\n")
    behind.chmod(0o755)
    assert suggested() == {}
    assert options(config) == {"cache": {"ttl": "1h"}}


@pytest.mark.usefixtures("tuned_for_version_1")
def test_a_value_that_the_user_changed_is_left_with_a_warning(sandbox, config):
    config.write_bytes(changed := config.read_bytes().replace(b"1h", b"5m"))
    install(sandbox, "opencode", "opencode v2.2.5")
    assert "fifth cache mark" in inrun(sandbox, "tune").stderr
    assert config.read_bytes() == changed


@pytest.mark.parametrize(
    ("content", "section"),
    [
        ({}, "provider"),
        ({"providers": {"other": {}}}, "providers"),
        ({"providers": {"other": {}}, "provider": {"anthropic": {}}}, "provider"),
        ({"providers": {"anthropic": {}}, "provider": {"anthropic": {}}}, "providers"),
    ],
)
def test_a_change_never_hides_the_providers_key_under_the_other_spelling(config, content, section):
    config.write_text(json.dumps(content))
    [change] = OpenCode2Tuning().lifetime(SCOPE).changes(3600)
    assert change.keys[0] == section


@pytest.mark.parametrize(
    ("compaction", "threshold"),
    [({}, 170_000), ({"reserved": 5_000}, 195_000), ({"buffer": "25%", "reserved": 5_000}, 150_000)],
)
def test_the_buffer_sets_where_a_window_compacts(config, compaction, threshold):
    providers = {"anthropic": {"models": {"m": {"limit": {"context": 1_000_000}}}}}
    config.write_text(json.dumps({"providers": providers, "compaction": compaction}))
    assert OpenCode2Tuning().window(SCOPE).compacts_at(200_000) == threshold


def test_what_is_off_in_either_spelling_or_essential_has_no_switch(config):
    rules = [{"action": "web*", "resource": "*", "effect": "deny"}]
    config.write_text(json.dumps({"permissions": rules, "permission": {"task": "deny"}}))
    tools = ["webfetch", "subagent", "shell", "execute", "read", "question"]
    assert [name for name in tools if OpenCode2Tuning().switch(f"tool:{name}")] == ["question"]


def test_use_under_version_1s_name_counts(sandbox, config):
    sandbox.write(config.parent / "skills/stripes/SKILL.md", "---\nname: zebra\ndescription: Paints.\n---\n")
    tuning = OpenCode2Tuning()
    assert list(tuning.configured_extras()) == ["skill:stripes"]
    assert tuning.is_used("skill:stripes", {"skill:zebra"})
    assert tuning.is_used("tool:subagent", {"tool:task"})
    assert not tuning.is_used("skill:stripes", {"tool:task"})
