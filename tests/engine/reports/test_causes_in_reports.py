"""Groups and known failures in the reports, the bug report, and the bundle."""

import re
import tarfile
import zipfile
from pathlib import Path

import pytest

from fixtures.nights import plan_of, write_night
from seatrial.clients.targets import CommandResult
from seatrial.engine import check
from seatrial.engine.history.groups import failure_groups
from seatrial.engine.reports.html import report_page
from seatrial.engine.reports.parity import NO_PARITY
from support import text_under

ISSUE = "https://example.com/issues/12"
GITHUB = {"GITHUB_ACTIONS": "true", "GITHUB_SHA": "abc1234" + "0" * 33}
OUTAGE = {"till": "fail", "refund": "fail", "shelf": "fail", "text": "port 80: Connection refused"}


def verdict_lines(text):
    return re.findall(r"(?m)^(?:PASS|FAIL|NOT_EXECUTED): shop\..*", text)


def test_one_cause_leads_every_report_once(shop):
    ran = shop.run("*__staffed", env=GITHUB, **OUTAGE)
    assert "Failure: Connection refused (4 failures in 2 scenarios)" in ran.stdout
    assert [line.split("] ")[1] for line in verdict_lines(ran.stdout)[1:3]] == [
        "same cause as shop.till"
    ] * 2
    assert ran.stdout.count("  failed  ") == ran.stdout.count("::error") == 1
    summary, page = ((ran.folder / name).read_text() for name in ("summary.md", "report.html"))
    assert summary.index("### Failure: Connection refused") < summary.index("| Scenario")
    assert page.count('class="card failure"') == 1
    assert "shop 1 at abc1234 · seatrial" in page.partition("</title>")[0]


def test_quiet_and_verbose(shop):
    quiet, verbose = (shop.run("*__staffed", option, **OUTAGE) for option in ("-q", "--verbose"))
    assert (quiet.code, verdict_lines(quiet.stdout)) == (1, [])
    assert all(text in quiet.stdout for text in ("Connection refused", "Result: FAIL"))
    assert "same cause" not in verbose.stdout
    assert verbose.stdout.count("  failed  ") == len(verdict_lines(verbose.stdout)) == 4
    assert len(shop.run("town__staffed", "--quiet").stdout.split("\n")) <= 5
    assert "NOT_EXECUTED: shop.shelf [live] after shop.built" in shop.run(built="fail").stdout


def test_a_known_failure_is_labelled_everywhere(shop, user):
    user.write("seatrial.toml", f'[[known_failures]]\ncheck = "shop.till"\nissue = "{ISSUE}"')
    ran = shop.run(env=GITHUB, till="fail")
    assert f"FAIL: shop.till [live] it is broken (known: {ISSUE})" in ran.stdout
    assert re.findall(r"(?m)^::(\w+)", ran.stdout) == ["notice"]
    for name in ("summary.md", "report.html", "junit.xml"):
        assert re.search(f"(?is)known failure.{{,99}}{ISSUE}", (ran.folder / name).read_text())


def test_a_run_points_out_entries_that_have_expired_or_pass(shop, user):
    entry = f'[[known_failures]]\nissue = "{ISSUE}"\ncheck = '
    user.write("seatrial.toml", f'{entry}"*.till"\nexpires = 2020-01-01\n{entry}"shop.shelf"')
    ran = shop.run(till="fail")
    assert ran.code == 1
    for text in (ran.stdout, (ran.folder / "summary.md").read_text()):
        assert "till expired on 2020-01-01" in text
        assert "shop.shelf passed, so it may be fixed" in text


def test_the_cause_is_found_in_the_last_command_and_the_timeline_shows_it(engine):
    def exits_0(ctx):
        result = ctx.target.run(["sh", "-c", "echo 'dial: connection refused' >&2; exit 7"])
        ctx.expect(result.exit_code, "the exit code").equals(0)

    engine.checks(check("demo.first")(exits_0), check("demo.second")(exits_0))
    run = engine.last.result
    assert [(g.summary, len(g.failures)) for g in failure_groups(run)] == [
        ("Connection refused", 2)
    ]
    timeline = report_page(run, engine.last.folder, NO_PARITY).partition('id="timeline"')[2]
    assert re.search(r"(?s)demo\.first</td>.*<code>\$ sh -c .*\(exit 7\).*demo\.second<", timeline)


@pytest.mark.parametrize(
    ("command", "label"),
    [
        ("openshell sandbox list -o json", "openshell sandbox list"),
        ("docker logs --tail 5 box", "docker logs"),
        ("/usr/bin/nemoclaw --version", "nemoclaw --version"),
        ("nemoclaw box snapshot restore latest", "nemoclaw box snapshot restore latest"),
    ],
)
def test_a_commands_name_is_not_cut_within_an_option(command, label):
    assert CommandResult(tuple(command.split()), 1).label == label


def test_a_bug_report_has_what_a_maintainer_asks_for_and_its_command_replays(shop, cli):
    assert (shop.run().code, cli("report", "--format", "issue").code) == (0, 2)
    shop.run(refund="fail", shelf="crash", version="2.5")
    text = cli("report", "--format", "issue", "--check", "*.refund").stdout
    assert re.findall(r"(?m)^#+ (.*)", text) == [
        "shop.refund: it is broken",
        *("Versions", "Steps to reproduce", "Expected", "Observed", "Replay"),
    ]
    assert "| shop | 2.5 |" in text
    assert "1. `shop.built`\n2. `shop.hired`\n3. `shop.till`\n4. `shop.refund`" in text
    assert [cli("report", "--format", "issue", "-o", "bug.md").code for _ in range(2)] == [0, 0]
    replayed = cli(*re.search(r"(?m)^seatrial (run .*)", text)[1].split())
    assert (replayed.code, list(replayed.checks("FAIL"))) == (1, ["shop.refund"])


def test_a_bug_report_shows_the_replay_command_of_a_walk(cli, user):
    failure = {"message": "it hangs", "remedy": "seatrial explore api --replay walk.json"}
    write_night(user.out, 0, plan_of(api=["api.walk"]), lambda *_: failure)
    assert failure["remedy"] in cli("report", "--format", "issue").stdout.partition("## Replay")[2]


@pytest.mark.parametrize("name", ["bug.zip", "bug.tar.gz"])
def test_a_bundle_holds_only_redacted_files_and_reads_as_its_run(shop, cli, user, name):
    late = "zq7-a-value_that-no-variable-held"
    ran = shop.run(till="fail", text=f"it said {late}")
    (ran.folder / "notes.txt").write_text("private")
    made = cli("bundle", "-o", name, SHOP_TOKEN=late)
    assert (made.code, "notes.txt" in made.stdout) == (0, True)
    assert cli("bundle", "-o", name).code == 2
    assert (zipfile.is_zipfile if name.endswith("zip") else tarfile.is_tarfile)(name)
    folder = re.search(r"The reports are in (.*)\.", cli("open", name).stderr)[1]
    text = text_under(Path(folder))
    assert "it said [redacted SHOP_TOKEN]" in text
    assert not any(word in text for word in ("no-variable-held", "private"))
    assert ran.id in cli("triage", name).stdout


def test_an_archive_that_is_no_bundle_gets_a_message(cli, user):
    for name, member in {"escapes.zip": "../events.jsonl", "other.zip": "readme.txt"}.items():
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr(member, "{}")
    Path("cut.zip").write_bytes(Path("other.zip").read_bytes()[:40])
    for name, words in {"escapes": "outside", "other": "holds no run", "cut": "damaged"}.items():
        assert words in cli("open", f"{name}.zip").stderr
    assert not list(user.home.rglob("events.jsonl"))
