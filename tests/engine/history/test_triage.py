"""Triage, the history of a check, and the index behind both."""

import json
import shutil
import sqlite3

import pytest

from fixtures.nights import commit_of, plan_of, write_night
from seatrial.engine.frontend import Request
from seatrial.engine.frontend.commands.triage import (
    add_known_failure,
    entries_for,
    recent_results,
    triage,
)
from seatrial.engine.history import index
from seatrial.engine.history.index import INDEX_FILE, RunIndex
from seatrial.engine.reports.triage import signs

ISSUE = "https://example.com/issues/12"
KNOWN = f'[[known_failures]]\ncheck = "api.export"\nmatches = "CSV"\nissue = "{ISSUE}"\n'
ONE_CHECK = plan_of(api=["api.export"])
OUTCOMES = {
    ".": None,
    "x": "the CSV has no header",
    "y": "the file is empty",
    "o": "connect to 127.0.0.1:8080: Connection refused",
    "b": {"verdict": "BLOCKED", "cause": None, "reason": "no-key"},
}


def write_series(out, series, **started):
    return [
        write_night(out, night, ONE_CHECK, lambda *_, sign=sign: OUTCOMES[sign], **started)
        for night, sign in enumerate(series)
    ]


def triaged(cli, *arguments):
    ran = cli("triage", "--json", *arguments)
    assert ran.code == 0, ran.stderr
    return json.loads(ran.stdout)


def statuses(found):
    return [each["status"] for key in ("groups", "fixed", "recovered") for each in found[key]]


@pytest.fixture
def fortnight(user):
    plan = plan_of(
        api=["api.total", "api.search", "api.export", "api.login"],
        web=["web.home", "web.cart"],
        mobile=["mobile.sync"],
        admin=["admin.users"],
    )

    def outcome(night, scenario, step):
        if night == 13 and scenario != "api":
            error = f"exit 7\ncurl: (7) 127.0.0.1:{4000 + len(step)}: Connection refused"
            return {"message": f"`curl {step}` gave no usable answer", "observed": error}
        return {
            "api.total": night >= 10 and f"the total of order {night}04 is wrong",
            "api.search": night in (2, 6, 11) and "the index was stale",
            "api.export": "the CSV has no header",
            "api.login": 3 <= night <= 11 and "the session cookie is missing",
        }.get(step)

    user.write("seatrial.toml", KNOWN)
    return [
        write_night(user.out, night, plan, lambda *step, night=night: outcome(night, *step))
        for night in range(14)
    ]


def test_a_fortnight_is_told_exactly_and_on_one_screen(cli, user, fortnight):
    found = triaged(cli)
    assert [(g["status"], [c["id"] for c in g["checks"]]) for g in found["groups"]] == [
        ("new", ["web.home", "web.cart", "mobile.sync", "admin.users"]),
        ("ongoing", ["api.total"]),
        ("flaky", ["api.search"]),
        ("known", ["api.export"]),
    ]
    outage, regression, _, known = found["groups"]
    assert outage["summary"] == "Connection refused"
    assert (regression["last_passed_run"], regression["first_failed_run"]) == (*fortnight[9:11],)
    assert regression["first_failed_commit"] == commit_of(10)
    assert (regression["owner"], known["issue"]) == ("api-team", ISSUE)
    assert [each["checks"] for each in found["fixed"]] == [[{"scenario": "api", "id": "api.login"}]]
    assert found["recovered"] == []

    summary = user.folder / "summary"
    screen = cli("triage", COLUMNS="80", GITHUB_STEP_SUMMARY=str(summary)).stdout
    print(screen)
    assert len(screen.splitlines()) < 24
    assert max(map(len, screen.splitlines())) <= 80
    assert all(
        text in screen
        for text in ("✓✓✓✗✗✗✗ ", ISSUE, f"{fortnight[9]} c090bee", "c100bee", "api-team")
    )
    assert "| new | **Connection refused**" in summary.read_text()
    assert statuses(triaged(cli, fortnight[10])) == ["new", "ongoing", "flaky", "known"]


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        ("....", []),
        ("x", ["new"]),
        ("...x", ["new"]),
        ("...xxx", ["ongoing"]),
        ("..xxbx", ["ongoing"]),
        ("..xxox", ["ongoing"]),
        ("..xxb", ["ongoing"]),
        ("..xxy", ["new"]),
        ("x.x.x", ["flaky"]),
        (".x.x.x.", ["flaky"]),
        (".xx..x..", ["flaky"]),
        ("..x....x", ["flaky"]),
        (".x.xx.xx", ["flaky"]),
        (".x.x.xxxx", ["ongoing"]),
        (".x........xx", ["ongoing"]),
        ("xxx...x", ["new"]),
        ("..o...x", ["new"]),
        (".x.x.o", ["new"]),
        ("..x.", ["fixed"]),
        ("xxx..", ["fixed"]),
        (".x.xxxxx.", ["fixed"]),
        ("..o.", ["recovered"]),
        ("xxx..o..", ["fixed", "recovered"]),
        ("xx" + "." * 14, []),
    ],
)
def test_a_series_of_results_with_a_new_commit_each_night(cli, user, series, expected):
    write_series(user.out, series)
    assert statuses(triaged(cli)) == expected
    if "o" not in series:
        flaky = json.loads(cli("history", "--json").stdout)["flaky"]
        assert bool(flaky) == (expected == ["flaky"])


@pytest.mark.parametrize(
    ("series", "origin", "expected"),
    [
        (".x.", {"commit": "abc"}, "flaky"),
        (".x.", {"commit": "abc", "modified": True}, "fixed"),
        (".x.", {}, "fixed"),
        ("...xxx", {"commit": "abc"}, "ongoing"),
    ],
)
def test_a_pass_on_the_commit_that_failed_is_a_flake(cli, user, series, origin, expected):
    write_series(user.out, series, origin=origin)
    assert statuses(triaged(cli)) == [expected]


@pytest.mark.parametrize(
    "other", [{"tier": "rehearsal"}, {"target": "ssh://gpu"}, {"faults": ["broken"]}]
)
def test_a_run_in_other_conditions_is_no_part_of_the_history(cli, user, other):
    for night, sign in enumerate("x.x"):
        conditions = other if sign == "." else {}
        write_night(user.out, night, ONE_CHECK, lambda *_, sign=sign: OUTCOMES[sign], **conditions)
    assert statuses(triaged(cli)) == ["ongoing"]


@pytest.mark.parametrize(
    ("series", "more", "expected"),
    [
        ("xx", "", ["known"]),
        ("xy", "", ["new"]),
        ("xx", "expires = 2026-03-01", ["ongoing"]),
        ("xx.", "", ["fixed"]),
        ("...", "", ["fixed"]),
        ("x.x.", "", ["known"]),
        ("b", "", []),
    ],
)
def test_known_failures_in_triage(cli, user, series, more, expected):
    write_series(user.out, series)
    user.write("seatrial.toml", KNOWN + more)
    assert statuses(triaged(cli)) == expected
    shown = cli("triage").stdout
    assert ("Remove its entry" in shown) == (expected == ["fixed"])
    assert ("expired on 2026-03-01" in shown) == bool(more)
    assert "known" not in statuses(triaged(cli, "--ignore-known"))


def test_marking_a_group_as_known_takes_effect_at_once(cli, user, fortnight):
    for finding in triage(Request()).groups[:2]:
        for entry in entries_for(finding.group, f"{ISSUE}{finding.status}"):
            add_known_failure(entry)
    assert statuses(triaged(cli)) == ["flaky", "known", "known", "known", "fixed"]


def test_the_history_of_a_check_and_the_last_two_runs(cli, user):
    runs = write_series(user.out, "..bxx")
    [check] = json.loads(cli("history", "api.exp*", "--json").stdout)["checks"]
    assert [each["run_id"] for each in check["results"]] == runs
    assert f"✓✓⊘✗✗         failing since {runs[3]}" in cli("history", "api.export").stdout
    assert cli("history", "api.import").code == 2
    compared = json.loads(cli("compare", "--json").stdout)
    assert [compared[side]["run_id"] for side in ("before", "after")] == runs[-2:]
    assert cli("compare", runs[0]).code == 1
    assert signs(recent_results(RunIndex.read(user.out), 4)["api"]) == "✓⊘✗✗"


def test_a_failure_in_only_some_repeats_is_flaky(cli, user):
    plan = plan_of(**{"api": ["api.export"], "api.repeat-2": ["api.export"]})
    write_night(user.out, 0, plan, lambda scenario, _: scenario == "api" and OUTCOMES["x"])
    assert statuses(triaged(cli)) == ["flaky"]


def test_a_merged_run_does_not_count_its_shards_twice(cli, user):
    *_, last = write_series(user.out, ".x")
    assert cli("merge", last).code == 1
    assert statuses(triaged(cli)) == ["new"]


def test_a_slow_indexing_shows_its_progress_apart_from_the_json(cli, user, monkeypatch):
    write_series(user.out, "..x")
    assert cli("triage", "--json").stderr == ""
    monkeypatch.setattr("seatrial.console.output.indexing._FIRST_SECONDS", 0)
    ran = cli("triage", "--json")
    assert ran.stderr.startswith("Indexed 1 of 3 runs.")
    assert statuses(json.loads(ran.stdout)) == ["new"]


def test_with_no_run_there_is_a_message(cli):
    assert [cli(command).code for command in ("triage", "compare")] == [2, 2]


def sql(statement):
    def change(path):
        with sqlite3.connect(path) as db:
            db.execute(statement)

    return change


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b"not a database" * 99),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: (path.unlink(), path.mkdir()),
        sql("UPDATE runs SET summary = replace(summary, '\"F\"', '\"P\"')"),
        sql("UPDATE step_lists SET ids = 'api.other'"),
        sql("DELETE FROM step_lists"),
        sql("ALTER TABLE runs RENAME COLUMN summary TO other"),
    ],
)
def test_the_index_is_only_a_cache(cli, user, damage):
    write_series(user.out, ".xx")
    whole = triaged(cli)
    damage(user.out / INDEX_FILE)
    assert triaged(cli) == whole


def test_the_index_reads_only_journals_that_changed(cli, user, monkeypatch):
    first, second, _ = (user.out / "runs" / name for name in write_series(user.out, ".xx"))
    whole = triaged(cli)
    with monkeypatch.context() as patch:
        patch.setattr(index, "read_run", None)
        assert triaged(cli) == whole
    (second / "events.jsonl").write_text("damaged\n")
    assert statuses(found := triaged(cli)) == ["new"]
    assert second.name in found["notes"][0]
    shutil.rmtree(first)
    assert triaged(cli)["groups"][0]["last_passed_run"] is None
