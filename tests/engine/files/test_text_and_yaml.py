import os
import subprocess
import sys
import traceback

import pytest
import yaml

from seatrial.engine.errors import InputError
from seatrial.engine.files import yaml_document
from seatrial.engine.files.text import read_text


@pytest.fixture
def file(tmp_path):
    return tmp_path / "input"


@pytest.fixture(params=["CSafeLoader", "SafeLoader"])
def read(request, file, monkeypatch):
    """Reads YAML source, once with each of PyYAML's parsers."""
    if not hasattr(yaml, request.param):
        pytest.skip("PyYAML was built without libyaml")
    monkeypatch.setattr(yaml_document, "_LOADER", getattr(yaml, request.param))

    def read(source, **options):
        file.write_text(source, encoding="utf-8")
        return yaml_document.read_yaml(file, **options)

    return read


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_every_encoding_and_line_end_reads_alike(file, encoding, mark):
    file.write_bytes(f"{mark}a: café\r\nb: 🦞\rc:\n".encode(encoding))
    assert read_text(file) == "a: café\nb: 🦞\nc:\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a\r\nb\r\ncaf\xe9\r\n", "input:3: this is not valid UTF-8"),
        ("a\nb".encode("utf-16")[:-1], "input:2: this is not valid UTF-16"),
        (b"text\nand\0zero", "input:2: this is binary data"),
        (b"123456789\n" * 3, "input:3: the file is too large"),
    ],
)
def test_bad_content_is_named_by_line(file, content, message):
    file.write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_text(file, limit=25)


def test_a_file_may_reach_the_limit(file):
    file.write_text("12345")
    assert read_text(file, limit=5) == "12345"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "no such file"),
        (os.mkdir, "this is a directory"),
        (os.mkfifo, "this is a pipe"),
        (lambda path: path.symlink_to(path), "cannot be read"),
    ],
)
def test_what_is_not_a_readable_file_is_named(file, make, message):
    make(file)
    with pytest.raises(InputError, match=f"input: {message}"):
        read_text(file)


def test_reading_text_does_not_import_yaml():
    code = "import sys, seatrial.engine.files.text; print('yaml' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize(
    ("source", "value"),
    [
        *((text, text) for text in ("no", "On", "3.10", "22:22", "2026-05-14", "0755", "1_000")),
        *((text, text) for text in ("0x1F", "1e3", ".inf", "=")),
        pytest.param("9" * 5000, "9" * 5000, id="endless-number"),
        ("8080", 8080),
        ("-1.5", -1.5),
        ("True", True),
        ("~", None),
        ("'true'", "true"),
        ("!!str 12", "12"),
        ("!!int '12'", 12),
    ],
)
def test_a_scalar_means_what_was_written(read, source, value):
    found = read(f"key: {source}\n").data["key"]
    assert found == value
    assert type(found) is type(value)


def test_keys_are_always_text(read):
    assert read("on: 1\n3.10: 2\ntrue: 3\n").data == {"on": 1, "3.10": 2, "true": 3}


def test_lines_are_kept_for_keys_and_items(read):
    document = read("# title\nspec:\n  list:\n    - a\n\n    - b: 1\n      c: 2\n")
    assert document.line(("spec", "list")) == 3
    assert document.line(("spec", "list", 1, "c")) == 7
    assert document.line(("spec", "absent", "too")) == 2


def test_merged_keys_yield_to_stated_ones_and_keep_their_lines(read):
    document = read("base: &base\n  a: 1\n  b: 1\nother:\n  b: 2\n  <<: *base\n")
    assert document.data["other"] == {"a": 1, "b": 2}
    assert document.line(("other", "a")) == 2


@pytest.mark.parametrize(("source", "data"), [("# only\n", None), ("---\na: 1\n---\n", {"a": 1})])
def test_empty_documents_are_ignored(read, source, data):
    assert read(source).data == data


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
LADDER = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a:\n  name: 1\n  name: 2\n", ":3: duplicate key name: line 2"),
        ("a:\n\tb: 1\n", ":2: YAML does not allow a tab"),
        ("a:\n  b: 1\n\tc: 1\n", ":3: YAML does not allow a tab"),
        ("a:\n\xa0\xa0b: 1\n", ":2: this line is indented with U.00A0"),
        ("a:\xa01\nb: 2\n", ":1: this line has U.00A0"),
        ("```yaml\na: 1\n```\n", ":1: remove this Markdown code fence"),
        ('a: 1\nb: "\\U99999999"\nc: 2\n', ":2: invalid YAML: .*escape"),
        ("a: 1\n---\nb: 2\n", ":2: a second YAML document"),
        ("a: 1\nb: !!python/name:os.getcwd ''\n", ":2: this tag is unknown"),
        ("a: !!int text\n", ":1: this tag is unknown or does not fit"),
        ("a: &self [*self]\n", ":1: this alias names no complete anchor"),
        ("a: {{ template }}\n", ":1: a key must be text"),
        ("a:\n  <<: text\n", ":2: << can merge only maps"),
        ("a: 1\nb: \x1b[0m\n", ":2: remove the control character U.001B"),
        ("a: 'open\nb: 1\nc: 2\n", ":3: invalid YAML: .* starts on line 1"),
        pytest.param(BOMB, ":7: aliases repeat more than", id="alias-bomb"),
        pytest.param(LADDER, ":65: this is nested more than", id="deep-aliases"),
        pytest.param("[" * 500_000, ":1: .*nest(ed|ing)", id="deep-brackets"),
    ],
)
def test_bad_yaml_is_named_by_line(read, source, message):
    with pytest.raises(InputError, match=f"input{message}"):
        read(source)


@pytest.mark.parametrize(
    "template", ["a: *{0}", "a: !{0} x", "a: !{0}!x y", "a: '{0}", "a: {0}: b", "{0}: 1\n{0}: 2"]
)
def test_errors_do_not_quote_the_source(read, template):
    secret = "k9Zq2LmX7"
    with pytest.raises(InputError) as raised:
        read(template.format(secret))
    assert secret not in "".join(traceback.format_exception(raised.value))


def test_the_size_limit_is_the_callers(read):
    with pytest.raises(InputError, match="passes 4 bytes"):
        read("key: value\n", limit=4)
