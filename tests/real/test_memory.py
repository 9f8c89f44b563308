"""Run, apply, run, revert. Each host starts with only the file that it likes less, which must stay loaded."""

import pytest

from inrun.probe import Bash, ClaudeCode, OpenCode, Read
from tests.support.server import inrun_json
from tests.support.waiting import eventually

pytestmark = pytest.mark.host
RULES = b"\xef\xbb\xbf# Rules\r\nPrefer tabs."


def learn_from_a_run(sandbox, model, run):
    sandbox.write("big.py", "".join(f"value_{n} = compute_something({n})\n" for n in range(1100)))
    sandbox.write("run_tests.sh", "echo fine\n")
    run(model.script(Read("big.py"), Bash("sh run_tests.sh"), "Done."))
    applied = inrun_json(sandbox, "memory", "--apply")
    assert applied["lessons"] == {"files": ["big.py"], "outputs": [], "commands": ["sh run_tests.sh"]}
    return applied


def check_the_block_reaches_the_model(sandbox, model, run, file_name):
    memory = sandbox.project / file_name
    memory.write_bytes(RULES)
    applied = learn_from_a_run(sandbox, model, run)

    run(following := model.script("Done."))
    sent = following.last.text.replace("\r\n", "\n")
    assert sent.count(applied["block"]) == sent.count("Prefer tabs.") == 1
    inrun_json(sandbox, "memory", "--revert")
    assert memory.read_bytes() == RULES


def test_claude_code_sends_the_block_and_revert_gives_the_old_bytes(sandbox, model, claude_binary):
    check_the_block_reaches_the_model(
        sandbox, model, ClaudeCode(claude_binary, sandbox, model).run, "AGENTS.md"
    )


@pytest.mark.thorough
def test_opencode_sends_the_block_and_revert_gives_the_old_bytes(sandbox, model, opencode_binary):
    with OpenCode(opencode_binary, sandbox, model).serve() as server:
        check_the_block_reaches_the_model(
            sandbox, model, lambda script: server.new_session().send(script), "CLAUDE.md"
        )


def test_opencode_2_gets_the_block_in_a_file_that_it_loads(sandbox, model, opencode2_binary):
    sandbox.put_on_path(opencode2_binary)
    sandbox.write("CLAUDE.md", "Prefer tabs.")
    with OpenCode(opencode2_binary, sandbox, model).serve() as server:
        applied = learn_from_a_run(sandbox, model, server.new_session().send)
        # The running service learns of the new file from a watcher, a moment later.
        eventually(lambda: applied["block"] in server.new_session().play("Done.").last.text)
        sent = server.new_session().play("Done.").last.text
    assert (sent.count(applied["block"]), sent.count("Prefer tabs.")) == (1, 0)
    inrun_json(sandbox, "memory", "--revert")
    assert not (sandbox.project / "AGENTS.md").exists()
