"""The options of `seatrial run`, as a form."""

import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.widget import Widget

from ....clients.targets import user_path
from ....engine.authoring.faults import Fault
from ....engine.enums import Phase, Tier
from ....engine.errors import UsageError
from ....engine.frontend import Request, kept_runs, with_kept_choices
from ....engine.planning.catalog import Catalog, Entry
from ...views import labels
from ..widgets.form import Choice, Form, PickerField, Section, TextLine, Toggle, row

NO_FAULT = "none"
_JOBS = (1, 2, 3, 4, 6, 8)
_KEEP = {"": "never", "on-failure": "if it fails", "always": "always"}


class LaunchForm(Form):
    """The usual options come first, and the others are in sections that Enter opens."""

    def __init__(self, given: Request, pools: Mapping[str, Sequence[str]]) -> None:
        super().__init__(id="form")
        self._given, self._pools, self._entries = given, pools, given.entries()
        self.faults = {f.name: (f, note) for f, note in _faults_for(given.catalog, self._entries)}
        self.target = Choice({name: name for name in pools}, labels.pool_label(given.targets))
        self.fault = PickerField(NO_FAULT)
        self.disposable = Toggle("Allow replacing the install")
        self.debugs = Toggle("Open the debugger at a failure")
        counts = {str(number): str(number) for number in sorted({*_JOBS, given.jobs or 1})}
        self._jobs = Choice({"": "default", **counts}, str(given.jobs or ""))
        phases = {phase.value: f"the {phase} phase" for phase in list(Phase)[:-1]}
        self._until = Choice({"": "the end", **phases}, given.until or "")
        self._keep = Choice(_KEEP, "")
        kept = {
            run.header.run_id for run in kept_runs().values() if given.selection[0] in run.scenarios
        }
        self._reuse = Choice({"": "none", **{name: name for name in sorted(kept)}}, "")
        self._can_reuse = bool(kept)
        tiers = {tier.value: tier.value for tier in Tier}
        self._tier = Choice({"": "default", **tiers}, given.require_tier or "")
        self._existing = Toggle("Test the existing install", given.existing_install)
        self._fail_fast = Toggle("Stop at a failed scenario", given.fail_fast)
        self._ignore_known = Toggle("Count known failures too", given.ignore_known)
        self._texts = {
            label: TextLine("" if value is None else str(value), hint, compact=True)
            for label, value, hint in (
                ("Only checks", " ".join(given.checks), "IDs or globs"),
                ("Repeat", given.repeat, "once"),
                ("Manifest", given.manifest, "the scenario's own"),
                ("Settings", "", "KEY=VALUE ..."),
                ("Allow blocked", shlex.join(given.allow_blocked), "IDs or reason codes"),
                ("Seed", given.seed, "of the exploration"),
                ("Steps", given.steps, "how many to explore"),
                ("Replay", given.replay, "a failing sequence's file"),
                ("Shard", given.shard, "such as 1/4"),
                ("Timings", given.timings, "a result.yaml"),
                ("Dump traffic", given.dump, "a file to write"),
                ("Parity map", given.parity_map, "a file"),
            )
        }
        self._suites = {name: _suite_toggle(name, True) for name in given.suites}
        self._added = {name: _suite_toggle(name, True) for name in given.added_suites}

    def compose(self) -> ComposeResult:
        several = self._entries[1:]
        yield row("Target", self.target)
        yield row("Fault", self.fault, id="fault")
        yield row("Keep instance", self._keep)
        yield from [row("Reuse that of", self._reuse)] if self._can_reuse else ()
        yield row("Run until", self._until)
        yield from [row("At once", self._jobs)] if several else ()
        yield from (row(label, self._texts[label]) for label in ("Only checks", "Repeat"))
        if any(entry.base and entry.base.existing for entry in self._entries):
            yield self._existing
        yield self.disposable
        yield from [self._fail_fast] if several else ()
        yield Section("Run only these suites", partial(self._suite_rows, self._suites, False))
        yield Section("Add suites", partial(self._suite_rows, self._added, True))
        yield Section("More options", self._more_rows)

    def _suite_rows(self, toggles: dict[str, Toggle], only_others: bool) -> list[Widget]:
        """The scenarios' own suites come first, and then the others that they can run."""
        given, first = self._given, self._entries[0]
        own = {suite.id: None for entry in self._entries for suite in entry.suites}
        others = [
            s.id for s in given.catalog.suites_for(self._entries) if not (s.manual or s.id in own)
        ]
        for name in (
            *(() if only_others else own),
            *filter(partial(_can_run, given, first), others),
        ):
            toggles.setdefault(name, _suite_toggle(name, False))
        return list(toggles.values())

    def _more_rows(self) -> list[Widget]:
        hidden = ["Only checks", "Repeat"]
        if not any(entry.onboarding and entry.onboarding.loader for entry in self._entries):
            hidden.append("Manifest")
        if not any(suite.is_walk for entry in self._entries for suite in entry.suites):
            hidden += ["Seed", "Steps", "Replay"]
        texts = [row(label, box) for label, box in self._texts.items() if label not in hidden]
        return [self.debugs, self._ignore_known, row("Require tier", self._tier), *texts]

    @property
    def on_target(self) -> Request:
        """The given request, on the chosen target."""
        targets = self._pools[self.target.chosen]
        return self._given.with_options(targets=targets, faults=[], disposable=[])

    @property
    def usable_faults(self) -> list[str]:
        """The names of the faults that the chosen target can have."""
        is_rehearsed, on_rehearsal = (
            self._given.catalog.is_rehearsed,
            self.on_target.pool[0].rehearsal,
        )
        return [name for name, (f, _) in self.faults.items() if is_rehearsed(f) == on_rehearsal]

    def request(self) -> Request:
        """The request that the form describes now. Raises `UsageError` for a bad value."""
        request, existing = self.on_target, self._existing.value
        # A setting cannot be unset by leaving an option out.
        unset = ["install="] if not existing and request.settings.values["install"] else []
        is_given_up = self.disposable.value and not request.pool[0].rehearsal
        request = request.with_options(
            until=self._until.chosen or None,
            faults=[name for name in self.usable_faults if name == self.fault.value],
            install="existing" if existing else None,
            overrides=(*request.overrides, *unset, *self._words("Settings")),
            disposable=request.targets if is_given_up else [],
            jobs=int(self._jobs.chosen or 0) or None,
            fail_fast=self._fail_fast.value,
            ignore_known=self._ignore_known.value,
            keep=self._keep.chosen == "always",
            keep_on_failure=self._keep.chosen == "on-failure",
            require_tier=self._tier.chosen or None,
            suites=[name for name, toggle in self._suites.items() if toggle.value],
            added_suites=[name for name, toggle in self._added.items() if toggle.value],
            checks=self._words("Only checks"),
            allow_blocked=self._words("Allow blocked"),
            repeat=self._number("Repeat", range(1, 1001)),
            seed=self._number("Seed", range(10**12)),
            steps=self._number("Steps", range(1, 20_001)),
            replay=self._path("Replay"),
            shard=self._texts["Shard"].value.strip() or None,
            manifest=self._path("Manifest"),
            timings=self._path("Timings"),
            dump=self._path("Dump traffic"),
            parity_map=self._path("Parity map"),
        )
        if reuse := self._reuse.chosen:
            return with_kept_choices(request.with_options(reuse=reuse, targets=[], faults=[]))
        return request

    def _words(self, label: str) -> list[str]:
        try:
            return shlex.split(self._texts[label].value)
        except ValueError as error:
            raise UsageError(f"{label}: {error}.") from None

    def _path(self, label: str) -> Path | None:
        return user_path(text) if (text := self._texts[label].value.strip()) else None

    def _number(self, label: str, allowed: range) -> int | None:
        text = self._texts[label].value.strip()
        if text and not (text.isdecimal() and len(text) < 20 and int(text) in allowed):
            raise UsageError(f"{label} takes a number from {allowed[0]} to {allowed[-1]:,}.")
        return int(text) if text else None


def _suite_toggle(suite: str, value: bool) -> Toggle:
    return Toggle(suite.removeprefix("suite."), value)


def _faults_for(catalog: Catalog, entries: list[Entry]) -> list[tuple[Fault, str]]:
    """The packs' faults. Those that these scenarios may not catch come last, with a caveat."""
    packs = {pack for entry in entries for pack in catalog.packs_of(entry)}
    names = {name for entry in entries for name in entry.names}

    def caveat(fault: Fault) -> str:
        where = f"{fault.scenario} catches it" if fault.scenario else "No scenario catches it alone"
        return "" if fault.scenario in names else f"{where}; this run may still pass."

    found = [(fault, caveat(fault)) for pack in packs for fault in pack.faults]
    return sorted(found, key=lambda pair: (bool(pair[1]), pair[0].name))


def _can_run(request: Request, entry: Entry, suite: str) -> bool:
    try:
        request.with_options(selection=[entry.id], suites=[suite], checks=[]).plan()
    except UsageError:
        return False
    return True
