"""The page with one session or one period's report inside it, as a single file that needs no server."""

import base64
import hashlib
import json
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from inrun.analysis.timeline.texts import texts_of_runs
from inrun.server.view import Json, View, view_of
from inrun.settings import Folders
from inrun.trace import Session

_PAGE = Path(__file__).with_name("web")
# The panels are worked out in Python, so a file's scrubber stops only at the moments that the file holds.
# A moment costs as much as it has events. In all they have about this many, unless that leaves too few.
_EVENTS_TO_WORK_THROUGH = 8000
_LEAST_MOMENTS = 12
# The map is drawn from the last snapshot alone.
_PANELS = ("session", "efficiency", "audit", "handoff")
_RELATIVE_IMPORT = re.compile(r'(?<= from ")\.\.?/[\w./-]+(?=";$)', re.MULTILINE)
_START = 'import "inrun/main.js";'


def standalone_page(folders: Folders, session: Session) -> str:
    return _page("recording", _recording(view_of(folders, session)))


def period_page(report: Json) -> str:
    return _page("period", report)


def _page(name: str, content: Json) -> str:
    style = (_PAGE / "style.css").read_text(encoding="utf-8")
    imports = _script_safe({"imports": _modules()})
    policy = (
        f"default-src 'none'; script-src data: {_hash(imports)} {_hash(_START)}; "
        f"style-src {_hash(style)}; base-uri 'none'; form-action 'none'"
    )
    licences = (_PAGE / "vendor/LICENSES.txt").read_text(encoding="utf-8")
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>inrun report</title>
<style>{style}</style>
<script type="application/json" id="{name}">{_script_safe(content)}</script>
<script type="text/plain" id="licences">{licences}</script>
<script type="importmap">{imports}</script>
<script type="module">{_START}</script>
<body><noscript>This page needs JavaScript.</noscript></body>
</html>
"""


def _recording(view: View) -> Json:
    snapshot = view.snapshot(limit=len(view.events))
    return {"snapshot": snapshot, "earlier": list(_earlier(view)), "texts": texts_of_runs(view.session)}


def _earlier(view: View) -> Iterator[Json]:
    """Each moment holds only those fields of a panel that differ from the moment before."""
    before: Json = {name: {} for name in _PANELS}
    for seq in _moments(len(view.events)):
        snapshot = view.until(seq).snapshot(limit=0)
        yield {"seq": seq} | {name: _changes(before[name], snapshot[name]) for name in _PANELS}
        before = snapshot


def _changes(before: Json, after: Json) -> Json:
    return {name: value for name, value in after.items() if name not in before or before[name] != value}


def _moments(count: int) -> Iterator[int]:
    """Every one of a short session. In a long one they thin out, as each event changes less."""
    seq = 1
    while seq < count:
        yield seq
        seq += max(1, min(seq * count // _EVENTS_TO_WORK_THROUGH, count // _LEAST_MOMENTS))


def _modules() -> dict[str, str]:
    """Each module as a data URL. Those have no folder, so imports go by names from the import map."""
    names = sorted(path.relative_to(_PAGE).as_posix() for path in _PAGE.rglob("*.js"))
    return {f"inrun/{name}": _module_url(name) for name in names}


def _module_url(name: str) -> str:
    source = _RELATIVE_IMPORT.sub(
        lambda found: posixpath.normpath(f"inrun/{posixpath.dirname(name)}/{found[0]}"),
        (_PAGE / name).read_text(encoding="utf-8"),
    )
    return f"data:text/javascript;charset=utf-8;base64,{base64.b64encode(source.encode()).decode()}"


def _script_safe(value: Json) -> str:
    """Without a `<`, no text can close the element or open a comment in it."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
