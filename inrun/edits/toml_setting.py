"""A change to a TOML settings file, which keeps its comments and layout."""

import re
from collections.abc import Callable, MutableMapping
from functools import reduce
from typing import Any

from inrun.edits.json_patches import Setting
from inrun.edits.patch import BasePatch, Patched
from inrun.errors import InrunError

# Editors look for this comment on the first line.
_SCHEMA_LINE = re.compile(r"#:schema.*\n|")


class TomlSetting(Setting, frozen=True, tag="toml setting"):
    """`value`, which is not a table, at the key path `keys`."""

    def put(self, text: str, earlier: BasePatch | None) -> Patched:
        document = self._parse(text)
        old = self._table_in(document, self.keys[:-1]).get(self.keys[-1])
        if isinstance(old, MutableMapping):
            raise self._unfit(f'has a table at "{".".join(self.keys)}"')
        if old is not None and self._is_own(old):
            return Patched(text)
        new = _in_its_style(text, self._with_it)
        self._parse(new)
        return Patched(new, None if old is None else _source_of(old))

    def take_back(self, text: str, replaced: str | None) -> str | None:
        now = self._table_in(self._parse(text), self.keys[:-1]).get(self.keys[-1])
        if now is None or _source_of(now) == replaced:
            return text
        if not self._is_own(now):
            return None
        return _in_its_style(text, lambda plain: self._without_it(plain, replaced))

    def as_line(self) -> str:
        import tomlkit

        return f"{tomlkit.key(self.keys).as_string()} = {_source_of(self.value)}"

    def _with_it(self, text: str) -> str:
        document = self._parse(text)
        if self.keys[0] in document:
            *outer, last = self.keys
            reduce(lambda table, key: table.setdefault(key, {}), outer, document)[last] = self.value
            return str(document.as_string())
        if len(self.keys) > 1:
            return text + "\n" * bool(text) + self._alone()
        # Further down, it could come between a table and the comment on that table.
        return _SCHEMA_LINE.sub(lambda line: line[0] + self._alone(), text, count=1)

    def _without_it(self, text: str, replaced: str | None) -> str:
        import tomlkit

        document = self._parse(text)
        table = self._table_in(document, self.keys[:-1])
        before, found, after = text.rpartition(self._alone())
        if replaced is not None:
            table[self.keys[-1]] = tomlkit.value(replaced)
        elif found and len(self.keys) > 1 and len(table) == 1:
            return (before.removesuffix("\n") if before.endswith("\n\n") or not after else before) + after
        else:
            del table[self.keys[-1]]
        return str(document.as_string())

    def _alone(self) -> str:
        import tomlkit

        return tomlkit.dumps(reduce(lambda inner, key: {key: inner}, reversed(self.keys), self.value))

    def _is_own(self, value: object) -> bool:
        return value == self.value and isinstance(value, bool) == isinstance(self.value, bool)

    def _table_in(self, document: Any, keys: tuple[str, ...]) -> Any:
        """An empty one stands for one that is missing."""
        for depth, key in enumerate(keys, 1):
            document = document.get(key, {})
            if not isinstance(document, MutableMapping):
                raise self._unfit(f'has no table at "{".".join(keys[:depth])}"')
        return document

    def _parse(self, text: str) -> Any:
        import tomlkit

        try:
            return tomlkit.parse(text.removeprefix("\ufeff"))
        except (tomlkit.exceptions.TOMLKitError, ValueError, RecursionError) as error:
            raise self._unfit(f"is not valid TOML ({error})") from error

    def _unfit(self, cause: str) -> InrunError:
        return InrunError(f"{self.path} {cause}, so it was left alone. Correct it, then try again.")


def _source_of(value: Any) -> str:
    import tomlkit

    return str(tomlkit.item(value).as_string())


def _in_its_style(text: str, change: Callable[[str], str]) -> str:
    """`change` sees no BOM, and no CRLF if that is the only line ending."""
    body = text.removeprefix("\ufeff")
    newline = "\r\n" if 0 < body.count("\r\n") == body.count("\n") else "\n"
    return text.removesuffix(body) + change(body.replace(newline, "\n")).replace("\n", newline)
