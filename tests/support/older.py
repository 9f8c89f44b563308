"""An earlier inrun: a copy of this one with another version, another protocol and other hooks."""

import re
import shutil
from pathlib import Path

from inrun import __version__

CHECKOUT = Path(__file__).parents[2]
OLDER_VERSION = "0.0.1"


def older_inrun(sandbox):
    """Returns the variables under which `inrun` is that one."""
    package = sandbox.root / "older/inrun"
    shutil.copytree(CHECKOUT / "inrun", package)
    shutil.copytree(CHECKOUT / "hooks", package / "hooks")
    for file in [*package.glob("hosts/*/live/routes.py"), *(package / "hooks").rglob("*.*s*")]:
        file.write_text(re.sub(r"/(opencode|claude)/\d+/", r"/\1/0/", file.read_text()) + "\n")
    version = package / "__init__.py"
    version.write_text(version.read_text().replace(__version__, OLDER_VERSION))
    return {"PYTHONPATH": str(package.parent)}
