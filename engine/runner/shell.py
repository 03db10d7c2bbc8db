"""`shell`: the user's own shell, or a command, on an instance that a run has kept."""

import os
import signal
import subprocess
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from ...clients.targets.kinds import KINDS
from ..errors import UsageError
from ..execution.session import SessionOptions, open_session
from ..machine.environment import FIXED
from ..machine.ledger import Ledger, ScenarioRecord, ledger_path
from ..machine.locks import TargetBusy, hold_target
from ..machine.machine import connect, parse_target
from ..machine.run_settings import RunSettings
from ..planning.catalog import Catalog


def run_on_kept(
    catalog: Catalog, run_settings: RunSettings, run_id: str, scenario: str, argv: Sequence[str]
) -> int:
    """Run `argv`, or else a shell, with the variables of the scenario's steps. Return its code.

    The instance is held meanwhile, so that no other command reuses or removes it.
    """
    if (ledger := Ledger.take_over(ledger_path(run_id))) is None:
        raise UsageError(f"Another command is using the instance of {run_id}. Wait for it to end.")
    with ExitStack() as held:
        held.callback(ledger.release)
        record = next(r for r in ledger.records.values() if r.kept and r.scenario == scenario)
        spec = parse_target(ledger.target_of(record))
        if spec.remote:
            scheme, _, place = spec.remote.partition("://")
            return _call(KINDS[scheme].terminal_command(place, _stored(record), argv), os.environ)
        try:
            if spec.rehearsal:  # only one process at a time can run its stand-ins
                held.enter_context(hold_target(spec, f"a shell on {run_id}"))
        except TargetBusy as busy:
            raise UsageError(f"{busy} Wait for it to end.") from None
        host = held.enter_context(connect(spec))
        options = SessionOptions.outside_a_run(catalog, spec, host, run_settings)
        session = held.enter_context(open_session(options, record=record))
        assert record.kept is not None
        own = session.secrets.filled_in(record.kept.env | record.kept.facts)
        env = session.env | own | {"TERM": os.environ.get("TERM", FIXED["TERM"])}
        return _call(argv or [os.environ.get("SHELL") or "/bin/sh"], env)


def _stored(record: ScenarioRecord) -> dict[str, str]:
    """The variables that hold no secret, since these go on a command line."""
    assert record.kept is not None
    secrets = ("\0", *record.kept.planted.values())
    variables = record.kept.env | record.kept.facts
    return {k: v for k, v in variables.items() if not any(secret in v for secret in secrets)}


@contextmanager
def ignoring_ctrl_c() -> Generator[None]:
    """Leave Ctrl-C to a child that has the terminal. The child would inherit SIG_IGN."""

    def ignore(*_: object) -> None:
        pass

    usual = signal.signal(signal.SIGINT, ignore)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def _call(argv: Sequence[str], env: Mapping[str, str]) -> int:
    try:
        with ignoring_ctrl_c():
            code = subprocess.call(argv, env=env)
    except OSError as error:
        raise UsageError(f"Cannot start {argv[0]}: {error.strerror}.") from None
    return code if code >= 0 else 128 - code
