"""The page's addresses."""

from inrun.server_client import ask
from inrun.settings import Folders
from inrun.settings.tokens import access_token


def page_address(folders: Folders, port: int) -> str:
    """It holds the token, so it belongs on no command line."""
    return f"http://127.0.0.1:{port}/?token={access_token(folders)}"


def single_use_address(folders: Folders, port: int) -> str | None:
    """None if the server is of a version that issues no tickets."""
    ticket = (ask(folders, "POST", "/ticket") or {}).get("ticket")
    return f"http://127.0.0.1:{port}/?ticket={ticket}" if ticket else None
