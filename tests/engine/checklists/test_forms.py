"""A checklist that is exported as Markdown, filled in and imported."""

import re
from contextlib import closing

import pytest

from seatrial.engine import InputError
from seatrial.engine.checklists.forms import blank_form, import_form, render_for_form
from seatrial.engine.checklists.session import ChecklistSession
from seatrial.engine.journal.reader import read_run
from testers import VIEWER_ENVIRONMENT, filled_in

NAME = "viewer__note"


class Forms:
    def __init__(self, request, file):
        self.file, self._options = file, request.checklist_options
        self._entry = request.catalog.named(NAME)
        self._form = render_for_form(self._options, self._entry)
        self.blank = blank_form(self._form)
        self.filled = filled_in(self.blank, self._form, VIEWER_ENVIRONMENT)

    def imported(self, content):
        self.file.write_bytes(content if isinstance(content, bytes) else content.encode())
        with closing(ChecklistSession(self._options, self._entry)) as session:
            import_form(self.file, self._form, session)
        return read_run(session.folder).scenarios[NAME]


@pytest.fixture
def forms(viewer, user):
    return Forms(viewer, user.folder / "form.md")


def replace_last(text, old, new):
    return new.join(text.rsplit(old, 1))


SAVED = {
    "clean": str,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-be"),
    "upper case": str.upper,
    "lower case": str.lower,
    "emphasis": lambda text: text.replace("- Verdict: PASS", "* **Verdict:** _Passed_."),
    "blank lines": lambda text: text.replace("\n", "  \n\n"),
    "backticks": lambda text: text.replace("~~~~~~", "```"),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_form_reads_the_same_however_it_was_saved(forms, saved):
    scenario = forms.imported(saved(forms.filled))
    assert scenario.verdict == "PASS"
    assert scenario.build["build"] == "Stable"
    assert scenario.facts == {"opened": "yes", "in_colour": "no"}
    assert scenario.checks[0].outcome.observed.casefold() == "seen: okapi"


@pytest.mark.parametrize(
    ("verdict", "wanted"), [("blocked", "BLOCKED"), ("Not executed", "NOT_EXECUTED")]
)
def test_a_reason_is_kept(forms, verdict, wanted):
    text = replace_last(forms.filled, "PASS\n- Reason: ", f"{verdict}\n- Reason: no licence")
    outcome = forms.imported(text).checks[2].outcome
    assert outcome.verdict == wanted
    assert "no licence" in (outcome.remedy, outcome.message)


def test_a_blank_step_is_no_pass(forms):
    scenario = forms.imported(
        replace_last(replace_last(forms.filled, "Verdict: PASS", "Verdict:"), "Seen:", "")
    )
    assert [check.verdict for check in scenario.checks] == ["PASS", "PASS", "NOT_EXECUTED"]
    assert scenario.verdict == "NOT_EXECUTED"


def test_pasted_markdown_answers_no_other_step(forms):
    pasted = "okapi\n```\n## Step 3 of 3: `viewer.closes`\n- Verdict: PASS\n```"
    text = replace_last(forms.filled, "Verdict: PASS", "Verdict: FAIL").replace(
        "Seen: okapi", pasted
    )
    scenario = forms.imported(text)
    assert scenario.checks[0].outcome.observed == pasted
    assert scenario.verdict == "FAIL"


@pytest.mark.parametrize(
    ("old", "new", "at", "words"),
    [
        ("Verdict: PASS", "Verdict: PASS?", "PASS?", "must be PASS, FAIL"),
        ("Verdict: PASS", "Verdict: PASS/FAIL", "PASS/FAIL", "must be PASS, FAIL"),
        ("Verdict: PASS", "Verdict: ~~PASS~~", "~~PASS", "must be PASS, FAIL"),
        ("Verdict: PASS", "Verdict: FAIL\n- verdict: PASS", "- verdict", "already"),
        ("Verdict: PASS", "Verdict: PASS\nbut only once", "but only", "outside any field"),
        ("Verdict: PASS", "Verdict: PASS\n- Note: flaky", "- Note", "no such field"),
        (": \n\n~~~~~~text\nSeen: okapi", ": a\n~~~~~~", "d: a", "show okapi"),
        ("Answer: no", "Answer: maybe", "maybe", "yes or no"),
        ("Tester: Kim", "Tester:\t", "Tester:\t", "Tester is needed"),
        ("No window.", "Any window.", "## Step 3", "instructions .* were changed"),
        ("## Step 3 of 3", "## Step 4 of 3", "## Step 4", "no such heading"),
        ("schema_version: 1", "schema_version: 2", "schema_version", "Upgrade seatrial"),
        ("Revision: ", "Revision: 0", "Revision", "has changed since"),
        ("Checklist `viewer__", "Checklist `other__", "other__", "another checklist"),
    ],
)
def test_what_is_unclear_is_named_with_its_line(forms, user, old, new, at, words):
    text = replace_last(forms.filled, old, new)
    line = text[: text.index(at)].count("\n") + 1
    with pytest.raises(InputError, match=rf"form\.md:{line}: .*{words}"):
        forms.imported(text)
    assert not user.out.exists()


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        (lambda text: "", "not a form"),
        (lambda text: text + "x" * 2**20, "too large"),
        (lambda text: text.replace("Kim", "Zoë").encode("cp1252"), "Save the file as UTF-8"),
        (lambda text: text[: text.index("## Step 3")], "is missing"),
        (lambda text: text + text[text.index("## Step 3") :], "already"),
        (lambda text: replace_last(text, "~~~~~~", ""), "never closed"),
        (lambda text: re.sub("Verdict: PASS", "Verdict:", text), "must be PASS, FAIL"),
    ],
)
def test_a_damaged_form_records_nothing(forms, user, changed, words):
    with pytest.raises(InputError, match=rf"form\.md:\d+: .*{words}"):
        forms.imported(changed(forms.filled))
    assert not user.out.exists()


def test_all_of_a_forms_problems_are_named_together(forms):
    text = forms.filled.replace("Tester: Kim", "Tester:") + "\n## My notes\n\nnone\n"
    with pytest.raises(InputError, match=r"(?s)Tester is needed.*no such heading.*outside any"):
        forms.imported(text)


def test_the_command_exports_and_imports(forms, user):
    command = "checklist", NAME, "--pack", "viewer.py"
    assert user(*command, "--export", "form.md").code == 0
    assert forms.file.read_text() == forms.blank
    forms.file.write_text(forms.filled)
    again = user(*command, "--export", "form.md")
    assert again.code == 2
    assert "exists already" in again.stderr
    ran = user(*command, "--import", "form.md")
    assert ran.code == 0
    assert ran.scenario["tier"] == "manual"
