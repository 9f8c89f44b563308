import pytest

from inrun.hosts.memory_files import memory_files

AGENTS, CLAUDE = "AGENTS.md", "CLAUDE.md"


def chosen(sandbox, *hosts):
    return [str(file.relative_to(sandbox.project)) for file in memory_files(sandbox.project, hosts)]


@pytest.mark.parametrize(
    ("present", "for_claude", "for_opencode"),
    [
        ([], AGENTS, AGENTS),
        ([AGENTS], AGENTS, AGENTS),
        ([CLAUDE], CLAUDE, CLAUDE),
        ([AGENTS, CLAUDE], CLAUDE, AGENTS),
        ([".claude/CLAUDE.md"], ".claude/CLAUDE.md", AGENTS),
        ([AGENTS, "CLAUDE.local.md"], "CLAUDE.local.md", AGENTS),
        (["../CLAUDE.md"], CLAUDE, CLAUDE),
        (["../CLAUDE.md", ".git/HEAD"], CLAUDE, AGENTS),
        (["../AGENTS.md", CLAUDE], CLAUDE, AGENTS),
        (["CONTEXT.md"], ".claude/AGENTS.md", "CONTEXT.md"),
    ],
)
def test_each_host_gets_a_file_that_it_loads_and_that_hides_none(sandbox, present, for_claude, for_opencode):
    for name in present:
        sandbox.write(name, "Rules\n")
    assert chosen(sandbox, "claude-code") + chosen(sandbox, "opencode") == [for_claude, for_opencode]


@pytest.mark.parametrize(("versions", "file"), [(["2.2.5"], AGENTS), (["2.2.5", "1.19.5"], CLAUDE)])
def test_opencode_2_gets_agents_md_unless_that_hides_a_file_from_version_1(
    sandbox, monkeypatch, versions, file
):
    sandbox.write(CLAUDE, "Rules\n")
    for version in versions:
        binary = sandbox.write(sandbox.root / version / "opencode", f"#!/bin/sh\necho {version}\n")
        binary.chmod(0o755)
        monkeypatch.setenv("PATH", str(binary.parent), prepend=":")
    assert chosen(sandbox, "opencode") == [file]


def test_the_users_own_claude_md_does_not_decide_for_a_project_in_their_home(sandbox):
    sandbox.write(sandbox.home / ".claude" / CLAUDE, "Mine\n")
    assert memory_files(sandbox.home / "shop", ["claude-code"]) == [sandbox.home / "shop" / AGENTS]


def test_a_claude_md_that_imports_or_links_to_agents_md_needs_no_copy(sandbox):
    sandbox.write(AGENTS, "Rules\n")
    claude_md = sandbox.write(CLAUDE, "@AGENTS.md\n")
    assert chosen(sandbox, "claude-code", "opencode") == [AGENTS]
    claude_md.unlink()
    claude_md.symlink_to(AGENTS)
    assert len(chosen(sandbox, "claude-code", "opencode")) == 1
