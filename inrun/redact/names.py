"""Which names tell of a secret."""

import re

# The look ahead only spares other words the work.
NAME = (
    r"(?<![\w-])(?=[\w-]*?(?i:pa[st]|pw|secret|token|key|cred|auth|sig))"
    r"(?:(?<=\\)[nrt](?=[A-Z]))?(?P<name>[\w-]++)"
)
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

_PASSWORDS = ("password", "passwd", "passphrase", "passcode")
_SECRET_ENDINGS = (*_PASSWORDS, "secret", "token", "apikey", "credential", "credentials")
_SECRET_LAST_WORD = re.compile("pass|pwd?|auth|pat|sig|signature")
_VAGUE_LAST_WORD = re.compile("(?:access|secret|private|auth|app)?key|pass|creds")
_KIND_OF_KEY = re.compile(
    "api|access|account|auth|client|encryption|licen[cs]e|master|private|secret|signing"
)
_KIND_OF_OPEN_KEY = re.compile(
    "cache|sort|partition|foreign|pub|public|idempotency|row|object|map|lookup|index|issue|host|storage"
)
_ABOUT_A_SECRET = re.compile("file|path|dir|url|name|type|limit|count|length|ttl")
_PASSWORD_MANAGER = re.compile("(?i:1|one|last|kee|nord|go)(?:Password|Pass)|1password")


def names_a_secret(name: str) -> bool:
    words = _words(name)
    if not words or name == "PWD" or words[0] == "no" or _ABOUT_A_SECRET.fullmatch(words[-1]):
        return False
    *earlier, last = words
    if last.endswith(_SECRET_ENDINGS) or (_SECRET_LAST_WORD.fullmatch(last) and name not in ("PASS", "pass")):
        return True
    if name.isupper():
        # Environment variables put qualifiers on either side: SECRET_KEY_BASE, DB_PASSWORD_PROD.
        return "key" in words[1:] or any(word.endswith(_SECRET_ENDINGS) for word in earlier)
    return last == "key" and any(map(_KIND_OF_KEY.fullmatch, earlier))


def may_name_a_secret(name: str) -> bool:
    """As a mere `key` does, which is more often a map's."""
    *earlier, last = _words(name) or [""]
    # Test runners say PASS.
    if name == "PASS" or (earlier and _KIND_OF_OPEN_KEY.fullmatch(earlier[-1])):
        return False
    return bool(_VAGUE_LAST_WORD.fullmatch(last) or names_a_secret(last.removesuffix("s")))


def names_a_password(name: str) -> bool:
    """People choose these, so one can be an ordinary word."""
    is_one = any(word.endswith(_PASSWORDS) or word in ("pass", "pw", "pwd") for word in _words(name))
    return is_one and not _PASSWORD_MANAGER.fullmatch(name)


def names_a_signature(name: str) -> bool:
    """It may be a function's."""
    return _words(name)[-1] in ("sig", "signature")


def _words(name: str) -> list[str]:
    return [word.lower() for word in WORD.findall(name)]
