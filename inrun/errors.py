"""Errors that a user can act on."""


class InrunError(Exception):
    """Shown as one line with no traceback, so the message names the cause and the fix."""


class UnfinishedReplyError(InrunError):
    """A model stopped before the end of its reply. `text` is what it had said."""

    def __init__(self, cause: str, text: str) -> None:
        super().__init__(cause)
        self.text = text


class UnreadableSettingsError(InrunError):
    """A host's settings file is there, and cannot be read."""
