"""Tells build, test and lint commands from all others. What it does not know is not one."""

import posixpath
import re
from collections.abc import Sequence
from typing import Literal

Kind = Literal["build", "test", "lint"]


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def _by_kind(*, test: str, lint: str, build: str) -> dict[str, Kind]:
    names: dict[Kind, str] = {"test": test, "lint": lint, "build": build}
    return {name: kind for kind, listed in names.items() for name in listed.split()}


# Programs that do nothing else.
_TOOLS = _by_kind(
    test="""pytest py.test unittest tox nox jest vitest mocha ava rspec phpunit pest ctest gotestsum
        bats busted prove""",
    lint="""mypy pyright basedpyright flake8 pylint bandit lint-imports eslint oxlint stylelint markdownlint
        svelte-check vue-tsc staticcheck rubocop standardrb phpstan psalm phpcs shellcheck hadolint yamllint
        actionlint swiftlint ktlint clang-tidy cppcheck hlint luacheck tflint""",
    build="tsc tsgo webpack rollup tsup compileall sphinx-build msbuild",
)

# These rewrite files unless they are told to check.
_FORMATTERS = frozenset({"black", "isort", "prettier", "rustfmt", "clang-format"})
_FORMAT_TASKS = frozenset({"fmt", "format"})
_CHECK_FLAGS = frozenset({"--check", "--check-only", "--check-formatted", "--verify-no-changes", "--Werror"})

# Programs whose first operand says what they do.
_WITH_SUBCOMMAND = _names(
    """npm pnpm yarn bun deno composer pdm hatch uv poetry poe go cargo dotnet swift zig mix dart flutter
    stack cabal dune bazel bazelisk meson ruff ty biome vite next nuxt astro ng nx turbo lerna
    playwright rails manage.py artisan mkdocs terraform helm buf golangci-lint pre-commit mise moon
    forge"""
)
# Programs that take several targets, each of which must be a check.
_WITH_TARGETS = _names("make gmake ninja just task rake mvn mvnw gradle gradlew sbt lein xcodebuild")
_TASK_RUNNERS = _names("npm pnpm yarn bun composer pdm hatch poe nx turbo lerna pre-commit mise moon")
_BUILD_BY_DEFAULT = frozenset({"make", "gmake", "ninja"})
_LINT_ON_RUN = frozenset({"golangci-lint", "pre-commit"})

_TASK_WORDS = _by_kind(
    test="test tests nextest runtest spec e2e coverage verify",
    lint="lint check checks typecheck types tsc vet clippy analyze validate credo dialyzer",
    build="build compile assemble package",
)
_RISKY_WORDS = _names(
    """publish deploy release upload push install uninstall clean distclean prune reset drop delete remove rm
    migrate seed fix write update watch serve start dev"""
)
_RISKY_FLAG = re.compile(
    r"-h|-V|--(?:help|version|init|(?:unsafe-)?fix.*|write|watch(?:All)?|update.*|snapshot-update|auto-?correct.*"
    r"|clean.*|push|publish|deploy|install.*|apply.*|collect-only|co|list.*|dry-run|eval|exec)(?:=(?!false).*)?"
)
_FLAGS_WITH_VALUE = _names(
    """-C -f -F -j -p -pl -w -x --cwd --dir --directory --extra --filter --group --jobs --package --prefix
    --project --python --with --workspace -scheme -project -workspace -destination -configuration"""
)

_WRAPPERS = (
    *((program,) for program in ("env", "time", "npx", "bunx", "uvx", "php", "bash", "sh")),
    *((program, "exec") for program in ("npm", "pnpm", "yarn", "bundle")),
    *((program, "run") for program in ("uv", "poetry", "pipenv", "pdm", "hatch", "pixi", "coverage")),
    ("bun", "x"),
)
_PYTHON = re.compile(r"python[\d.]*")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_NAME_PART = re.compile(r"[A-Z]?[a-z\d]+")
_PROGRAMS = frozenset({*_TOOLS, *_FORMATTERS, *_WITH_SUBCOMMAND, *_WITH_TARGETS})
_PROGRAM_NAME = re.compile(r"[\w.-]+")
_TASK_WORD = re.compile("|".join(_TASK_WORDS))
# Any of them can be one more runner, which costs a pass over the rest and a level of recursion.
_MOST_WORDS = 300


def classify(words: Sequence[str]) -> Kind | None:
    """What one simple command does, given its unquoted words."""
    if len(words) > _MOST_WORDS or any(_RISKY_FLAG.fullmatch(word) for word in words):
        return None
    words = unwrapped(words)
    if not words:
        return None
    program, arguments = posixpath.basename(words[0]), words[1:]
    if program in _WITH_SUBCOMMAND:
        return _subcommand_kind(program, arguments)
    if program in _WITH_TARGETS:
        return _targets_kind(program, arguments)
    if program in _FORMATTERS:
        return _format_kind(arguments)
    if program in _TOOLS:
        return None if arguments and arguments[0] in _RISKY_WORDS else _TOOLS[program]
    if program == "node":
        return "test" if "--test" in arguments[:1] else None
    if program == "cmake":
        return "build" if "--build" in arguments and _RISKY_WORDS.isdisjoint(arguments) else None
    is_script = "/" in words[0] or program.endswith((".sh", ".py"))
    return _task_kind(program) if is_script and _RISKY_WORDS.isdisjoint(arguments) else None


def mentions_a_check(command: str) -> bool:
    """A quick test of unparsed text, which every check passes."""
    return bool(_TASK_WORD.search(command.lower())) or not _PROGRAMS.isdisjoint(
        _PROGRAM_NAME.findall(command)
    )


def runs_tasks(program: str) -> bool:
    """Whether the project, not the program, decides what its checks do."""
    return program in _TASK_RUNNERS or program in _WITH_TARGETS or program.endswith((".sh", ".py"))


def unwrapped(words: Sequence[str]) -> Sequence[str]:
    """The command that variables and runners such as `uv run` stand in front of."""
    while words:
        program = posixpath.basename(words[0])
        wrapper = next((each for each in _WRAPPERS if (program, *words[1 : len(each)]) == each), None)
        if _ASSIGNMENT.match(words[0]):
            words = words[1:]
        elif program == "timeout":
            words = words[2:]
        elif wrapper or _PYTHON.fullmatch(program):
            rest = words[len(wrapper) if wrapper else 1 :]
            words = _from_first_operand(rest)
            if "-c" in rest[: len(rest) - len(words)]:
                return ()  # What follows is source code, not the name of a program.
        else:
            break
    return words


def _from_first_operand(words: Sequence[str]) -> Sequence[str]:
    position = 0
    while position < len(words) and words[position].startswith(("-", "+")):
        position += 2 if words[position] in _FLAGS_WITH_VALUE else 1
    return words[position:]


def _subcommand_kind(program: str, arguments: Sequence[str]) -> Kind | None:
    operands = _from_first_operand(arguments)
    if operands and operands[0] == "workspace":
        operands = operands[2:]
    if operands and operands[0] in ("run", "run-script", "task"):
        if program in _LINT_ON_RUN:
            return "lint"
        if program in ("go", "cargo", "dotnet", "swift", "bazel", "bazelisk"):
            return None  # Here `run` starts the product, not a task.
        operands = _from_first_operand(operands[1:])
    if not operands or not _RISKY_WORDS.isdisjoint(operands):
        return None
    task = operands[0]
    if task in _FORMAT_TASKS:
        return _format_kind(arguments)
    if task in _TOOLS or task in _FORMATTERS or task in _WITH_SUBCOMMAND:
        return classify(operands)
    return _task_kind(task)


def _targets_kind(program: str, arguments: Sequence[str]) -> Kind | None:
    kinds = []
    while arguments := _from_first_operand(arguments):
        target, arguments = arguments[0], arguments[1:]
        if not _ASSIGNMENT.match(target):
            kinds.append("build" if target == "all" else _task_kind(target))
    if not kinds:
        return "build" if program in _BUILD_BY_DEFAULT else None
    return None if None in kinds else kinds[-1]


def _format_kind(arguments: Sequence[str]) -> Kind | None:
    return None if _CHECK_FLAGS.isdisjoint(arguments) else "lint"


def _task_kind(name: str) -> Kind | None:
    """Judges a name that the project chose, such as `test:unit`, `check-types` or `run_tests.sh`."""
    parts = [part.lower() for part in _NAME_PART.findall(name)]
    # With spaces it is no name, but code such as `bun -e` takes.
    if len(name.split()) > 1 or not _RISKY_WORDS.isdisjoint(parts):
        return None
    return next((_TASK_WORDS[part] for part in parts if part in _TASK_WORDS), None)
