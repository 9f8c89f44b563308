"""What `--trim-all` takes, what it leaves, and how it comes back."""

import base64
from contextlib import closing

import pytest

from inrun.probe import Bash, Call, Do, Edit, Read, Reply, Subagent, Write, total_usage
from inrun.settings import Folders
from inrun.store import Store
from inrun.store.requests import LiveSession
from inrun.trace import Carried, SentRequest, Usage
from tests.conftest import on_every_claude
from tests.real.claude.mod.trimming import (
    ANOTHER_MODEL,
    LINE,
    WHEN_COLD,
    WHEN_IT_PAYS,
    ageing,
    assert_nothing_was_bought,
    batches,
    cache_breaks,
    copy_named_in,
    pause,
    thinking_in,
    until_it_pays,
)
from tests.real.claude.terminal import Terminal
from tests.real.replaying import replayed, task
from tests.support.decoder import is_folded, shown_lines
from tests.support.files import source

pytestmark = pytest.mark.host

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def numbered(text):
    return dict(enumerate(text.split("\n"), 1))


def test_bulk_goes_after_a_pause_words_stay_and_each_part_has_a_way_back(rig):
    """With scenario 31."""
    rig.inrun.restart(*WHEN_COLD)
    context = '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "Mind the gap."}}'
    rig.add_hook("PreToolUse", f"echo '{context}'", "Write|Bash")
    texts = {name: source(120, name) for name in ("same", "changed", "written", "rewritten", "script")}
    same, changed = (rig.write(f"{name}.py", texts[name]) for name in ("same", "changed"))
    written, rewritten = (rig.sandbox.project / f"{name}.py" for name in ("written", "rewritten"))
    command, report = f"cat > script.py <<'END'\n{texts['script']}END", source(40, "report")
    session = rig.new_session()
    before = session.play(
        Reply("I will look first.", [Read(same), Read(changed)], thinking="Two files."),
        Edit(changed, "changed_060", "edited"),
        Read(changed),
        Write(written, texts["written"]),
        Write(rewritten, texts["rewritten"]),
        Bash(command),
        Bash("sed -i s/compute/altered/ changed.py rewritten.py; seq 1000"),
        Subagent(rig.model.script(report)),
        *ageing(rig, 10),
    ).last
    assert is_folded(before.results[3])
    pause(rig, 301, *WHEN_COLD)

    copied = lambda request: Write("new.py", request.prompt.calls[4].input["content"])  # noqa: E731
    after = session.play(
        copied,
        Edit(written, "written_005", "edited"),
        Write(changed, "new\n"),
        Read(same),
        Bash("true"),
        Bash("true"),
        Read(same),
    )

    first = after.requests[0].prompt
    of_same, of_changed, _, of_folded, write, rewrite, script, output, subagent = first.calls[:9]
    assert "lines 1-121 of this file. Read it again" in of_same.result
    assert shown_lines(copy_named_in(of_changed.result)) == numbered(texts["changed"])
    assert shown_lines(copy_named_in(of_folded.result)) == numbered(
        texts["changed"].replace("changed_060", "edited")
    )
    assert "The file still holds it" in write.input["content"]
    assert copy_named_in(rewrite.input["content"]) == texts["rewritten"]
    assert script.input["command"].startswith("cat > script.py <<'END'\n[inrun: trimmed")
    assert copy_named_in(script.input["command"]) == command
    assert copy_named_in(output.result).startswith("\n".join(map(str, range(1, 1001))))
    assert (len(thinking_in(before)), thinking_in(first)) == (11, [])
    # On older hosts, the reminders that followed a result are now inside it.
    assert subagent.result.partition("<system-reminder>")[0].rstrip() == before.results[8].rstrip()
    assert first.texts("assistant") == ["I will look first.", "Done."]
    assert first.text.count("Mind the gap.") == before.text.count("Mind the gap.") == 4
    assert LINE not in after.last.text

    refused, edit, overwrite, whole, _, _, folded = after.last.calls[-7:]
    assert refused.is_error and "inrun refused" in refused.result
    assert not (rig.sandbox.project / "new.py").exists()
    assert not edit.is_error and "edited" in written.read_text()
    assert not overwrite.is_error
    assert shown_lines(whole.result) == numbered(texts["same"])
    assert is_folded(folded.result)
    assert cache_breaks(after.requests) == 0
    assert rig.savings(session)["parts"]["refetches"] < 0
    assert_nothing_was_bought(rig)


@on_every_claude
def test_a_trim_survives_a_resume_and_a_fork_without_the_server(rig):
    rig.inrun.restart(*WHEN_IT_PAYS)
    session = rig.new_session()
    written = Write(rig.sandbox.project / "written.py", source(120, "written"))
    steps = until_it_pays(rig)
    script = session.play(written, *steps, Edit(steps[0].path, "bulk0_005", "edited"))
    assert list(batches(script).values()) == [[1, 2, 3]]
    assert thinking_in(script.last)
    assert not script.last.calls[-1].is_error
    rig.inrun.kill()

    resumed = session.play(Read(steps[1].path), Edit(written.path, "written_005", "edited"))
    forked = session.fork().play()

    assert cache_breaks([*script.requests, *resumed.requests, *forked.requests]) == 1
    assert len(shown_lines(resumed.last.results[-2])) == 301
    assert written.path.read_text() == written.content.replace("written_005", "edited")
    assert_nothing_was_bought(rig)


def test_only_a_cold_cache_starts_a_trim_and_only_with_trim_all(rig):
    rig.host.configure({"promptCacheTtl": "1h"})
    rig.inrun.restart(*WHEN_COLD)
    session = rig.new_session()
    session.play(*until_it_pays(rig))
    pause(rig, 1000, *WHEN_COLD)
    assert not batches(session.play())
    pause(rig, 4000, "--optimize", "--trim")
    assert not batches(session.play())
    rig.inrun.restart(*WHEN_COLD)
    assert batches(session.play(env=ANOTHER_MODEL)) == {0: [0, 1, 2]}
    assert_nothing_was_bought(rig)


def test_a_live_run_makes_the_trims_of_a_replay_and_saves_what_is_claimed(rig):
    def steps():
        thought = "Let me see. " * 100
        return [Reply(calls=[step], thinking=thought * isinstance(step, Edit)) for step in task(rig, 24)]

    rig.inrun.restart()
    rig.new_session().play()
    plain = rig.new_session()
    plain.play(*steps())
    rig.inrun.restart(*WHEN_IT_PAYS, "--working-set", "off")
    live = rig.new_session()
    script = live.play(*steps())

    _, trims = replayed(rig.sandbox.home / ".claude/projects", plain.id, trim_all=True)
    assert trims
    assert batches(script) == trims
    whole, trimmed = (total_usage(session.requests).billed_input for session in (plain, live))
    assert rig.savings(live)["billed_tokens_saved"] == pytest.approx(whole - trimmed, abs=0.01 * whole)
    assert_nothing_was_bought(rig)


def test_in_the_terminal_all_that_the_agent_was_told_stays_and_a_rewind_keeps_the_trim(rig):
    """Scenario 30."""
    rig.inrun.restart(*WHEN_IT_PAYS)
    rig.write(".claude/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies\n---\nSort the imports.")
    rig.write("sub/CLAUDE.md", "Use tabs here.")
    rig.host.configure({"permissions": {"allow": ["Bash", "Read", "Skill"]}})
    (image := rig.sandbox.project / "shot.png").write_bytes(PIXEL)
    nested, steps = rig.write("sub/a.py", source()), until_it_pays(rig)
    terminal = Terminal(rig)
    terminal.paste(image)
    terminal.wait_for("[Image #1]")

    def type_meanwhile():
        terminal.enter("And keep it short.")
        terminal.wait_for("queued")

    script = terminal.play(Call("Skill", {"skill": "tidy"}), Read(nested), Do(type_meanwhile), *steps)

    assert list(batches(script).values()) == [[1, 2, 3, 4]]
    for words in ("Sort the imports.", "Use tabs here.", "And keep it short.", '"type":"image"'):
        assert script.last.text.count(words) == 1, words
    assert terminal.screen.count(LINE) == 1
    assert "4 old results and thinking: about" in terminal.screen
    assert all(LINE not in request.prompt.text for request in rig.model.requests)

    terminal.play(Bash("echo undone"))
    terminal.rewind_last_prompt()
    rewound = terminal.play(Edit(nested, "value_005", "edited"))
    assert script.last.is_prefix_of(rewound.last)
    assert "undone" not in rewound.last.text
    assert "edited" in nested.read_text()
    assert_nothing_was_bought(rig)


def test_a_model_whose_refetches_cost_more_than_its_trims_saved_gets_no_more(rig):
    model = "claude-sonnet-5-5"
    rig.inrun.kill()
    with closing(Store(Folders.of_user().database)) as store, store.transaction():
        for step in range(11):
            carried = Carried(trimmed=4000, refetched_trims=4000 * step, for_refetch=True)
            usage = Usage(cache_read=9000, cache_write=1000)
            request = SentRequest(str(step), step, "", "anthropic", model, usage, carried)
            store.requests.add(LiveSession("earlier", "claude-code", "/p"), request)
    rig.inrun.start(*WHEN_IT_PAYS)

    assert not batches(rig.new_session().play(*until_it_pays(rig), env={"ANTHROPIC_MODEL": model}))
    assert f"No new trims for {model}" in (Folders.of_user().data / "inrun.log").read_text()
