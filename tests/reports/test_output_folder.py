"""What seatrial replaces and removes in an output folder, and which run it takes as the newest."""

import os
import stat

import pytest
import yaml
from junitparser import JUnitXml

from seatrial.engine.errors import UsageError
from seatrial.engine.journal import Journal
from seatrial.engine.redaction import Redactor
from seatrial.engine.reports import create_run_folder, was_refused, withdraw_reports
from seatrial.engine.reports.recognising import REPORTS, is_our_report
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
    withdraw_reports(tmp_path, "refused")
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
    withdraw_reports(ran.out, "No <such> scenario: k3y-of-the-sh0p-123456")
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
    withdraw_reports(ran.out, "refused")
    journal.close()
    assert ran.result["verdict"] == "PASS"


def test_a_refused_run_makes_no_folder(tmp_path):
    withdraw_reports(tmp_path / "out", "refused")
    assert list(tmp_path.iterdir()) == []
