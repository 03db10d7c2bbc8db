"""Secrets as real programs print them. A program that this machine lacks is skipped."""

import base64
import csv
import html
import io
import json
import os
import random
import re
import shutil
import subprocess
import textwrap
from urllib.parse import quote, quote_plus
from xml.sax.saxutils import quoteattr

import pytest
import yaml

from seatrial.engine.redaction.redactor import RedactedStream, Redactor
from support import REPO

SECRETS = [
    "it's-Hq7vT9mK2p",
    'Rw3n<B8x>&"Z5c" `Ju6`/d!F',
    "pä-Mk5€gW7😀tC3q",
    "Tb3y-Ge7u\nSv9k\tCz2h",
    "Xn4\\nQd8%41Lp$Vb&lt;Ky2",
    "Wq7'$ z!Kp",
    "пароль-секрет",
]
SHELL = {
    "bash -x": ("bash", 'set -x; : "$V"'),
    "bash -x, in the C locale": ("bash", 'LC_ALL=C; set -x; : "$V"'),
    "bash %q": ("bash", 'printf "%q\\n" "$V"'),
    "bash %q twice": ("bash", 'LC_ALL=C; printf "%q\\n" "$(printf %q "$V")"'),
    "bash declare": ("bash", "declare -p V"),
    "dash set": ("dash", "set | sed -n '/^V=/,$p'"),
    "dash export": ("dash", "export -p"),
    "zsh -x": ("zsh", 'set -x; : "$V"'),
    "zsh typeset, in the C locale": ("zsh", "LC_ALL=C; typeset -p V"),
    "zsh %q": ("zsh", 'printf "%q\\n" "$V"'),
}
PROGRAMS = {
    "node JSON": "node -p JSON.stringify(process.env.V)",
    "jq @sh": "jq -n env.V|@sh",
    "jq @html": "jq -na env.V|@html",
    "jq @uri": "jq -n env.V|tojson|@uri",
    "systemd": "xargs -0 systemd-escape",
    "xxd": "xxd",
    "xxd -p": "xxd -p -c 10",
    "hexdump": "hexdump",
    "hexdump -C": "hexdump -C",
    "od": "od",
    "od -c": "od -c",
    "od -tx1": "od -tx1",
    "od -An": "od -An -tx1",
    "base32": "base32",
    "base64": "base64",
}


def as_csv(text):
    csv.writer(file := io.StringIO()).writerow([1, text])
    return file.getvalue()


def as_base64(text):
    return base64.b64encode(text.encode()).decode()


def as_go_json(text):
    return re.sub("[<>&]", lambda m: f"\\u{ord(m[0]):04x}", json.dumps(text, ensure_ascii=False))


ESCAPINGS = {
    "repr": repr,
    "ascii": ascii,
    "repr of bytes": lambda text: repr(text.encode()),
    "JSON": json.dumps,
    "JSON as Go writes it": as_go_json,
    "HTML": html.escape,
    "XML": lambda text: quoteattr(text).encode("ascii", "xmlcharrefreplace").decode(),
    "CSV": as_csv,
    "URL": quote,
    "form": quote_plus,
}
OTHERS = {
    **{
        f"YAML {style}": lambda text, style=style: yaml.dump(
            {"k": text}, default_style=style, width=9
        )
        for style in "'\">|"
    },
    "UTF-16": lambda text: text.encode("utf-16").decode(errors="replace"),
    "base64 twice": lambda text: as_base64("k: " + as_base64("u:" + text)),
    "base64 of JSON": lambda text: as_base64(json.dumps({"k": text})),
    "URL of base64": lambda text: quote(as_base64(text), safe=""),
    "a list of bytes": lambda text: str(list(text.encode())),
}


def redactor_for(secret):
    redactor = Redactor()
    redactor.secrets.add("KEY", secret)
    return redactor


def streamed(redactor, text):
    stream = RedactedStream(redactor)
    lines = text.encode().splitlines(keepends=True)
    return "".join(map(stream.feed, lines)) + stream.close()


def assert_hidden(redactor, secret, printed):
    text = f"first line\n{printed}\nlast line\n"
    shown = redactor.redact(text)
    assert redactor.secrets.names_in(text) == ["KEY"], printed
    assert shown.startswith("first line\n")
    assert shown.endswith("\nlast line\n")
    assert "[redacted KEY]" in shown
    assert [run for run in re.findall(r"\w{3,}", secret) if run in shown] == []
    assert streamed(redactor, text) == shown


def printed_by(argv, secret):
    if not shutil.which(argv[0]):
        pytest.skip(f"{argv[0]} is not installed")
    env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "V": secret}
    stdin = f"password={secret}".encode()
    ran = subprocess.run(argv, env=env, input=stdin, capture_output=True, check=True)
    return (ran.stdout + ran.stderr).decode(errors="replace")


@pytest.mark.parametrize("name", [*SHELL, *PROGRAMS])
def test_a_secret_is_found_as_a_real_program_prints_it(name):
    argv = [SHELL[name][0], "-c", SHELL[name][1]] if name in SHELL else PROGRAMS[name].split()
    for secret in SECRETS:
        assert_hidden(redactor_for(secret), secret, printed_by(argv, secret))


@pytest.mark.parametrize("secret", SECRETS)
def test_a_secret_is_found_under_one_or_two_layers_of_escaping(secret):
    redactor = redactor_for(secret)
    for inner in ESCAPINGS.values():
        for outer in (str, *ESCAPINGS.values()):
            assert_hidden(redactor, secret, outer(inner(secret)))


@pytest.mark.parametrize("name", OTHERS)
def test_a_secret_is_found_in_other_formats(name):
    for secret in SECRETS:
        assert_hidden(redactor_for(secret), secret, OTHERS[name](secret))


@pytest.mark.parametrize("between", ["\n", "\r\n", " │\n│ ", "\\\n  ", "\n12:00:01 [web] "])
def test_a_short_secret_is_masked_wherever_a_line_breaks_it(between):
    secret = "Dn8rXa4Lp6"
    redactor = redactor_for(secret)
    for at in range(1, len(secret)):
        text = f"<{secret[:at]}{between}{secret[at:]}>\n"
        assert redactor.redact(text) == "<[redacted KEY]>\n"
        assert streamed(redactor, text) == "<[redacted KEY]>\n"


@pytest.mark.parametrize("line", ["[log] {}", '{{"msg": "{}", "level": "info"}}'])
def test_a_secret_of_short_lines_is_found_behind_a_loggers_text(line):
    secret = "Tb3y\nGe7u\n\nSv9k"
    assert_hidden(redactor_for(secret), secret, "\n".join(map(line.format, secret.split("\n"))))


def made_up_key(seed):
    body = textwrap.fill(base64.b64encode(random.Random(seed).randbytes(200)).decode(), 64)
    return f"-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----"


def test_a_private_key_that_nobody_declared_is_masked_line_by_line():
    logged = textwrap.indent(made_up_key(1), "2026-01-02 web-1 | ") + "\nnext\n"
    shown = streamed(Redactor(), logged)
    assert shown.endswith("KEY-----[redacted]-----END PRIVATE KEY-----\nnext\n")


def test_one_line_of_a_key_is_a_leak_but_another_keys_header_is_not():
    secrets = redactor_for(made_up_key(1)).secrets
    assert secrets.names_in(made_up_key(1).split("\n")[2]) == ["KEY"]
    assert secrets.names_in(made_up_key(2)) == []


@pytest.mark.parametrize(
    ("secret", "text"),
    [
        ("sesame", "it uses a method"),
        ("my-test-key", "my test key, my_test_key and my.test.key"),
        ("1234", "1\n2\n3\n4\n"),
        ("$100", 'it said "100"'),
        ("ab+c", "ab c"),
        ("p@$$w0rd!", "p w0rd"),
        ("nvapi-Hq7vT9mK2pRw3nB8xZ5c", "key nvapi-Hq7v****xZ5c"),
        ("0000beef", "00000010 is not a dump\n0000001 -12345\n"),
    ],
)
def test_text_that_only_resembles_a_secret_is_neither_masked_nor_a_leak(secret, text):
    redactor = redactor_for(secret)
    assert redactor.redact(text) == text
    assert redactor.secrets.names_in(text) == []


def test_lines_that_join_up_to_a_short_secret_by_chance_are_no_leak():
    assert redactor_for("1213").secrets.names_in("11\n12\n13\n") == []
    assert redactor_for("password123").secrets.names_in("Enter a password\nRead 123 files") == []


def test_any_secret_is_found_under_any_two_layers():
    rng = random.Random(5)
    for _ in range(150):
        middle = "".join(rng.choices("abnux019Z \t\n\\'\"$%&;#+/<é€", k=rng.randint(1, 20)))
        secret = f"Qj7{middle}Kz4"
        inner, outer = rng.choices(list(ESCAPINGS.values()), k=2)
        assert_hidden(redactor_for(secret), "Qj7 Kz4", outer(inner(secret)))


def test_no_pattern_repeats_a_group_possessively():
    """Debian 12's Python gets such a pattern wrong, and so would let a private key through."""
    possessive = re.compile(r"\)(?:[*+?]|\{\{?\d+,[\w{}]*\})\+")
    sources = [path for package in ("engine", "clients") for path in (REPO / package).rglob("*.py")]
    assert [path.name for path in sources if possessive.search(path.read_text())] == []
