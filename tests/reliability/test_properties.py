"""What must hold for any input, tried on seeded samples. The redactor's and the retries' own
properties are with their other tests."""

import json
import random
from fnmatch import fnmatchcase

import pytest
import yaml

from fuzzing import any_data, any_text, spoiled
from seatrial.engine import InputError, Pack, Scenario, Suite, UsageError, check
from seatrial.engine.enums import Verdict
from seatrial.engine.files.yaml_document import read_yaml
from seatrial.engine.journal.reader import read_run
from seatrial.engine.planning.catalog import Catalog
from seatrial.engine.planning.selection import select
from seatrial.engine.redaction.redactor import Redactor
from seatrial.engine.reports.formats import as_json, as_yaml
from seatrial.engine.reports.writer import report_files

holds = check("demo.holds")(lambda ctx: ctx.expect(1).equals(1))
fails = check("demo.fails")(lambda ctx: ctx.expect(1).equals(2))


def test_what_the_report_writers_write_is_read_back_the_same():
    dice = random.Random(1)
    for _ in range(400):
        document = {"data": any_data(dice), any_text(dice): any_data(dice)}
        assert json.loads(as_json(document)) == document
        assert repr(yaml.safe_load(as_yaml(document))) == repr(document)


def test_the_report_writers_take_what_a_product_may_report():
    document = {"number": 2**70, "text": "a\ud800", "verdict": Verdict.PASS}
    expected = {"number": 2**70, "text": "a?", "verdict": "PASS"}
    assert json.loads(as_json(document)) == expected
    assert yaml.safe_load(as_yaml(document)) == expected


def test_a_message_can_be_searched_for_in_the_yaml():
    message = "日本 " + "word " * 50 + "end"
    assert message in as_yaml({"message": message})


def test_a_selection_is_the_scenarios_that_match_once_each():
    dice, suite = random.Random(2), Suite("suite.demo", [holds])
    sizes = {f"{a}-{b}-{c}": dice.choice("sl") for a in "pq" for b in "uvw" for c in "xy"}
    scenarios = [Scenario(id).axes(size=size).suites(suite) for id, size in sizes.items()]
    catalog = Catalog([Pack("demo", scenarios)])
    for _ in range(300):
        parts = [[dice.choice([*letters, "*"]) for letters in ("pq", "uvw", "xy")] for _ in "ab"]
        globs, size = ["-".join(part) for part in parts], dice.choice("sl*")
        wanted = {
            id
            for id in sizes
            if any(fnmatchcase(id, glob) for glob in globs) and fnmatchcase(sizes[id], size)
        }
        try:
            chosen = [e.id for e in select(catalog, [g.upper() for g in globs], [f"size={size}"])]
        except UsageError:
            chosen = []
        assert sorted(chosen) == sorted(wanted)


def test_a_secret_learnt_late_is_masked_in_text_that_was_seen_before():
    redactor = Redactor()
    assert redactor.redact("swordfish at alice") == "swordfish at alice"
    redactor.secrets.add("KEY", "swordfish")
    assert redactor.redact("swordfish at alice") == "[redacted KEY] at alice"
    redactor.hide("alice", "[user]")
    assert redactor.redact("swordfish at alice") == "[redacted KEY] at [user]"


def test_a_damaged_journal_is_refused_or_reported_and_its_failure_never_passes(engine, tmp_path):
    engine.checks(holds, fails)
    records = list(map(json.loads, (engine.last.folder / "events.jsonl").read_text().splitlines()))
    dice, refused = random.Random(3), 0
    for _ in range(600):
        damaged, at = records.copy(), dice.choice([0, dice.randrange(len(records))])
        match dice.randrange(5):
            case 0:
                del damaged[at]
            case 1:
                damaged.insert(dice.randrange(len(records)), records[at])
            case _:
                damaged[at] = spoiled(dice, records[at])
        (tmp_path / "events.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in damaged))
        try:
            result = read_run(tmp_path)
        except InputError:
            refused += 1
            continue
        assert result.verdict != "PASS"
        assert "verdict: PASS" not in report_files(result, tmp_path)["result.yaml"].splitlines()
    assert 100 < refused < 600


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_yaml_reader_gives_data_or_a_place(tmp_path, encoding):
    dice, file = random.Random(4), tmp_path / "any.yaml"
    for _ in range(500):
        text = as_yaml({"data": any_data(dice), "more": any_data(dice)})
        at = dice.randrange(len(text))
        file.write_text(text[:at] + any_text(dice) + text[at + dice.randrange(3) :], encoding)
        try:
            read_yaml(file)
        except InputError as error:
            assert str(error).startswith(f"{file}:")
