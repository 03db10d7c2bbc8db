"""Input that is too large or too dense is refused, and one such run hides no other."""

import json
import os

import pytest

from seatrial.engine.errors import InputError
from seatrial.engine.files import jsonl
from seatrial.engine.files.yaml_document import read_yaml
from seatrial.engine.parity import comparison, maps
from seatrial.engine.parity.validation import read_inventory
from seatrial.engine.planning.sharding import read_timings

DENSE = "[" + "{}," * 400_000 + "{}]\n"


def make_pipe(journal):
    journal.unlink()
    os.mkfifo(journal)


DAMAGE = {
    "the file is too large": lambda journal: os.truncate(journal, 3 * 2**30),
    "this line has over": lambda journal: os.truncate(journal, 2 * jsonl.LINE_LIMIT),
    "too many values": lambda journal: journal.write_text(DENSE),
    "lines": lambda journal: journal.write_text("\n" * (jsonl.MAX_LINES + 1)),
    "not a regular file": make_pipe,
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_journal_is_listed_beside_an_intact_one(shop, cli, monkeypatch, cause):
    monkeypatch.setattr(jsonl, "LINE_LIMIT", 2**21)
    monkeypatch.setattr(jsonl, "MAX_LINES", 1000)
    damaged, sound = shop.run().id, shop.run()
    DAMAGE[cause](sound.folder.with_name(damaged) / "events.jsonl")
    runs = {run["run_id"]: run for run in json.loads(cli("history", "--json").stdout)["runs"]}
    assert runs[sound.id]["verdict"] == "PASS"
    assert cause in runs[damaged]["damage"]


@pytest.mark.parametrize(("size", "left"), [(3, 3), (200_000, 3), (3 * 2**30, 3 * 2**30)])
def test_a_torn_line_is_dropped_unless_the_file_is_past_the_limit(tmp_path, size, left):
    (file := tmp_path / "ledger").write_text("{}\n")
    os.truncate(file, size)
    with file.open("r+b") as opened:
        jsonl.drop_torn_line(opened.fileno())
    assert file.stat().st_size == left
    file.unlink()


@pytest.mark.parametrize("read", [maps.read_map, read_inventory, read_timings])
def test_a_dense_file_is_refused(tmp_path, read):
    (file := tmp_path / "dense").write_text(DENSE)
    with pytest.raises(InputError, match="too many values"):
        read(file)


def test_yaml_is_refused_on_the_line_where_it_has_too_many_values(tmp_path):
    (file := tmp_path / "long.yaml").write_text("-\n" * 200)
    with pytest.raises(InputError, match=":100: the file is too large"):
        read_yaml(file, most_values=100)


def test_a_map_of_too_many_assertions_is_refused(tmp_path):
    (file := tmp_path / "map.yaml").write_text("-\n" * (maps.MAX_ASSERTIONS + 1))
    with pytest.raises(InputError, match="50,000 assertions"):
        maps.read_map(file)


@pytest.mark.parametrize(("line", "count"), [("\n", 4_000_001), ("PASS: a\n", 500_001)])
def test_a_log_of_too_many_lines_or_markers_is_refused(tmp_path, line, count):
    (file := tmp_path / "log").write_text(line * count)
    with pytest.raises(InputError, match="the log is too large"):
        comparison.read_legacy_log(file)
