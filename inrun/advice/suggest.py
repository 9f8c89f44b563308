"""Has a model tailor the rules' advice. Whatever goes wrong, the rules' advice stands."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from msgspec import structs

from inrun.advice.answers import actions_in
from inrun.advice.chat import ChatServer
from inrun.advice.rules import Advice, advice_for
from inrun.advice.score_digest import INSTRUCTIONS, digest_of
from inrun.analysis.score import Score
from inrun.errors import InrunError, UnfinishedReplyError
from inrun.hosts import all_hosts
from inrun.redact import redact
from inrun.settings import Options, SuggestMode
from inrun.settings.opt_out import opted_out_by

Tell = Callable[[str], None]

# Each local model may have to be loaded first, and each free one costs a start of OpenCode.
_MOST_LOCAL, _MOST_FREE = 2, 4


class _Model(NamedTuple):
    """`destination` is None for one on this machine."""

    name: str
    destination: str | None
    ask: Callable[[str, str], str]


def suggest(score: Score, options: Options, tell: Tell) -> list[Advice]:
    """Advice as `options.suggest` asks. Only an item's `action` and `source` can differ from the rule's.

    `tell` hears before a digest leaves the machine, and of each failure. This blocks and runs its own event
    loop, so a server calls it in a thread.
    """
    advice = advice_for(score)
    if not advice or options.suggest is SuggestMode.RULES:
        return advice
    digest = digest_of(score, advice)
    for model in _models(options, tell):
        if model.destination and score.project and (reason := opted_out_by(score.project)):
            tell(f"The digest stays on this machine, since the project has opted out: {reason}.")
            break
        if model.destination:
            tell(
                f"Sending the redacted digest off this machine, to {model.name} at {model.destination}. "
                "`inrun score --show-digest` prints it."
            )
        fault = "its answer was dropped, as it added nothing or went beyond the digest"
        try:
            answer = model.ask(INSTRUCTIONS, digest)
        except UnfinishedReplyError as error:
            answer, fault = error.text, str(error)  # Its first items may be whole.
        except InrunError as error:
            tell(redact(f"{model.name}: {error}."))
            continue
        actions = actions_in(answer, digest)
        tailored = [
            structs.replace(item, action=actions[number], source=model.name) if number in actions else item
            for number, item in enumerate(advice, 1)
        ]
        if tailored != advice:
            return tailored
        tell(f"{model.name}: {fault}.")
    tell("No model gave usable advice, so this is the rules' own.")
    return advice


def _models(options: Options, tell: Tell) -> Iterator[_Model]:
    """Lazy, so that OpenCode starts only when the local models have failed."""
    server = ChatServer(options.suggest_url, options.suggest_timeout)
    names = [options.suggest_model] if options.suggest_model else _listed(server.names, server.address, tell)
    for name in names[:_MOST_LOCAL]:
        try:
            destination = server.destination(name)
        except InrunError as error:
            tell(redact(f"{name}: {error}."))
        else:
            yield _Model(name, destination, partial(server.ask, name))
    if options.suggest is not SuggestMode.FREE:
        return
    for host in all_hosts():
        if not host.free_models:
            continue
        if (binary := host.binary()) is None:
            tell(f"{host.title} is not installed, so there are no free models to ask.")
            continue
        free = host.free_models(binary, options.suggest_timeout)
        for name in _listed(free.names, host.title, tell)[:_MOST_FREE]:
            yield _Model(name, free.title, partial(free.ask, name))


def _listed(names_of: Callable[[], list[str]], source: str, tell: Tell) -> list[str]:
    try:
        names = names_of()
    except InrunError as error:
        tell(redact(f"{source}: {error}."))
        return []
    if not names:
        tell(f"{source} lists no model that inrun can use.")
    return names
