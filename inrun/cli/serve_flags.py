"""The flags of `inrun serve` and `inrun service install`. Each is named after a field of `Options`."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from inrun.cli.options import Suggest
from inrun.settings import LAST_PORT, HostChoice, Options, TrimWhen, WorkingSetMode

# Those that were given, by the name of their setting.
Flags = dict[str, Any]

_FLAGS = {
    "optimize": Annotated[
        bool | None,
        typer.Option(
            "--optimize/--no-optimize",
            help="Fold re-reads: send a short note in place of lines that the agent already has. "
            "Without it, only count what that would save.",
            show_default=False,
        ),
    ],
    "working_set": Annotated[
        WorkingSetMode | None,
        typer.Option(
            help="When to update the prompt's list of recent files and passing commands: "
            "stable, only when the cache is being rebuilt anyway; live, at every change; off, no list.",
            show_default="stable",
        ),
    ],
    "trim": Annotated[
        bool | None,
        typer.Option(
            "--trim/--no-trim",
            help="With --optimize, on OpenCode: replace large, old results with a line. "
            "The agent must fetch them again if it needs them.",
            show_default=False,
        ),
    ],
    "trim_all": Annotated[
        bool | None,
        typer.Option(
            "--trim-all/--no-trim-all",
            help="With --optimize, on any coding agent: remove old results, long inputs of old calls, "
            "and old thinking. "
            "The agent must fetch again what it needs.",
            show_default=False,
        ),
    ],
    "trim_when": Annotated[
        TrimWhen | None,
        typer.Option(
            help="cold: only when the prompt cache has expired. pays: also when keeping the old results "
            "has cost as much as filling the cache again.",
            show_default="pays",
        ),
    ],
    "defer_tools": Annotated[
        bool | None,
        typer.Option(
            "--defer-tools/--no-defer-tools",
            help="With --optimize, on Claude Code: put tools unused for 30 days behind its tool search.",
            show_default=False,
        ),
    ],
    "keep_warm": Annotated[
        bool | None,
        typer.Option(
            "--keep-warm/--no-keep-warm",
            help="On Claude Code: ping a paused session's cache before it expires, where that is likely to "
            "pay. This spends money while you are away.",
            show_default=False,
        ),
    ],
    "host": Annotated[
        HostChoice | None,
        typer.Option(help="The coding agent to install hooks in.", show_default="those found"),
    ],
    "port": Annotated[
        int | None,
        typer.Option(
            min=0,
            max=LAST_PORT,
            help="The TCP port, on loopback; 0 picks a free one.",
            show_default=str(Options.port),
        ),
    ],
    "suggest": Suggest,
    "otlp_endpoint": Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="Export cost, savings and coverage as OpenTelemetry metrics to this OTLP/HTTP receiver.",
            show_default=False,
        ),
    ],
}


def with_serve_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer one option per flag in place of the command's first parameter, which gets the `Flags`."""

    def wrapper(**values: Any) -> None:
        flags = {name: value for name in _FLAGS if (value := values.pop(name)) is not None}
        command(flags, **values)

    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(name, kind, default=None, annotation=of) for name, of in _FLAGS.items()]
    parameters += list(inspect.signature(command).parameters.values())[1:]
    wrapper.__name__, wrapper.__doc__ = command.__name__, command.__doc__
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    wrapper.__dict__["__signature__"] = inspect.Signature(parameters)
    return wrapper


def as_arguments(flags: Flags) -> list[str]:
    return [_as_argument(name.replace("_", "-"), value) for name, value in flags.items()]


def _as_argument(name: str, value: object) -> str:
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"--{name}={value}"
