"""Made-up secrets in the forms that people keep them in, and a search for any part of one."""

import random
import re
import string
from itertools import cycle

# Too long to turn up by chance, and shorter than what an excerpt's end would leave of a secret.
PART = 7
_PEM = "-----{} RSA PRIVATE " + "KEY-----"

# Each `{N}` becomes N random characters; no token stands in the repository.
FORMS = {
    "aws key id": "AKIA{16U}",
    "aws secret": "aws_secret_access_key = {20}/{19}",
    "aws command": "aws configure set aws_secret_access_key {20}/{19}",
    "azure": "AccountName=shop;AccountKey={40}+{45}==",
    "google": "AIza{35}",
    "github": "ghp_{36}",
    "gitlab": "glpat-{20}",
    "anthropic": "sk-ant-api03-{40}-{40}",
    "openai": "sk-proj-{48}",
    "stripe": "sk_live_{24}",
    "slack": "xoxb-{12}-{24}",
    "slack webhook": "https://hooks.slack.com/services/{9U}/{9U}/{24}",
    "telegram": "bot123456789:AA{33}",
    "jwt": "eyJ{30}.eyJ{60}.{43}",
    "pem": "\n".join([_PEM.format("BEGIN"), *["{64}"] * 8, "{22}==", _PEM.format("END")]),
    "end of a pem": "\n".join(["{64}", "{64}", "{22}==", _PEM.format("END")]),
    "kubeconfig": "client-key-data: LS0tLS1CRUdJTi{90}",
    "database url": "postgres://app:{16}@db.example/shop",
    "url with a slash": "amqp://app:x{10}/{10}@queue.example",
    "go dsn": "app:{16}@tcp(db.example:3306)/shop",
    "url query": "https://shop.example/cart?page=2&access_token={24}",
    "encoded url": "next=%2Fcart%3Fid%3Dghp_{36}",
    "env": "PASSWORD={16}",
    "env with signs": "DB_PASSWORD={8}&{8}#{8}",
    "env with spaces": 'export SIGNING_PASSPHRASE="{8} {8} {8}"',
    "quoted word": "docker run -e 'DB_PASSWORD={8} {8}' shop",
    "coloured": "\x1b[1;31mAPI_TOKEN\x1b[m\x1b[K={20}",
    "dockerfile": "ENV DB_PASSWORD {16}",
    "bearer header": "Authorization: Bearer {32}",
    "basic header": 'set_header("Authorization", "Basic {22}==")',
    "key header": "X-Api-Key: {32}",
    "cookie": "Cookie: session={24}",
    "curl": "curl -u admin:{16} shop.example",
    "curl without a space": "curl -uadmin:{16} shop.example",
    "continued line": "deploy --token \\\n  {24}",
    "mysql": "mysql -uroot -p{16} shop",
    "sql": "CREATE USER app IDENTIFIED BY '{16}';",
    "netrc": "machine shop.example\n  login app\n  password {16}",
    "npmrc": "//registry.example/:_authToken={36}",
    "pgpass": "db.example:5432:shop:app:{16}",
    "yaml": "db:\n  password: {16}",
    "yaml block": "client_secret: |\n  {24}\n  {24}",
    "kubernetes": "- name: DB_PASSWORD\n  value: {16}",
    "json": '"clientSecret": "{24}",',
    "json over lines": '"refresh_token":\n  "{24}",',
    "json in a string": '"first line\\nghp_{36}"',
    "xml": "<password>{16}</password>",
    "typed code": 'api_key: str = "{24}"',
    "default in code": 'getenv("API_TOKEN", "{24}")',
    "markdown": "**Password:** {16}",
    "prose": "the password is {16}",
    "api key": "API key: {14}",
    "api key in words": "my api key is {14}",
    "no space after the colon": "password:{14}",
    "tight header": "-H 'PRIVATE-TOKEN:{14}'",
    "next line": "Password:\n{14}",
    "key in a url": "https://maps.example/find?key={14}",
}


def _parts(word):
    return (word[at : at + PART] for at in range(len(word) - PART + 1))


class Secrets:
    """Makes each secret anew, so that a leak names where it was planted."""

    def __init__(self):
        self._random = random.Random(0)
        self.planted = {}  # the kind and the place of each run of random characters

    def one(self, kind, place):
        pieces = []
        for literal, size, _, _ in string.Formatter().parse(FORMS[kind]):
            pieces += [literal, self._characters(size, f"{kind} in {place}") if size else ""]
        return "".join(pieces)

    def all(self, place):
        return "".join(f"{self.one(kind, place)}\n" for kind in FORMS)

    def leaks_in(self, text):
        """Also a secret that was cut short, or wrapped to fit a terminal."""
        words = set(re.findall(f"[A-Za-z0-9]{{{PART},}}", "".join(text.split())))
        parts = {part for word in words for part in _parts(word)}
        return {where for secret, where in self.planted.items() if not parts.isdisjoint(_parts(secret))}

    def missing_from(self, text):
        return {where for secret, where in self.planted.items() if secret not in text}

    def _characters(self, size, where):
        small = string.ascii_uppercase if size.endswith("U") else string.ascii_lowercase
        alphabets = cycle([string.ascii_uppercase, small, string.digits])
        secret = "".join(self._random.choice(next(alphabets)) for _ in range(int(size.rstrip("U"))))
        self.planted[secret] = where
        return secret
