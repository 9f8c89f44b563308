"""Secrets that are known by their own form, or by their place in a URL, a header or a command."""

import re

REDACTED = "[redacted]"

_VENDOR_TOKENS = (
    r"gh[pousr]_[A-Za-z0-9]{20,}",  # GitHub
    r"github_pat_\w{20,}",
    r"gl(?:pat|rt|dt|ptt)-[\w.-]{20,}",  # GitLab
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}",  # Anthropic, OpenAI, OpenRouter
    r"sk-[A-Za-z0-9]{20,}[\w-]*",
    r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",  # Stripe
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",  # AWS
    r"AIza[\w-]{30,}",  # Google
    r"(?:ya29\.|GOCSPX-)[\w.-]{20,}",
    r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}",  # Slack
    r"(?:npm|hf|gsk|r8|sbp|shpat|dop_v1|lin_api)_[A-Za-z0-9]{30,}",
    r"(?:xai|pplx)-[A-Za-z0-9]{30,}",
    r"pypi-AgE[\w-]{30,}",
    r"dckr_pat_[\w-]{20,}",
    r"hv[sb]\.[\w-]{24,}",  # Vault
    r"SG\.[\w-]{22}\.[\w-]{43}",  # SendGrid
    r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    r"(?:glsa|glc|ntn|sntry[su]|nfp|pscale_(?:tkn|pw)|sb_secret|lsv2_(?:pt|sk)|tvly|nvapi)[_-][\w=-]{30,}",
    r"(?:ATATT|PMAK-|sq0(?:atp|csp)-|tskey-|dp\.(?:st|pt)\.)[\w.=-]{22,}",
    r"(?:dapi|SK|key-)[0-9a-f]{32}\b",  # Databricks, Twilio, Mailgun
    r"(?:bot)?\d{8,10}:AA[\w-]{33}",  # Telegram
    r"LS0tLS1CRUdJTi[\w+/=]{20,}",  # A PEM file in base64, as in a kubeconfig
)

# A word also starts after an escape, as in JSON and URLs.
_AFTER_AN_ESCAPE = r"(?<=\\[nrt])|(?<=%[0-9A-F]{2})"
# Hosts put a number before each line of a file.
LINE_NUMBER = r"(?>(?:[ ]{0,6}\d{1,7}[:\t→])?)"
GAP = rf"[ \t\r]*+(?:\n{LINE_NUMBER}[ \t]*+)?"
_BASE64 = "[A-Za-z0-9+/]"

# Each match ends with the secret; the group `keep` is what comes before it.
_SHAPES = tuple(
    re.compile(pattern, re.ASCII)
    for pattern in (
        # An excerpt can end before the key does.
        r"(?P<keep>)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END [A-Z ]+-----|\Z)",
        # It can also start after the key does. Many capitals tell a line of one from a path or a hash.
        rf"(?P<keep>)(?<![\w+/=.])(?={_BASE64}{{64}})(?=(?:[a-z0-9+/]{{0,40}}+[A-Z]){{12}})"
        rf"(?={_BASE64}{{0,69}}[a-z]){_BASE64}{{64}}(?:{_BASE64}{{6}})?(?=\r?\n|\\n|\Z)",
        rf"(?P<keep>)(?=[\w.:=+/-]{{15}})(?:(?<![A-Za-z0-9])|{_AFTER_AN_ESCAPE})"
        rf"(?:{'|'.join(_VENDOR_TOKENS)})",
        rf"(?P<keep>)(?=eyJ)(?:(?<![\w-])|{_AFTER_AN_ESCAPE})eyJ[\w-]{{8,}}+(?:\.[\w-]++){{1,4}}",  # JWT
        r"(?P<keep>://[^\s/:@]*+:)[^\s/\"']+(?=@)",
        # A slash should have been escaped, and often is not. Digits before one are a port.
        r"(?P<keep>://[\w.-]++:)(?![\d${])[^\s@\"']{1,200}+(?=@)",
        r"(?P<keep>:)[^\s@:]++(?=@(?:tcp|unix)\()",  # Go's MySQL driver
        r"(?P<keep>://)[\w-]{20,}+(?=@)",
        r"(?P<keep>hooks\.slack\.com/services/|discord\.com/api/webhooks/)[\w/-]+",
        r"(?i)(?P<keep>\b(?:authorization|cookie)\\?[\"']?[ \t]*+[:=][ \t]*+\\?+[\"']?+)"
        r"(?!`?(?:\w{1,10} )?(?:\$\{?[A-Z_]{1,80}\}?|\$\{[\w.]{1,80}\}|<[a-z _-]{1,40}>)(?:[\"'`\r\n\\]|\Z))"
        r"[^\r\n\"'\\]+",
        r"(?P<keep>\b[Bb]earer )[\w.~+/=-]{20,}",
        rf"(?P<keep>Basic )(?=[A-Za-z]{{0,40}}+[\d=]){_BASE64}{{12,}}+=*+",
        rf"(?P<keep>machine \S++{GAP}login \S++{GAP}password )\S++",  # .netrc
        # .pgpass. A compiler's file:line:column has digits where this has a database.
        r"(?P<keep>:(?:[56]\d{3,4}|\*):(?:[A-Za-z_][\w-]*+|\*):(?:[A-Za-z_][\w.@-]*+|\*):)[^\s\"':][^\s\"']*+",
        r"(?P<keep>(?:IDENTIFIED BY|identified by|PASSWORD|with password) ')[^'\s]++(?=')",  # SQL
        # As curl takes it. Digits alone are a uid and a gid.
        r"(?P<keep>(?<!\S)(?:-u ?|--(?:proxy-)?user[ =])[\"']?(?!\d+:)[\w.@-]++:)(?!//)[^\s\"']+",
        # Clients that take a password behind a one-letter flag.
        r"(?P<keep>\b(?:(?:mysql|mariadb)\w{0,10}\b[^\n|;&]{0,200}? -p"
        r"|(?:sshpass|(?:docker|podman|az) login[^\n|;&]{0,200}?) -p ?"
        r"|redis-cli\b[^\n|;&]{0,200}? -a )[\"']?)[^\s\"']+",
    )
)

_END_OF_A_KEY = re.compile(
    rf"(?<![\w+/=])[\w+/=]++(?=\r?\n{LINE_NUMBER}[ +-]{{0,40}}?-----END [A-Z ]{{0,30}}PRIVATE KEY)"
)


def redact_shapes(text: str) -> str:
    for shape in _SHAPES:
        text = shape.sub(rf"\g<keep>{REDACTED}", text)
    return _END_OF_A_KEY.sub(REDACTED, text) if "-----END " in text else text
