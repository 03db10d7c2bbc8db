"""How a plan is to be run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..authoring.plan_document import ShardDocument
from ..enums import Json
from ..journal import events
from ..journal.exit_code import ExitPolicy
from ..machine.machine import TargetSpec
from ..machine.run_settings import RunSettings
from ..workers.debugger import Debugger


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """Where a plan runs, where its record goes, and what is kept afterwards."""

    out: Path
    target: TargetSpec
    more_targets: Sequence[TargetSpec] = ()
    """With `target`, they make a pool."""
    jobs: int = 1
    """The most scenarios at once. Few have room for another on their target."""
    shard: ShardDocument | None = None
    faults: Sequence[str] = ()
    fail_fast: bool = False
    run_settings: RunSettings = field(default_factory=RunSettings)
    pack_paths: Sequence[Path] = ()
    rerun_options: Sequence[str] = ()
    run_id: str | None = None
    keep: Literal["never", "on-failure", "always"] = "never"
    has_tester: bool = False
    """A tester will answer the manual steps, so the run leaves everything up and pauses."""
    reuse: str | None = None
    """The run whose instances are used. They stay up."""
    trusted_variables: Sequence[str] = ()
    """With `reuse`, those that are taken from this shell in place of the kept run's."""
    exit_policy: ExitPolicy = field(default_factory=ExitPolicy)
    scope: Sequence[events.ScopeItem] = ()
    origin: events.Origin = field(default_factory=events.Origin)
    choices: Json = field(default_factory=Json)
    rerun: str = ""
    """The command that repeats it, where that is not `seatrial run`."""
    lasting: bool = False
    """The processes that it starts are the user's, so neither the run nor `clean` ends them."""
    failed_before: Sequence[events.FailedBefore] = ()
    shows_prints: bool = False
    """Whether what steps print goes to the journal too, for its listener to show."""
    traces_expectations: bool = False
    """Whether the journal lists each expectation that was met, which `prove` needs."""
    debugger: Debugger | None = None
    """Without one, a `breakpoint()` fails its step."""
    parity: Json | None = None
    page: bool = True
    """Whether report.html is written in full."""

    @property
    def targets(self) -> list[TargetSpec]:
        return [self.target, *self.more_targets]
