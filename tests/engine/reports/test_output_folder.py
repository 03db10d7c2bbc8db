"""What seatrial replaces and removes in an output folder, and which run it takes as the newest."""

import json
import os
import shutil
import stat
import subprocess
import time

import pytest
import yaml
from junitparser import JUnitXml

from seatrial.engine import Base, Scenario, Suite, action, check
from seatrial.engine.errors import UsageError
from seatrial.engine.files.ownership import REPORTS, is_our_report
from seatrial.engine.journal.writer import Journal
from seatrial.engine.redaction.redactor import Redactor
from seatrial.engine.reports.folders import create_run_folder, was_refused
from seatrial.engine.reports.refused_run import write_refusal_reports
from support import text_under


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_every_report_is_recognised_as_ours(shop):
    for ran in (shop.run(), shop.run("*__staffed", "--parity-map", shop.map, till="fail")):
        reports = list((ran.out / "reports").iterdir())
        assert {path.name for path in reports} == set(REPORTS)
        assert [path.name for path in reports if not is_our_report(path)] == []


@pytest.mark.parametrize("name", REPORTS)
def test_a_users_file_under_a_reports_name_is_refused(tmp_path, name):
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports" / name).write_text('{"schema_version": 1, "mine": true}')
    with pytest.raises(UsageError, match=f"{name} was not written by seatrial"):
        create_run_folder(tmp_path, "one")
    write_refusal_reports(tmp_path, "refused")
    assert text_under(tmp_path) == '{"schema_version": 1, "mine": true}'


def test_a_link_under_a_reports_name_is_refused(shop):
    ran = shop.run()
    (ran.out / "reports/junit.xml").unlink()
    (ran.out / "reports/junit.xml").symlink_to(ran.folder / "junit.xml")
    with pytest.raises(UsageError, match="was not written by seatrial"):
        create_run_folder(ran.out, "two")


def test_folders_are_private_whatever_the_umask(tmp_path):
    before = os.umask(0)
    try:
        (tmp_path / "reports").mkdir()
        folder = create_run_folder(tmp_path, "one")
    finally:
        os.umask(before)
    assert mode(folder) == 0o700
    assert mode(tmp_path / "reports") == 0o700


def test_a_refused_run_leaves_no_older_pass(shop, monkeypatch):
    ran = shop.run()
    folder, reports = ran.folder, ran.out / "reports"
    kept = text_under(folder)
    (reports / "notes.txt").write_text("mine")
    assert not was_refused(ran.out)
    monkeypatch.setenv("SHOP_API_KEY", "k3y-of-the-sh0p-123456")
    write_refusal_reports(ran.out, "No <such> scenario: k3y-of-the-sh0p-123456")
    assert was_refused(ran.out)
    assert "PASS" not in text_under(reports)
    assert "k3y-of" not in text_under(reports)
    assert yaml.safe_load((reports / "result.yaml").read_text())["verdict"] == "NOT_EXECUTED"
    assert JUnitXml.fromfile(str(reports / "junit.xml")).errors == 1
    assert (reports / "notes.txt").read_text() == "mine"
    assert text_under(folder) == kept
    assert shop("report", folder).code == 0
    assert was_refused(ran.out)
    assert shop.run().code == 0
    assert not was_refused(ran.out)


def test_a_refused_run_leaves_the_reports_of_a_run_that_is_going(shop):
    ran = shop.run()
    journal = Journal(ran.folder, Redactor())
    write_refusal_reports(ran.out, "refused")
    journal.close()
    assert ran.result["verdict"] == "PASS"


def test_a_refused_run_makes_no_folder(tmp_path):
    write_refusal_reports(tmp_path / "out", "refused")
    assert list(tmp_path.iterdir()) == []


def test_the_first_reports_say_that_the_run_is_unfinished(engine, tmp_path):
    @check("demo.looks")
    def looks(ctx):
        shutil.copytree(engine.out / "reports", tmp_path / "seen")
        ctx.expect(all(map(is_our_report, (engine.out / "reports").iterdir()))).equals(True)

    assert engine.check(looks).verdict == "PASS"
    seen = {path.name: path.read_text() for path in (tmp_path / "seen").iterdir()}
    result = yaml.safe_load(seen["result.yaml"])
    assert set(seen) == set(REPORTS)
    assert result["status"] == "unfinished"
    assert result["verdict"] == "NOT_EXECUTED"
    assert [scenario["verdict"] for scenario in result["scenarios"]] == ["NOT_EXECUTED"]
    assert JUnitXml.fromstring(seen["junit.xml"].encode()).errors == 1


@pytest.mark.parametrize(
    "options",
    [["--json"], *(["--format", kind] for kind in ("summary", "gaps", "html", "junit"))],
    ids=str,
)
def test_a_saved_report_replaces_only_an_earlier_one(shop, user, options):
    shop.run()
    assert shop("report", *options, "-o", "saved").code == 0
    assert shop("report", *options, "-o", "saved").code == 0
    assert shop("report", *options, "-o", "-").stdout == shop("report", *options).stdout
    assert not (user.folder / "-").exists()
    mine = user.folder / user.write("mine", "my own")
    assert shop("report", *options, "-o", mine).code == 2
    assert mine.read_text() == "my own"
    assert shop("report", *options, "-o", mine, "--force").code == 0
    assert mine.read_text() != "my own"


def test_a_dump_or_a_comparison_replaces_only_an_earlier_one(shop, user):
    shop.run("town__staffed", "--dump", "wire.json")
    shop.run("town__staffed", "--dump", "wire.json")
    log = user.write("legacy.log", "PASS: Till two opens\n")
    assert shop("run", "town__staffed", "--dump", log).code == 2
    given = ["--script", "test-shop.sh", "--legacy", log, "--run", ".e2e", "--map", shop.map]
    assert "not an earlier comparison" in shop("parity", "compare", *given, "--report", log).stderr
    assert (user.folder / log).read_text() == "PASS: Till two opens\n"
    printed = shop("parity", "compare", *given, "--report", "-").stdout
    assert json.loads(printed)["script"] == "test-shop.sh"


def test_reporting_again_leaves_a_users_file_beside_the_journal(shop, tmp_path):
    shutil.copy(shop.run().folder / "events.jsonl", tmp_path)
    (tmp_path / "summary.md").write_text("my own")
    assert "summary.md was not written by seatrial" in shop("report", tmp_path).stderr
    assert (tmp_path / "summary.md").read_text() == "my own"


def test_pruning_leaves_a_users_files_and_copies(shop, cli):
    plain, old, _ = (shop.run(till="fail", shelf="late").folder for _ in range(3))
    copy = shutil.copytree(old, old.with_name("before-the-upgrade"))
    mine = [old / "notes.txt", old / "summary.md", old / "town__staffed/evidence/mine.log"]
    for path in mine:
        path.write_text("my own")
    found = json.loads(cli("history", "--prune", "--keep", "1", "--json").stdout)
    assert not plain.exists()
    assert {path for path in old.rglob("*") if path.is_file()} == set(mine)
    assert found["left_files"] == {old.name: [str(path.relative_to(old)) for path in mine]}
    assert (copy / "events.jsonl").exists()


@pytest.mark.parametrize("has_order", [True, False], ids=["this-version", "first-release"])
def test_the_run_that_began_last_is_the_newest_after_the_clock_went_back(
    shop, cli, monkeypatch, has_order
):
    real = time.time
    with monkeypatch.context() as patch:
        patch.setattr("time.time", lambda: real() + 3600)
        earlier = shop.run().folder
    if not has_order:
        (earlier / ".order").unlink()
    later = shop.run(till="fail").folder
    listed = json.loads(cli("history", "--json").stdout)["runs"]
    assert [run["run_id"] for run in listed] == [later.name, earlier.name]
    assert json.loads(shop("report", "--json").stdout)["run_id"] == later.name
    assert json.loads(cli("compare", earlier, later, "--json").stdout)["cautions"] == []
    assert "in reverse order" in cli("compare", later, earlier).stdout
    write_refusal_reports(later.parent.parent, "refused")
    assert "was refused" in shop("report").stderr
    assert cli("history", "--prune", "--keep", "1").code == 0
    assert list(later.parent.iterdir()) == [later]


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_context_env_is_safe_to_source(engine, tmp_path, shell):
    plain = ["llama-3.1:8b", "http://[::1]:80/v1?x=1", "modèle", ""]
    odd = ["$(touch ran)", "`touch ran`", "a;touch ran", "a touch ran", "it's", "a\\", "~", "a:~"]
    facts = {f"FACT_{number}": value for number, value in enumerate(plain + odd)}
    exports = action("demo.exports")(lambda ctx: ctx.export(**facts))
    holds = check("demo.holds")(lambda ctx: ctx.expect(1).equals(1))
    engine.run(Scenario("one").base(Base("b", actions=[exports])).suites(Suite("s", [holds])))
    file = engine.last.folder / "one/context.env"
    script = '. "$0"; printf "%s\\n" ' + " ".join(f'"${name}"' for name in facts)
    printed = subprocess.check_output([shell, "-c", script, file], cwd=tmp_path, text=True)
    assert printed.splitlines() == plain + odd
    assert not (tmp_path / "ran").exists()
    assert file.read_text().splitlines()[1:5] == [f"FACT_{n}={v}" for n, v in enumerate(plain)]
