import pytest

pytest.register_assert_rewrite(
    "tests.real.any_claude",
    "tests.real.any_host",
    "tests.real.claude.rig",
    "tests.real.opencode.rig",
    "tests.support.claude_decoder",
)
