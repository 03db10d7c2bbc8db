"""The commands that read earlier runs: compare, history, rerun and prune."""

import json
import time

from seatrial.engine.machine.ledger import ledger_path


def changes(cli, before, after, *, exit_code):
    """What `compare` lists under each kind of change."""
    ran = cli("compare", before.id, after.id, "--json")
    assert ran.code == exit_code
    found = json.loads(ran.stdout)
    trends = {k: v for k, v in found.items() if v and isinstance(v, list) and k != "cautions"}
    return {k: [c["id"] or c["scenario"] for c in v] for k, v in trends.items()}


def history(cli, *arguments):
    return json.loads(cli("history", "--json", *arguments).stdout)


def test_a_comparison_names_each_kind_of_change(shop, cli):
    before = shop.run("*__staffed", refund="fail")
    after = shop.run(till="fail", shelf="slow", version="2")
    assert changes(cli, before, after, exit_code=1) == {
        "newly_failing": ["shop.till"],
        "fixed": ["shop.refund"],
        "no_longer_run": ["port__staffed"],
        "slower": ["shop.shelf"],
        "versions_changed": ["shop"],
    }
    shown = cli("compare", before.out / "runs" / before.id, after.out).stdout
    assert all(title in shown for title in ("Newly failing (1)", "Fixed (1)", "Slower (1)"))
    assert changes(cli, before, before, exit_code=0) == {"still_failing": ["shop.refund"]}


def test_a_failure_is_not_fixed_by_a_block_or_by_a_rehearsal(shop, cli):
    failed, blocked = shop.run(till="fail"), shop.run(till="block")
    rehearsed = shop.run("town__staffed", "--target", "rehearsal")
    assert changes(cli, failed, blocked, exit_code=3) == {"no_longer_run": ["shop.till"]}
    assert changes(cli, failed, rehearsed, exit_code=3) == {"not_comparable": ["shop.till"]}


def test_flaky_checks_and_passes_on_retry(shop, cli):
    runs = [shop.run(till="fail"), shop.run(shelf="late"), shop.run(refund="fail", version="2")]
    found = history(cli)
    assert [run["run_id"] for run in found["runs"]] == [run.id for run in reversed(runs)]
    # The refund failed only on another build, which is a change and no flake.
    assert [(f["id"], [r["verdict"] for r in f["results"]]) for f in found["flaky"]] == [
        ("shop.till", ["FAIL", "PASS", "PASS"])
    ]
    assert [(x["id"], x["late_in"], x["passes"]) for x in found["late_passes"]] == [
        ("shop.shelf", [runs[1].id], 3)
    ]
    assert "shop.till" in cli("history", "town__*").stdout.partition("Flaky checks")[2]
    assert cli("history", "port__*").code == 2


def test_a_rerun_takes_only_failures_and_still_reports_the_first_one(shop, cli):
    first = shop.run("*__staffed", till="fail", text="the first trouble")
    assert len(history(cli)["runs"]) == 1
    second = shop.run("--rerun-failed", first.id, refund="fail")
    third = shop.run("--rerun-failed", second.id)
    assert third.code == 0
    assert third.scenario["id"] == "town__staffed"
    assert [(f["run_id"], f["id"]) for f in third.scenario["failed_before"]] == [
        (first.id, "shop.till"),
        (second.id, "shop.refund"),
    ]
    reports = [(third.folder / n).read_text() for n in ("summary.md", "junit.xml", "report.html")]
    assert all("the first trouble" in text for text in (third.stdout, *reports))
    assert history(cli)["runs"][0]["rerun_of"] == [first.id, second.id]
    ran = shop("run", "--rerun-failed", third.id)
    assert ran.code == 2
    assert "Nothing failed" in ran.stderr


def test_a_rerun_loads_no_code_that_only_the_record_names(shop, cli):
    ran = cli("run", "--rerun-failed", shop.run(till="fail").id)
    assert ran.code == 2
    assert "--pack" in ran.stderr


def test_pruning_keeps_what_is_still_needed_and_what_is_not_ours(shop, cli, user):
    old, pending, newest = (shop.run().folder for _ in range(3))
    ledger_path(pending.name).parent.mkdir(parents=True, exist_ok=True)
    ledger_path(pending.name).touch()
    (notes := old.with_name("notes")).mkdir()
    (precious := user.folder / "precious").mkdir()
    (precious / "file").touch()
    (old / "link").symlink_to(precious)
    everything = set(old.parent.iterdir())
    assert cli("history", "--prune").code == 2
    assert cli("history", "--keep", "1").code == 2
    assert history(cli, "--prune", "--keep", "1", "--dry-run")["removed"] == [old.name]
    assert history(cli, "--prune", "--older-than", "1")["removed"] == []
    assert set(old.parent.iterdir()) == everything
    assert list(history(cli, "--prune", "--keep", "1")["left"]) == [pending.name]
    assert set(old.parent.iterdir()) == {old, pending, newest, notes}
    assert list(old.iterdir()) == [old / "link"]
    assert (precious / "file").exists()


def test_pruning_keeps_the_merged_run_that_the_reports_show(shop, cli):
    first, _ = shop.run(), shop.run()
    merged = json.loads(cli("merge", first.id, "--json").stdout)["run_id"]
    assert history(cli, "--prune", "--keep", "1")["removed"] == [first.id]
    assert first.folder.with_name(merged).is_dir()


def test_pruning_by_age_leaves_the_newest_run(shop, cli, monkeypatch):
    old, _ = shop.run(), shop.run()
    next_week = time.time() + 7 * 86_400
    monkeypatch.setattr("time.time", lambda: next_week)
    assert history(cli, "--prune", "--older-than", "6")["removed"] == [old.id]
