import json

import pytest

REFUND, TILL = "Refund of 12 EUR paid", "Till two opens"
BOTH = f"\x1b[32m  PASS: {REFUND}\x1b[0m\n\x1b[32m  PASS: {TILL}\x1b[0m\n"


@pytest.fixture
def compared(shop, user):
    def call(legacy, run, *options, script="test-shop.sh", **env):
        log = legacy if legacy.endswith(".log") else user.write("legacy.log", legacy)
        given = ["--script", script, "--legacy", log, "--scenario", run, "--map", shop.map]
        ran = shop("parity", "compare", *given, "--report", "report.json", *options, **env)
        ran.report = json.loads((user.folder / "report.json").read_text() or "{}")
        ran.rows = {
            row["id"]: (row["legacy"], row["scenario"]) for row in ran.report.get("divergence", ())
        }
        return ran

    return call


@pytest.mark.parametrize(
    "legacy",
    [
        pytest.param(BOTH, id="colours-and-variables"),
        pytest.param(f"\x1b[0;32m[PASS]\x1b[0m {REFUND}\r\n  PASS {TILL}\r\n", id="other-helpers"),
        pytest.param(
            "".join(f"2026-05-14T10:00:00.1234567Z {line}\n" for line in BOTH.splitlines()),
            id="from-github",
        ),
    ],
)
def test_logs_as_scripts_really_print_them_agree(shop, compared, legacy):
    ran = compared(legacy, shop.run().id, "--strict")
    assert ran.code == 0
    assert ran.rows == {}
    assert len(ran.report["outcomes"]) == 2
    assert "2 of 2 checks pass on both sides, at tier live" in ran.stdout


def test_a_difference_is_listed_in_either_mode_and_in_the_summary(shop, compared, user):
    run, summary = shop.run(refund="fail").id, user.folder / "step.md"
    legacy = f"  PASS: {REFUND}\n  FAIL: Till is stuck: a coin\n"
    ran = compared(legacy, run, GITHUB_STEP_SUMMARY=str(summary))
    assert ran.rows == {"shop.refund": ("PASS", "FAIL"), "shop.till": ("FAIL", "PASS")}
    assert ran.code == 1
    assert compared(legacy, run, "--strict").code == 1
    assert "| shop.refund | PASS | FAIL | diverges |" in summary.read_text()
    assert "not strict" in summary.read_text()


def test_failing_on_both_sides_is_not_agreement(shop, compared):
    ran = compared(f"  PASS: {REFUND}\n  FAIL: Till is stuck: x\n", shop.run(till="fail").id)
    assert ran.code == 1
    assert ran.report["note"] == "both sides fail"


def test_missing_on_both_sides_is_not_agreement(compared, user):
    run = user.write("run.log", "PASS: shop.till\n")
    lenient, strict = (compared(f"PASS: {TILL}\n", run, *mode) for mode in ([], ["--strict"]))
    assert lenient.code == 3
    assert strict.code == 1
    assert strict.rows == {"shop.refund": ("MISSING", "MISSING")}


def test_a_blocked_check_does_not_count_as_a_pass(shop, compared):
    ran = compared(BOTH, shop.run(refund="block").id)
    assert ran.code == 1
    assert ran.rows == {"shop.refund": ("PASS", "BLOCKED")}


def test_a_longer_id_or_message_is_another_one(compared, user):
    run = user.write("run.log", "PASS: shop.till\nPASS: shop.refund.partial\n")
    assert compared(BOTH, run).rows == {"shop.refund": ("PASS", "MISSING")}
    run = user.write("run.log", "PASS: shop.till\nPASS: shop.refund\n")
    legacy = BOTH.replace("paid", "paid twice")
    assert compared(legacy, run).rows == {"shop.refund": ("MISSING", "PASS")}


def test_an_unmapped_legacy_failure_is_reported(shop, compared):
    ran = compared(f"{BOTH}  FAIL: Cellar is flooded\n", shop.run().id)
    assert ran.code == 3
    assert ran.report["other_legacy_failures"] == ["Cellar is flooded"]


def test_a_claim_counts_only_in_its_own_scenarios(shop, compared, user):
    shop.map.write_text(shop.map.read_text().replace("Attic is dry", "Shelf is full"))
    legacy = f"{BOTH}PASS: Shelf is full\n"
    assert compared(legacy, shop.run().id).rows == {"shop.shelf": ("PASS", "MISSING")}
    headless = user.write("run.log", shop.run("*__staffed").stdout)
    assert compared(legacy, headless).code == 0


def test_a_script_with_nothing_mapped_proves_nothing(shop, compared):
    shop.map.write_text("scripts:\n  test-shop.sh:\n    status: not-started\n")
    run = shop.run().id
    assert compared(BOTH, run).code == 3
    assert compared(BOTH, run, "--strict").code == 1


def test_bad_input_is_an_error_and_leaves_no_older_agreement(shop, compared):
    run = shop.run().id
    for arguments, options, cause in (
        (("absent.log", run), {}, "absent.log: no such file"),
        (("nothing of note\n", run), {}, "has no PASS or FAIL line"),
        ((BOTH, "absent"), {}, "There is no run 'absent'"),
        ((BOTH, run), {"script": "test-shp.sh"}, "test-shop.sh"),
    ):
        assert compared(BOTH, run).report["exit_code"] == 0
        ran = compared(*arguments, **options)
        assert ran.code == 2
        assert ran.report == {}
        assert cause in ran.stderr
