"""What can be done about a failure: marking it known, reporting it, and finding its commit."""

from dataclasses import replace

from ....engine.authoring.checklist import Field
from ....engine.enums import Kind
from ....engine.errors import UsageError
from ....engine.frontend.command_line import deciding_options
from ....engine.frontend.commands.bisect import DEFAULT_SETTING
from ....engine.frontend.commands.triage import add_known_failure, entries_for
from ....engine.frontend.settings import PROJECT_FILE
from ....engine.frontend.stored_options import StoredOptions
from ....engine.history.triage import Finding, Status
from ....engine.journal.reader import read_run
from ....engine.reports.issue import bug_report
from ....engine.reports.triage import describe_place
from ...views import labels
from ...views.text import BLANK, paragraph
from .. import programs
from .dialogs import Dialog, FieldsDialog
from .page import Page

FAILURE_KEYS = ("mark_known", "copy_bug_report", "bisect")
_KNOWN = (
    Field("issue", "Issue link", "https://..."),
    Field("owner", "Owner", "optional"),
    Field("expires", "Expires", "optional, such as 2027-03-01"),
)
_BISECT = (
    Field("--repo", "Repository", "the product's checkout"),
    Field("--good", "Good commit", "one at which the check passes"),
    Field("--bad", "Bad commit", "a later one at which it fails"),
    Field("--target", "Target"),
    Field("--checkout-setting", "Checkout setting", "the setting that gets each commit's folder"),
)


class FailurePage(Page):
    """A page whose cursor can be on a failure. It binds `FAILURE_KEYS`."""

    @property
    def finding(self) -> Finding | None:
        """The triage's group of the failure under the cursor."""
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in FAILURE_KEYS:
            return True
        if (finding := self.finding) is None:
            return False
        if action == "copy_bug_report":
            return True
        if all(failure.is_cleanup for failure in finding.group.failures):
            return False
        if action == "bisect":
            return finding.trend.is_failing
        return finding.status in (Status.NEW, Status.ONGOING, Status.FLAKY)

    def action_mark_known(self) -> None:
        if (finding := self.finding) is None:
            return
        console, group = self.console, finding.group

        def save(values: dict[str, str]) -> None:
            issue, owner, expires = (values[field.key].strip() for field in _KNOWN)
            if not issue:
                raise UsageError("Give the link to the issue that tracks this failure.")
            for entry in entries_for(group, issue, owner):
                add_known_failure(replace(entry, expires=expires))
            console.settings_saved({})
            console.toast(f"Marked as known in {PROJECT_FILE}. Commit that file to share it.")

        about = (
            f"{group.summary}\n{describe_place(group.check_ids, group.scenarios)}\n\n"
            f"It stays a FAIL, but no longer fails a run. This adds it to {PROJECT_FILE}."
        )
        console.push_screen(FieldsDialog("Mark as a known failure", about, _KNOWN, {}, save))

    def action_copy_bug_report(self) -> None:
        if (finding := self.finding) is None:
            return
        run = finding.trend.streaks[-1][-1].run
        try:
            report = bug_report(read_run(run.folder), [finding.group])
        except UsageError as error:
            self.console.toast(str(error), "error")
            return
        self.console.copy_to_clipboard(report)
        hint = f"Or print it: seatrial report {run.id} --format issue"
        text = [*paragraph(hint, "muted"), BLANK, *paragraph(report)]
        self.console.push_screen(Dialog("Copied this bug report", text, {"close": "Close"}))

    def action_bisect(self) -> None:
        if (finding := self.finding) is None:
            return
        console, trend, failure = self.console, finding.trend, finding.group.first
        request, bad = console.request, trend.first_failed

        def start(values: dict[str, str]) -> None:
            if empty := [field.label for field in _BISECT if not values[field.key].strip()]:
                raise UsageError(f"{empty[0]} is needed.")
            chosen = [f"{option}={value.strip()}" for option, value in values.items()]
            own = StoredOptions(deciding_options(request)).without("--target").words
            words = [*chosen, *own, f"--out={request.out_folder}", "--", failure.scenario]
            entry = request.catalog.named(failure.scenario)
            checks = [step.id for step in entry.steps if step.kind is Kind.CHECK] if entry else []
            check = [f"--check={failure.id}"] if failure.id in checks else []
            console.call_later(programs.run_seatrial, console, ["bisect", *check, *words])

        is_known_here = bad.run.target in console.pools
        offered = {
            "--repo": str(request.settings.values.get(DEFAULT_SETTING) or "."),
            "--good": trend.last_passed.commit[:12] if trend.last_passed else "",
            "--bad": bad.commit[:12],
            "--target": bad.run.target if is_known_here else labels.pool_label(request.targets[:1]),
            "--checkout-setting": DEFAULT_SETTING,
        }
        about = (
            f"This runs {failure.scenario} on the target, once for each commit that it tries, to "
            f"find where {failure.id} began to fail. The repository itself is left alone."
        )
        console.push_screen(
            FieldsDialog("Find the first bad commit", about, _BISECT, offered, start)
        )
