"""The content of a run's reports."""

import json
import re
import shutil
from html.parser import HTMLParser

import pytest
import yaml
from junitparser import Error, Failure, JUnitXml, Skipped
from markdown_it import MarkdownIt

from seatrial.engine.journal.reader import read_run
from seatrial.engine.reports.summary import summary_markdown

REPORTS = [
    *("result.yaml", "plan.json", "base-report.json", "onboarding-report.json"),
    *("expected-state-report.json", "suite-report.json", "parity-report.json", "gap-report.json"),
    *("gap-report.md", "summary.md", "junit.xml", "report.html"),
]
TAG = '<script>alert(1)</script><img src=x onerror="y">'
MARKDOWN = "a | b |---| `c` **d** [e](http://f.example) ]]> &amp; {{7*7}}"
HOSTILE = (
    f"{TAG} {MARKDOWN}\x1b[2J\x00\x07\x9b\u202e\r::error::one\n::error::two\n  ::stop-commands::x"
    "\n```\n# forged\nPASS: forged ##[error]three"
)
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text, self.rows = set(), [], "", []
        self._in_cell = False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes
        self.rows += [[]] if tag == "tr" else []
        if tag in ("td", "th"):
            self._in_cell = True
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.text += data
        if self._in_cell:
            self.rows[-1][-1] += data


def rendered(markdown):
    return Page(MarkdownIt("commonmark").enable("table").render(markdown))


def report(ran, name):
    return (ran.out / "reports" / name).read_text()


def test_every_report_is_written_and_the_parity_ones_say_that_there_is_no_map(shop):
    ran = shop.run()
    assert sorted(path.name for path in (ran.out / "reports").iterdir()) == sorted(REPORTS)
    for name in REPORTS:
        assert report(ran, name) == (ran.folder / name).read_text()
        if name.endswith((".json", ".yaml")):
            assert yaml.safe_load(report(ran, name))["schema_version"] == 1
        if name.startswith(("parity", "gap", "summary", "report")):
            assert "No parity map was given" in report(ran, name)


def test_the_summary_has_the_layer_table_and_the_parity_table(shop):
    ran = shop.run("town__staffed", "--parity-map", shop.map, refund="fail")
    summary = report(ran, "summary.md")
    assert summary.startswith("## E2E Layered Plan Summary\n")
    assert "## Parity Coverage" in summary
    rows = rendered(summary).rows
    assert [row[:2] for row in rows[:5]] == [
        ["Layer", "Result"],
        ["Base environment", "PASS"],
        ["Onboarding", "PASS"],
        ["Expected state", "-"],
        ["Suites", "FAIL"],
    ]
    assert rows[4][2].startswith("sales: shop.refund")
    assert rows[6:9] == [
        ["Layer", "Mapped", "Deferred", "Retired"],
        ["Base environment", "0", "0", "1"],
        ["Onboarding flow", "0", "2", "0"],
    ]
    gaps, rows = (
        json.loads(report(ran, "gap-report.json")),
        rendered(report(ran, "gap-report.md")).rows,
    )
    assert gaps["by_domain"] == {"payments": 2, "shop": 1}
    assert [[each["id"] for each in gap["assertions"]] for gap in gaps["gaps"]] == [
        ["card.is.charged", "card.is.declined"],
        ["attic.is.dry"],
    ]
    assert [check["id"] for check in gaps["checks"]] == ["shop.refund", "shop.till"]
    assert ["2", "onboarding-flow", "payments", "BANK_KEY (2)"] in rows
    assert ["onboarding-flow", "payments", "test-shop.sh", "card.is.declined"] in rows
    assert ["shop.till", "2", "test-shop.sh"] in rows


def test_passes_are_left_out_first_when_the_summary_is_too_long(shop):
    run = read_run(shop.run("port__staffed", "town__staffed", till="fail").folder)
    limit = len(summary_markdown(run).encode()) - 1
    short = summary_markdown(run, limit=limit)
    assert len(short.encode()) <= limit
    assert "1 more scenarios" in short
    assert "### FAIL" in short
    assert "### PASS" not in short
    assert "## Parity Coverage" in short


def test_a_step_summary_that_is_nearly_full_stays_within_githubs_limit(shop, user):
    (summary := user.folder / "step.md").write_text("x" * (2**20 - 200) + "\n")
    shop.run(env={"GITHUB_STEP_SUMMARY": str(summary)}, till="fail")
    assert summary.stat().st_size <= 2**20
    assert "did not fit" in summary.read_text()[-100:]


@pytest.mark.parametrize(
    ("state", "kinds"),
    [
        ({}, [None, None, None]),
        ({"till": "fail", "refund": "block", "shelf": "crash"}, [Failure, Skipped, Error]),
        ({"built": "block"}, [*[Skipped] * 4, Error]),
        ({"hired": "fail"}, [Failure, Skipped, Skipped, Skipped]),
    ],
)
def test_a_junit_parser_counts_only_passes_as_passed(shop, state, kinds):
    xml = JUnitXml.fromfile(str(shop.run(**state).folder / "junit.xml"))
    cases = [case for suite in xml for case in suite]
    assert [type(case.result[0]) if case.result else None for case in cases] == kinds
    assert [case.is_passed for case in cases] == [kind is None for kind in kinds]
    assert xml.tests == len(kinds)
    assert xml.failures == kinds.count(Failure)
    assert xml.errors == kinds.count(Error)
    assert xml.skipped == kinds.count(Skipped)


def test_the_page_needs_no_other_file_and_begins_with_the_failures(shop):
    html = report(shop.run("*__staffed", till="fail"), "report.html")
    page = Page(html)
    ids = [value for name, value in page.attributes if name == "id"]
    assert [name for name in ids if "-" not in name] == [
        *("failures", "matrix", "timeline", "scenarios", "parity")
    ]
    links = {value for name, value in page.attributes if name in ("href", "src")}
    assert links <= {f"#{name}" for name in ids}
    assert not re.search(r"url\(|@import", html)
    assert ["staffed", "✗ FAIL", "✓ PASS"] in page.rows
    assert 'title="runtime: FAIL' in html
    assert '<pre class="log">' in html


@pytest.mark.parametrize("how", ["fail", "block", "crash"])
def test_a_message_stays_text_everywhere(shop, cli, user, how):
    step = user.folder / "step.md"
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(step)}
    clean = shop.run()
    ran = shop.run(env=github, till=how, text=HOSTILE)
    printed = [ran, cli("report"), cli("history"), cli("compare", clean.id, ran.id, **github)]

    [message] = [c["message"] for c in ran.scenario["checks"] if c["id"] == "shop.till"]
    assert TAG in message
    assert MARKDOWN in message
    texts = [*(report(ran, name) for name in REPORTS), *(each.stdout for each in printed)]
    assert not any(CONTROL.search(text) for text in (*texts, step.read_text()))

    lines = [line for each in printed for line in each.stdout.splitlines()]
    [annotation] = [line for line in lines if line.lstrip().startswith("::")]
    assert re.fullmatch(
        r"::(error title=FAIL|warning title=BLOCKED) shop\.till(,file=.*)?::.*", annotation
    )
    assert annotation.count("::") == 2
    assert not any(line.startswith("PASS: forged") or "##[" in line for line in lines)

    summary, html = rendered(step.read_text()), Page(report(ran, "report.html"))
    for page in (summary, html):
        assert TAG in page.text
        assert MARKDOWN.replace("`", "") in page.text.replace("`", "")  # the page shows it as code
        assert not page.tags & {"script", "img"}
    assert not summary.tags & {"a", "h1"}
    assert {len(row) for row in summary.rows} <= {3, 5}

    suite, *_ = JUnitXml.fromstring(report(ran, "junit.xml").encode())
    assert TAG in next(case for case in suite if case.name == "shop.till").result[0].message


def test_a_maps_text_stays_text(shop):
    text = f"{TAG} a | b\x1b[2J\n::error::x"
    fields = dict.fromkeys(("legacy", "gap_domain", "layer", "runner_requirement"), text)
    shop.map.write_text(json.dumps([fields | {"status": "deferred"}, fields | {"status": text}]))
    ran = shop.run("town__staffed", "--parity-map", shop.map)
    pages = [rendered(report(ran, name)) for name in ("gap-report.md", "summary.md")]
    for page in (*pages, Page(report(ran, "report.html"))):
        assert TAG in page.text
        assert not page.tags & {"script", "img"}
    for shown in (
        shop("coverage", "--parity-map", shop.map),
        shop.cli("parity", "check", shop.map),
    ):
        assert not CONTROL.search(shown.stdout)
        assert not re.search(r"(?m)^\s*::", shown.stdout)


def test_only_failures_and_warnings_are_annotated_and_only_on_github(shop):
    def annotations(**given):
        return re.findall(r"(?m)^::(\w+) title=(.*?)(?:,file=.*?)?::", shop.run(**given).stdout)

    github = {"GITHUB_ACTIONS": "true"}
    assert annotations(till="fail") == []
    assert annotations(env=github) == []
    assert annotations(env=github, till="fail", shelf="late") == [
        ("error", "FAIL shop.till"),
        ("warning", "shop.shelf passed on retry"),
    ]


def test_reports_are_made_again_from_a_downloaded_journal(shop, cli, user):
    ran = shop.run("town__staffed", "--parity-map", shop.map, till="fail")
    artifact = shutil.copytree(ran.folder, user.folder / "artifact")
    for name in set(REPORTS) - {"parity-report.json"}:
        (artifact / name).unlink()
    again = cli("report", artifact)
    assert again.code == 0
    assert again.stdout == report(ran, "summary.md")
    assert all((artifact / name).read_text() == report(ran, name) for name in REPORTS)
    assert cli("report", "--format", "html", "-o", "new/page.html").code == 0
    assert (user.folder / "new/page.html").read_text() == report(ran, "report.html")


def test_a_journal_that_was_cut_short_reads_as_a_pass_nowhere(shop, cli):
    ran = shop.run()
    journal = ran.folder / "events.jsonl"
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:-1]))
    assert "**NOT_EXECUTED**" in cli("report").stdout
    assert ran.result["verdict"] == "NOT_EXECUTED"
    assert JUnitXml.fromfile(str(ran.folder / "junit.xml")).errors == 1
    assert "<title>NOT_EXECUTED" in report(ran, "report.html")


def test_a_pool_says_where_each_scenario_ran(shop):
    ran = shop.run("*__staffed", "--target", "rehearsal://one", "--target", "rehearsal://two")
    for scenario in ran.result["scenarios"]:
        assert scenario["target"] in ran.result["target"].split(", ")
        for page in (rendered(report(ran, "summary.md")), Page(report(ran, "report.html"))):
            assert f"Target: {scenario['target']}" in page.text
