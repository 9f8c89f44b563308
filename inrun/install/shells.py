"""The user's shell: its start-up files, and the line that puts a folder first on PATH."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from inrun.edits import MarkedBlock, Outcome
from inrun.edits.unrecorded import remove_block, text_of
from inrun.errors import InrunError

PATH_BLOCK = "path"

_BASH_LOGIN_FILES = (".bash_profile", ".bash_login", ".profile")
_PLAIN = re.compile(r"[\w./-]+", re.ASCII)
# All that `quote` gives, by whether the shell is fish.
_QUOTED = {
    False: r""""\$HOME/[\w./-]+"|/[\w@%+=:,./-]+|'/(?:[^']|'"'"')*'""",
    True: r""""\$HOME/[\w./-]+"|'/(?:[^'\\]|\\.)*'""",
}


def user_shell() -> str:
    return Path(os.environ.get("SHELL", "")).name


def quote(shell: str, path: Path) -> str:
    """A path in the home is named through $HOME, so that the line holds on another machine too."""
    if path.is_relative_to(Path.home()) and _PLAIN.fullmatch(inside := str(path.relative_to(Path.home()))):
        return f'"$HOME/{inside}"'
    if shell == "fish":
        return "'" + str(path).replace("\\", "\\\\").replace("'", "\\'") + "'"
    return shlex.quote(str(path))


def path_named_in(shell: str, body: str, line_for: Callable[[str], str]) -> Path | None:
    """The path of a block's body, if that is just as `line_for` writes it for a quoted path."""
    first, *others = map(re.escape, line_for("\0").split("\0"))
    found = re.fullmatch(f"{first}({_QUOTED[shell == 'fish']})" + r"(?:\1)".join(others), body)
    if found is None:
        return None
    if found[1].startswith('"$HOME/'):
        return Path.home() / found[1].removeprefix('"$HOME/').removesuffix('"')
    return Path(re.sub(r"\\(.)", r"\1", found[1][1:-1]) if shell == "fish" else shlex.split(found[1])[0])


def blocks_named(name: str) -> Iterator[tuple[str, MarkedBlock]]:
    """With its shell, each that stands in a start-up file, whichever shell is the user's now."""
    for shell, file in every_startup_file():
        # A block with a broken marker is no longer inrun's to change.
        with suppress(InrunError):
            if block := MarkedBlock(file, name, "").as_in(text_of(file)):
                yield shell, block


def remove_unrecorded_blocks(name: str, path_in: Callable[[str, str], Path | None]) -> list[Outcome]:
    return [
        outcome
        for shell, file in every_startup_file()
        for outcome in remove_block(MarkedBlock(file, name, ""), partial(path_in, shell))
    ]


def path_line(shell: str, folder: Path) -> str:
    """In the syntax of sh, for a shell that inrun does not know."""
    if os.pathsep in str(folder):
        raise InrunError(f"{folder} has a colon, so it cannot be on PATH. Start the wrapper by its path.")
    return _path_line(shell, quote(shell, folder))


def folder_in(shell: str, body: str) -> Path | None:
    """The one that a path block puts on PATH. None if the user has changed the line."""
    return path_named_in(shell, body, partial(_path_line, shell))


def _path_line(shell: str, quoted: str) -> str:
    if shell == "fish":
        return f'test "$PATH[1]" = {quoted}; or set -gx PATH {quoted} $PATH'
    line = f'[ "${{PATH%%:*}}" = {quoted} ] || export PATH={quoted}:"$PATH"'
    if shell == "bash":
        # Else an open bash keeps calling a command that an uninstall has removed. Other shells read .profile.
        line += '; [ -z "${BASH-}" ] || shopt -s checkhash'
    return line


def path_blocks(shell: str, folder: Path) -> list[MarkedBlock]:
    return [MarkedBlock(file, PATH_BLOCK, path_line(shell, folder)) for file in startup_files(shell)]


def every_startup_file() -> list[tuple[str, Path]]:
    home = Path.home()
    files = [("bash", home / name) for name in (".bashrc", *_BASH_LOGIN_FILES)]
    files += [("zsh", home / ".zshrc"), ("fish", home / ".config/fish/config.fish")]
    files += [(shell, startup_files(shell)[0]) for shell in ("zsh", "fish")]
    # Once each, though one may be a link to another.
    return list({os.path.realpath(file): (shell, file) for shell, file in reversed(files)}.values())


def startup_files(shell: str) -> list[Path]:
    """The first is the one that an interactive shell reads."""
    home = Path.home()
    match shell:
        case "bash":
            # A login shell reads only the first of these, which often prepends ~/.local/bin after .bashrc.
            logins = [home / name for name in _BASH_LOGIN_FILES]
            return [home / ".bashrc", next((file for file in logins if file.exists()), logins[-1])]
        case "zsh":
            return [Path(os.environ.get("ZDOTDIR") or home).absolute() / ".zshrc"]
        case "fish":
            # Not conf.d: that is read first, so config.fish could get ahead of it.
            return [
                Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config").absolute() / "fish/config.fish"
            ]
    raise InrunError(
        f"--shell knows bash, zsh and fish, but SHELL is {shell or 'not set'}. "
        "Name one, as in `SHELL=zsh inrun install-preload --shell`, or leave it out to get a line to add."
    )
