"""Beside a plugin that changes the request too, loaded before inrun's or after it."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import pytest

from inrun.probe import Read
from tests.real.opencode.rig import running
from tests.real.views import (
    each_is_a_prefix_of_the_next,
    forms,
    on_v1_if_thorough,
    only_on_v1,
    reads,
)
from tests.support.decoder import path_of

pytestmark = pytest.mark.host

STAND_IN = (Path(__file__).parent / "stand-in-plugin.js").read_text()
TAG = "\n<id>m0001</id>"
in_either_order = pytest.mark.parametrize("position", ["before", "after"])
by_any_means = pytest.mark.parametrize("means", ["clear", "drop", "copy"])


@contextmanager
def beside_stand_ins(binary):
    with running(binary) as rig:
        first, last = (STAND_IN.replace("__POSITION__", position) for position in ("before", "after"))
        if rig.version == 1:
            rig.host.configure({"plugin": [rig.write(rig.sandbox.root / "first.js", first).as_uri()]})
        else:
            rig.host.add_plugin("first.js", first)
        rig.host.add_plugin("last.js", last, in_project=True)
        rig.without_other_plugins = lambda text: (
            None if text == "[Output removed]" else text.removesuffix(TAG)
        )
        yield rig


@pytest.fixture(scope="module")
def shared_rig(session_sandbox, binaries):
    with ExitStack() as rigs:
        yield cache(lambda version, _: rigs.enter_context(beside_stand_ins(binaries[version])))


def order(rig, position, **orders):
    rig.write(f"orders-{position}.json", json.dumps(orders))


def remaining(script):
    return [form for form, text in zip(forms(script), reads(script), strict=True) if path_of(text)]


@in_either_order
def test_a_tag_on_each_result_survives_the_fold(rig, session, file, position):
    order(rig, position, tag=True)
    script = session.play(Read(file), Read(file), Read(file))
    assert forms(script) == ["whole", "folded", "whole"]
    assert all(result.endswith(TAG) for result in reads(script))
    assert each_is_a_prefix_of_the_next(script.requests)


@in_either_order
@by_any_means
def test_a_read_whose_source_the_plugin_removes_is_whole(rig, session, file, position, means):
    session.play(Read(file))
    order(rig, position, remove=means)
    assert remaining(session.play(Read(file))) == ["whole"]


@in_either_order
@by_any_means
def test_a_fold_whose_source_the_plugin_removes_goes_out_whole(rig, session, file, position, means):
    assert forms(session.play(Read(file), Read(file))) == ["whole", "folded"]
    order(rig, position, remove=means)
    assert remaining(session.play()) == ["whole"]


@on_v1_if_thorough
def test_a_fold_that_a_later_plugin_undid_is_no_saving(rig, session, file):
    session.play(Read(file))
    order(rig, "after", remove="clear")
    assert remaining(session.play(Read(file))) == ["whole"]
    assert rig.savings(session.id)["folds"] == 0


def abort_a_read(rig, session, file):
    order(rig, "after", hang=True)
    with ThreadPoolExecutor() as pool:
        turn = pool.submit(session.play, Read(file))
        while not (rig.sandbox.project / "hanging").exists() and not turn.done():
            time.sleep(0.02)
        session.abort()
        turn.result()
    order(rig, "after")


@only_on_v1
def test_a_read_that_was_aborted_in_a_hook_is_no_source(rig, session, file):
    abort_a_read(rig, session, file)
    script = session.play(Read(file), Read(file))
    assert reads(script)[0] == "Tool execution aborted"
    assert forms(script)[1:] == ["whole", "folded"]


@only_on_v1
def test_a_re_read_that_was_aborted_in_a_hook_taught_the_agent_nothing(rig, session, file):
    session.play(Read(file))
    file.write_text(file.read_text().replace("value_060", "other_060"))
    abort_a_read(rig, session, file)
    script = session.play(Read(file))
    assert forms(script) == ["whole", "whole", "folded"]
    assert "other_060" in reads(script)[2]
