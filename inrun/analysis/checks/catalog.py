"""Every check, by the name of its function, with its default severity and its advice."""

from collections.abc import Callable, Iterator, Mapping

from inrun.analysis.checks import of_claims, of_text
from inrun.analysis.checks.findings import SEVERITIES, AgentReport, Finding, Levels, Severity
from inrun.analysis.checks.observed_actions import ObservedActions
from inrun.errors import InrunError

_OF_TEXT: dict[Callable[[AgentReport], str | None], tuple[Severity, str]] = {
    of_text.error: ("high", "See how far it got, then remove the cause and run the rest again."),
    of_text.failed_after_work: (
        "medium",
        "Its work was kept, but its report is missing. See that the work is whole.",
    ),
    of_text.empty_result: ("high", "Nothing came back. See what it did, then run it again."),
    of_text.gave_up: ("medium", "Treat the task as open, and give the agent what it lacked."),
    of_text.absence_as_evidence: (
        "medium",
        "Finding nothing proves little. Check where and how it searched.",
    ),
    of_text.hedged_claim: ("medium", "This is a guess. Confirm it before you build on it."),
    of_text.unverified_urls: ("medium", "Open the links before you pass them on."),
    of_text.slow_run: ("low", "See whether it looped or waited, and split the task if it is too large."),
    of_text.no_output_contract: ("low", "Say what the agent is to return, and in what form."),
    of_text.thin_prompt: ("low", "Give the context, and say what done looks like."),
}
_OF_CLAIMS: dict[Callable[[AgentReport, ObservedActions], str | None], tuple[Severity, str]] = {
    of_claims.tests_failed: ("high", "Run the tests yourself, and expect a failure."),
    of_claims.tests_not_run: ("high", "Run the tests yourself."),
    of_claims.change_not_made: ("high", "Look at the diff: the change may not be there."),
    of_claims.unseen_url: ("high", "Open the link: it came from the model's memory, and may not exist."),
    of_claims.unseen_docs_url: ("low", "The site is well known, but this page's address came from memory."),
    of_claims.stale_tests: ("medium", "Run the tests again: the code has changed since they passed."),
}
NAMES = tuple(check.__name__ for check in (*_OF_TEXT, *_OF_CLAIMS))


def text_findings(run: str, report: AgentReport) -> Iterator[Finding]:
    for check, (severity, advice) in _OF_TEXT.items():
        if evidence := check(report):
            yield Finding(run, check.__name__, severity, evidence, advice)


def claim_findings(run: str, report: AgentReport, actions: ObservedActions) -> Iterator[Finding]:
    for check, (severity, advice) in _OF_CLAIMS.items():
        if evidence := check(report, actions):
            yield Finding(run, check.__name__, severity, evidence, advice)


def levels_from(settings: Mapping[str, object]) -> Levels:
    """From the `checks` table of the settings file."""
    for name, value in settings.items():
        if name not in NAMES:
            raise InrunError(f'[checks] has an unknown check "{name}". The checks are {", ".join(NAMES)}.')
        if value != "off" and value not in SEVERITIES:
            raise InrunError(f'[checks] {name} cannot be {value!r}. Use "off", "low", "medium" or "high".')
    return {
        name: next((each for each in SEVERITIES if each == value), None) for name, value in settings.items()
    }
