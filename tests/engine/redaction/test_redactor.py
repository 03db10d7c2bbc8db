import base64
import json
import random
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, quote_plus

import pytest

from seatrial.engine import check
from seatrial.engine.redaction.escaping import escape_markdown, fenced, no_ci_commands, plain
from seatrial.engine.redaction.redactor import RedactedStream, Redactor, is_secret_variable
from support import text_under

SECRET = 'Zq9/+k "é\\ ' + "".join(random.Random(1).choices("abcdefXYZ0123456789", k=60))
RAW = SECRET.encode()

ENCODINGS = {
    "plain": SECRET,
    "url": quote(SECRET, safe=""),
    "form": quote_plus(SECRET),
    "json": json.dumps(SECRET),
    "json twice": json.dumps(json.dumps(SECRET)),
    "json, not ascii": json.dumps(SECRET, ensure_ascii=False),
    "base64": base64.b64encode(RAW).decode(),
    "base64 with newline": base64.b64encode(RAW + b"\n").decode(),
    "base64, offset 1": base64.b64encode(b"u" + RAW).decode(),
    "base64, offset 2": base64.b64encode(b"u:" + RAW).decode(),
    "base64, wrapped": base64.encodebytes(RAW).decode(),
    "base64, url-safe": base64.urlsafe_b64encode(RAW).decode(),
    "hex, in capitals": RAW.hex().upper(),
    "coloured": f"{SECRET[:30]}\x1b[1m{SECRET[30:]}",
    "wrapped in a box": f"{SECRET[:30]}\r\n  │ {SECRET[30:]}",
}


def redactor(*secrets):
    made = Redactor(public_hosts=["inference.local"])
    for secret in secrets or [SECRET]:
        made.secrets.add("KEY", secret)
    return made


def survives(shown, encoded):
    return any(encoded[at : at + 10] in shown for at in range(len(encoded) - 10))


@pytest.mark.parametrize("name", ENCODINGS)
def test_a_secret_is_masked_in_any_form_and_at_any_chunk_border(name):
    text = f"before {ENCODINGS[name]} after\nnext line\n"
    whole, data = redactor().redact(text), text.encode()
    assert whole.startswith("before ")
    assert whole.endswith(" after\nnext line\n")
    assert "[redacted KEY]" in whole
    assert not survives(whole, ENCODINGS[name])
    known = redactor()
    for border in range(len(data)):
        stream = RedactedStream(known)
        assert stream.feed(data[:border]) + stream.feed(data[border:]) + stream.close() == whole


def test_any_chunking_of_any_mixture_redacts_as_the_whole_does():
    rng, known = random.Random(7), redactor(SECRET, "tiny1")
    pieces = [*ENCODINGS.values(), "tiny1", "tin", "Zq9", "\n", " ", "é", "x" * 40]
    for _ in range(200):
        text = "".join(rng.choices(pieces, k=12))
        data, stream, shown = text.encode(), RedactedStream(known), ""
        while data:
            size = rng.randint(1, 90)
            shown, data = shown + stream.feed(data[:size]), data[size:]
        assert shown + stream.close() == known.redact(text)


def test_a_line_with_no_end_is_passed_on_without_splitting_a_secret():
    stream, shown = RedactedStream(redactor()), ""
    data = (("y" * 997 + SECRET) * 300).encode()
    for start in range(0, len(data), 7001):
        shown += stream.feed(data[start : start + 7001])
    assert len(shown) > len(data) / 2
    assert shown + stream.close() == ("y" * 997 + "[redacted KEY]") * 300


def test_secrets_that_overlap_leave_no_remainder():
    assert redactor("abcdef", "defghi", "abcd").redact("<abcdefghi>") == "<[redacted KEY]>"


@pytest.mark.parametrize(
    "text",
    [
        "Authorization: Basic hunter2hunter2",
        '{"authorization": "Token hunter2hunter2"}',
        "> X-Api-Key: hunter2hunter2",
        "https://me:hunter2hunter2@proxy.example.com",
        "redis://:hunter2hunter2@cache.example.com",
        "open http://127.0.0.1:18789/#token=hunter2hunter2hunter2",
        "someone's nvapi-hunter2hunter2hunter2hunter2",
    ],
)
def test_credentials_that_nobody_declared_are_masked_by_their_shape(text):
    assert "hunter2" not in redactor().redact(text)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AWS_SECRET_ACCESS_KEY", "/k3Jd/8sLq+Zr7Xw2Vb9Nm4Tc6Yh1Gf5Pa0Ue3Io"),
        ("SECRET_KEY_BASE", "wqhzkdmvbrtxplcn"),
        ("API_TOKEN_2", "second-token-value"),
        ("API_KEY_STAGING", "staging-key-value"),
        ("DB_PASS", "hunter2"),
        ("MYSQL_PWD", "w1nt"),
        ("PGPASSWORD", "sesame"),
        ("SIM_PIN", "739205"),
        ("REGISTRY_AUTH", "dXNlcjpwYXNz"),
        ("SENTRY_DSN", "https://5f2a9c81d7@errors.example.com/4"),
        ("VAULT_SECRET_ID", "3f2a-91bc-77de"),
        ("t.password", "sesame"),
        ("shop.clientSecret", "sesame"),
        ("FORGE", "github_pat_11" + "Ab3" * 20),
        ("LAB", "glpat-" + "Ab3x" * 5),
        ("CLOUD", "AKIA" + "Q7ZX" * 4),
        ("MAPS", "AIza" + "Ab3x_" * 7),
        ("SESSION", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"),
        ("DEPLOY", f"-----BEGIN EC PRIVATE KEY-----\n{'Ab3x' * 16}\n-----END EC PRIVATE KEY-----"),
        ("DATABASE_URL", "postgres://shop:s3same@db.example.com/shop"),
    ],
)
def test_a_variable_that_is_plainly_secret_is_masked(name, value):
    known = Redactor()
    known.learn_secrets({name: value})
    assert is_secret_variable(name, value)
    assert "[redacted" in known.redact(f"got {value}.")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KEYBOARD_LAYOUT", "us-international"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("MAX_TOKENS", "4096"),
        ("MAX_OUTPUT_TOKENS", "10000000"),
        ("TOKEN_LIMIT", "10000000"),
        ("SSH_AUTH_SOCK", "/tmp/ssh-Xk3Jd8sLq/agent.4121"),
        ("PWD", "/Work3/Shop"),
        ("OLDPWD", "/Work3/Shop"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/Users/Mira/key-3.json"),
        ("TLS_KEY", "/certs/server.key"),
        ("GIT_CONFIG_KEY_0", "safe.directory"),
        ("GIT_AUTHOR_NAME", "Mira Okafor 2nd"),
        ("GIT_ASKPASS", "ask-for-it"),
        ("CREDENTIAL_ENV", "NVIDIA_API_KEY"),
        ("AUTH_URL", "https://login.example.com/v2"),
        ("USE_AUTH", "basic"),
        ("ASK_PASSWORD", "False"),
        ("SORT_KEY", "created_at"),
        ("DATABASE_URL", "postgres://db.example.com:5432/shop"),
        ("t.colour", "green"),
    ],
)
def test_an_ordinary_variable_is_not_masked(name, value):
    known = Redactor()
    known.learn_secrets({name: value})
    assert not is_secret_variable(name, value)
    assert known.redact(value) == value


def test_only_the_password_of_a_url_is_learnt():
    known = Redactor()
    known.learn_secrets({"DB": "postgres://shop:s3same@db.example.com/shop"})
    assert known.redact("s3same for db.example.com/shop") == "[redacted DB] for db.example.com/shop"


def test_data_loses_its_secrets_in_keys_bytes_and_numbers():
    known, mask = redactor("48151623", "7391"), "[redacted KEY]"
    data = {48151623: (b"48151623", {"7391"}), "n": [7391, -48151623.0, 9948151623]}
    assert known.redact_data(data) == {mask: [mask, [mask]], "n": [mask] * 3}
    ordinary = [None, True, 12, 0.173915, 1739100000]
    assert known.redact_data(ordinary) == ordinary


def test_secrets_added_from_many_threads_are_all_kept():
    known, values = Redactor(), [f"value-{n}-of-many" for n in range(100)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(known.secrets.add, values * 2, values * 2))
    assert known.secrets.names_in(" ".join(values)) == sorted(values)


def test_only_homes_users_and_private_hosts_are_hidden():
    known = redactor()
    known.learn_identity({"HOME": "/home/mira", "USER": "mira"})
    assert known.redact("mira at /home/mira/x, admiral") == "[user] at ~/x, admiral"
    hosts = "10.1.2.3, https://llm.corp/v1"
    assert known.redact(hosts) == "[private-host], https://[private-host]/v1"
    assert known.redact(kept := "https://inference.local 1.10.1.2.3") == kept


def test_a_long_part_of_a_secret_is_masked_wherever_it_was_cut():
    known, tail = redactor(), SECRET[-60:]
    for start in range(45):
        assert known.redact(f"<{tail[start : start + 16]}>") == "<[redacted KEY]>"
    assert known.secrets.names_in(tail) == [], "only a whole secret is called a leak"
    assert known.secrets.names_in(f"\x1b]8;;{RAW.hex()}\x07link") == ["KEY"]


def test_text_is_escaped_for_terminals_ci_and_markdown():
    assert plain("\x1b[2Ja\x1b]0;title\x07b\rc\x00\u202e") == "ab\nc\ufffd\ufffd"
    assert no_ci_commands("  ::error::x\ny ##[group]z") == "  : :error::x\ny ## [group]z"
    assert escape_markdown("a|b <i> [x](y)\n`z` a_b") == r"a\|b &lt;i&gt; \[x\](y) \`z\` a_b"
    assert fenced("```").startswith("````text\n")


def test_whatever_a_check_does_with_a_secret_it_reaches_no_file(engine, monkeypatch, capfd):
    monkeypatch.setenv("KEY", SECRET)

    def leaking(name, body):
        return check(f"demo.{name}")(lambda ctx: body(ctx, ctx.secret("KEY")))

    def prints(ctx, key):
        filler = "head -c 3000000 /dev/zero | tr '\\0' x"
        script = f'echo "$K"; echo "$K" | base64 >&2; {filler}; echo "$K"'
        printed = ctx.target.run(["sh", "-c", script], env={"K": key}).stdout
        ctx.remark(f"It saw the key {printed.count(key)} times.")
        print(key)
        ctx.record_build(id=key, **{key: 1})
        ctx.conceal("made-by-the-product")
        ctx.remark("made-by-the-product")
        ctx.expect(printed).lacks(key)

    def crashes(ctx, key):
        raise RuntimeError({"key": key})

    result = engine.checks(
        leaking("prints", prints),
        leaking("crashes", crashes),
        leaking(
            "compares", lambda ctx, key: ctx.expect({key: [key.encode()]}).equals("x" * 1480 + key)
        ),
        leaking("blocks", lambda ctx, key: ctx.block(key, key)),
        leaking("passes-it", lambda ctx, key: ctx.target.run(["echo", key])),
        leaking("defers-it", lambda ctx, key: ctx.defer("x", ["echo", key])),
        secrets=["KEY"],
    )
    assert "It saw the key 2 times." in result.notes, "checks see the raw output"
    assert [c.verdict for c in result.checks] == ["FAIL"] * 3 + ["BLOCKED"] + ["FAIL"] * 2
    assert "arguments" in result.checks[4].outcome.message
    written = text_under(engine.out.parent.parent) + "".join(capfd.readouterr())
    assert "[redacted KEY]" in written
    assert "cut output here" in written
    for encoded in (SECRET, SECRET.lower(), "made-by-the-product", ENCODINGS["base64"]):
        assert not survives(written, encoded)
