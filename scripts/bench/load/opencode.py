"""OpenCode agents under load: the real plugin, in the host's runtime."""

from collections.abc import Sequence

from bench.driver import Driver
from bench.load.work import Outcome, Shift, Work
from inrun.probe import Process
from inrun.probe.prompt import Json
from tests.support.decoder import Seen, rebuild


def start_process(driver: Driver, work: Work, shifts: Sequence[Shift]) -> Process:
    agents = [work.plan(shift) for shift in shifts]
    return driver.start("playTogether", templates=work.templates, agents=agents)


def outcome_of(work: Work, shift: Shift, played: Json) -> Outcome:
    """Each epoch lists its steps with the text that went out in place of the result, if any."""
    order, wrong = work.order(shift), 0
    for epoch in played["epochs"]:
        calls = [work.call(shift, order[step]) for step, _ in epoch]
        seen = [
            Seen(call["tool"], call["input"], sent or call["output"])
            for call, (_, sent) in zip(calls, epoch, strict=True)
        ]
        try:
            wrong += sum(text != call["output"] for text, call in zip(rebuild(seen), calls, strict=True))
        except KeyError:  # A note points at text that is not there.
            wrong += 1
    folded = sorted({step for epoch in played["epochs"] for step, sent in epoch if sent})
    return Outcome(played["milliseconds"], folded, wrong, played["changed"])
