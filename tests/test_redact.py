import random
import string

import pytest

from inrun.redact import redact, start_of
from tests.fuzz.timing import is_linear
from tests.support.planted import FORMS, Secrets

# Secrets are put together here, so that no scanner finds one in the repository.
RANDOM = "a1B2c3D4" * 5
WORD = "hunter" + "2x"


@pytest.mark.parametrize(
    "token",
    [
        "ghp" + "_" + RANDOM,
        "github" + "_pat_" + RANDOM,
        "glpat" + "-" + RANDOM,
        "sk-" + "ant-api03-" + RANDOM,
        "sk-" + RANDOM,
        "sk" + "_live_" + RANDOM,
        "AKIA" + "A1B2C3D4" * 2,
        "AIza" + RANDOM,
        "xoxb" + "-12345-" + RANDOM,
        "npm" + "_" + RANDOM,
        "hf" + "_" + RANDOM,
        "eyJ" + RANDOM + ".eyJ" + RANDOM + "." + RANDOM,
    ],
)
def test_a_token_is_known_by_its_shape(token):
    assert redact(f"use {token} here") == "use [redacted] here"


@pytest.mark.parametrize(
    "template",
    [
        "API_KEY={} pytest",
        "export DB_PASSWORD_PROD='{}'",
        "STRIPE_KEY={}",
        "PGPASSWORD={} psql",
        'os.environ["GITHUB_TOKEN"] = "{}"',
        '"clientSecret": "{}", "port": 1',
        'curl -d "[\\"password\\":\\"{}\\"]"',
        "db:\n  password: {}\n  port: 1",
        "x-api-key: {}",
        "//registry.example/:_authToken={}",
        "deploy --token {} --fast",
        "deploy --api-key={}",
        "postgres://app:{}@db.example/app",
        "https://example.org/a?page=2&access_token={}&b=1",
        "curl -u admin:{} example.org",
        "curl -H 'Authorization: {}' example.org",
        "Cookie: {}",
        "password:{}",
        "SECRET_KEY={}",
        "X-Signature: {}",
    ],
)
def test_a_value_is_known_by_its_place(template):
    redacted = redact(template.format(WORD))
    assert redacted == template.format("[redacted]")
    assert redact(redacted) == redacted


@pytest.mark.parametrize("kind", FORMS)
@pytest.mark.parametrize("line", ["{1}", "{0}: {1}", "{0:6}\t{1}"], ids=["plain", "opencode", "claude"])
def test_no_part_of_a_usual_form_is_left_however_its_lines_are_numbered(kind, line):
    secrets = Secrets()
    lines = ["before", *secrets.one(kind, "a file").split("\n"), "after"]
    text = "\n".join(line.format(*each) for each in enumerate(lines, 8))
    redacted = redact(text)
    assert secrets.leaks_in(text)
    assert not secrets.leaks_in(redacted)
    assert "before" in redacted
    assert redacted.endswith("after")
    assert redact(redacted) == redacted


TYPED = [
    "API key: {}",
    "Api Key = {}",
    "**API key:** `{}`",
    "API key (staging): {}",
    "OpenAI key: {}",
    "Secret Access Key: {}",
    "my api key is {}",
    "my api key is {}.",
    "my api key's {}, thanks",
    'the key is "{}"',
    "the password is \u201c{}\u201d",
    "the password for the staging db is {}",
    "the token I made was {}",
    "set the password to {}",
    "the password is now {}",
    "here is my token - {}",
    "token -> {}",
    "password\uff1a{}",
    "password : {}",
    "password:{}",
    "user:ann pass:{}",
    "creds: {}",
    "| Password | {} |",
    "use {} as the password",
    "{} is my API key",
    "curl -H 'PRIVATE-TOKEN:{}' example.org",
    'curl -H "X-Api-Key:{}" example.org',
    "curl -H 'Ocp-Apim-Subscription-Key: {}'",
    '{{apiKey:"{}"}}',
    "Password:\n{}",
    "Password: \r\n  {}\r\nThanks",
    "Password\n{}\n",
    "Here is the API key:\n\n```text\n{}\n```",
    "my token is\n{}",
    '"Password:\\n{}"',
    "https://maps.example/find?key={}",
    "https://maps.example/find?q=a&key={}&page=2",
    "next=%2Ffind%3Fkey%3D{}",
    "deploy --key {}",
    "KEY={} make",
    "maps_key = '{}'",
]


@pytest.mark.parametrize("template", TYPED)
@pytest.mark.parametrize("value", ["q7Zk2LmX9vB4tR", "f3a91c07be52d8", "QzkWLmxPvBntRa", "PX4K9T2MZQ7W1B"])
def test_a_secret_goes_however_people_type_it(template, value):
    redacted = redact(template.format(value))
    assert redacted == template.format("[redacted]")
    assert redact(redacted) == redacted


@pytest.mark.parametrize("template", ["my api key is {}", "password:{}", "?key={}"])
def test_random_values_do_not_pass_for_words(template):
    rng = random.Random(0)
    values = ["".join(rng.choices(string.ascii_letters + string.digits, k=14)) for _ in range(2000)]
    assert [value for value in values if value in redact(template.format(value))] == []


@pytest.mark.parametrize(
    "template",
    ["password: {} and then log in", "password={} failed", "db:\n  secret: {}\n", "login --password {} now"],
)
def test_a_password_can_be_a_plain_word(template):
    assert redact(template.format("swordfish")) == template.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "1Password: failed to fill whole buffer",
        "LastPass: vault locked",
        "Error reading password: no such file",
        "password: permission denied",
        "Password: must be 12 characters",
        "invalid token: signature is invalid",
        "Auth: add a login page",
        "API key: ask your admin",
        "my api key is missing",
        "the key is getUserByIdAsync",
        "the token is base64-encoded",
        "the cache key is f3a91c07be52d8",
        "Password:\nPermission denied",
        "Key:\n- internationalization",
        "https://issues.example/find?key=SHOP-1234",
        "npm run auth:migrate",
        "src/token:12:3",
        "the --token flag is optional",
        "token = get_token()",
        "apiKey: process.env.API_KEY,",
        "password: string;",
        "Auth{Token: raw.Token, Password: password}",
        'Errorf("resolve auth: %w", err)',
        "--- PASS: TestRun_SSHSyncIsNoOp (0.1s)",
        "TOKEN=$(gh auth token)",
        "token: ${{ secrets.TOKEN }}",
        "API_KEY=your-api-key",
        "CLIENT_SECRET=   # from the console",
        'curl -H "Authorization: Bearer $API_KEY"',
        "- Auth: **Admins** only",
        "Access token: 24 hours",
        "Function signature: runTask",
        'API_KEY="<your key>"',
    ],
)
def test_prose_code_and_stand_ins_after_a_telling_name_are_left_alone(text):
    assert redact(text) == text


def test_a_jwt_goes_even_when_its_end_is_cut_off():
    assert redact(f"eyJ{RANDOM}.eyJ{RANDOM}") == "[redacted]"


def test_the_start_of_a_text_ends_with_a_whole_word():
    assert start_of("one two three", 5) == "one two"


@pytest.mark.parametrize("value", ["kw(x9)z@a_7", "SuperSecret;", "mypassword,", "new4you"])
def test_a_secret_is_not_taken_for_code(value):
    assert redact(f"Password={value}") == "Password=[redacted]"


def test_a_quoted_value_goes_whole():
    assert redact('password = "two \\" words" # note') == 'password = "[redacted]" # note'


def test_a_url_password_may_hold_an_at_sign():
    assert redact("redis://:a@b@cache.example/0") == "redis://:[redacted]@cache.example/0"


def test_a_private_key_goes_even_when_its_end_is_cut_off():
    begin, end = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
    assert redact(f"a\n{begin}\n{RANDOM}\n{end}\nb") == "a\n[redacted]\nb"
    assert redact(f"a\n{begin}\n{RANDOM}") == "a\n[redacted]"


@pytest.mark.parametrize(
    "text",
    [
        "src/auth/token.py:12: error",
        "pytest tests/test_password.py::test_token -k secret -q",
        "git show 394f81fab87f394f81fab87f394f81fab87f0123",
        "packages/sk-learn-compatible-estimators/task-runner.ts",
        "max_tokens=4096 sort_key=name PWD=/srv/app TOKEN_FILE=token.txt",
        "API_KEY=$API_KEY make test",
        "docker run -u 1000:1000 --password-stdin image",
        "git clone ssh://git@example.org:22/a.git http://localhost:3000/@vite",
        "--- PASS: TestLogin",
        "the token expired, and token == other",
        '"auth": true,',
        "\x1b[31mFAILED\x1b[0m",
        "grep -rn password src/v2/login.py && grep token README2.md",
        "the password is required to sign in, see auth v1.2.3-beta",
        "src/main.c:5432:12:warning:unused",
        "Basic authentication",
        'def login(password: str = ""):',
        "sha256 " + "394f81fab87f0123" * 4,
        "/Users/ann/Code/shop/src/main/java/com/example/shop/Orders/V2abcd",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "A",
        " ",
        "a-",
        "sk-",
        "eyJ",
        "eyJaaaaaaaa.",
        "://a:",
        "a:",
        "token=",
        'token="\\',
        "-u a",
        "-----BEGIN ",
        "aA1",
        "a-----END ",
        "token ",
        "token |\n ",
        "token is: |\n ",
        "token: |\n",
        "'token=",
        "token=a&",
        "token>",
        "machine a ",
        "\\neyJaaaaaaaa",
        ":5432:a:",
        "\x1b[1",
        "key:",
        "key ",
        "key for a ",
        "key is ",
        "key:\n",
        "key:aB3dE5fG7h",
        "a is the key ",
        "token=f(",
        "token=$(",
        "token: a ",
        "token=self.a,",
    ],
)
def test_hostile_text_takes_linear_time(unit):
    assert is_linear(redact, "", unit, "=")


@pytest.mark.parametrize(
    "command",
    ["mysql -uroot -p{} db", "sshpass -p {} ssh host", "redis-cli -h db -a {} ping", "docker login -p {}"],
)
def test_a_password_behind_a_one_letter_flag_is_redacted(command):
    assert redact(command.format("hunter2")) == command.format("[redacted]")
