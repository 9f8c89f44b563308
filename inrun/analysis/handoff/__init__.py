"""One page that lets another agent, or a person, take a session over."""

from inrun.analysis.handoff.facts import Facts, facts_of
from inrun.analysis.handoff.rendering import page_of
from inrun.trace import Session

__all__ = ["Facts", "facts_of", "handoff_of", "page_of"]


def handoff_of(session: Session) -> str:
    """Markdown, redacted."""
    return page_of(facts_of(session))
