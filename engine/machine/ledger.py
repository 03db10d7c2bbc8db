"""The cleanup ledger: what a run must undo, written down before it is made.

It holds real paths and the values that the run concealed, so it is private to the user and stays
out of the run's folder. It holds none of the user's own secrets.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from threading import Lock

from ..enums import Json
from ..errors import InputError
from ..files import jsonl
from .locks import state_folder, try_lock
from .recorded_shell import RecordedShell

SCHEMA_VERSION = 2


@dataclass(frozen=True, kw_only=True)
class Header:
    """The first line of a ledger: the run, and what is needed to load its packs again."""

    run_id: str
    run_folder: str
    target: str
    packs: list[str]
    secret_variables: list[str]
    """Which variables held secrets, so that `clean` can redact them too."""
    choices: Json = field(default_factory=Json)
    """What a run that reuses this one's instance must choose too."""
    shell: RecordedShell | None = None
    """None in a ledger of version 1."""


@dataclass(frozen=True, kw_only=True)
class PendingCleanup:
    """A cleanup that has been recorded, and has not yet passed."""

    number: int
    label: str
    handler: str
    arguments: Json
    folder: str
    """The working folder at that moment, which relative paths depend on."""
    env: dict[str, str]
    """How the product's environment differed from the usual at that moment."""
    settings: Json | None = None
    """Where they are not the header's, because a run with --reuse recorded this cleanup."""


@dataclass(frozen=True, kw_only=True)
class KeptInstance:
    """What a later run needs, to use an instance that was left up."""

    runs: list[str]
    """The one that made it, then those that have reused it."""
    env: dict[str, str]
    facts: dict[str, str]
    planted: dict[str, str]
    """The secrets that the run made up, which open nothing but its own endpoints."""
    shared: Json
    outcomes: dict[str, Json]
    build: Json
    tier: str


@dataclass
class ScenarioRecord:
    """What one scenario has on a machine: its pending cleanups, and any instance that it kept."""

    scenario: str
    token: str
    packs: list[str]
    rehearsal_folder: str | None
    temporary: bool
    target: str = ""
    secrets: list[str] = field(default_factory=list[str])
    """The names of those that the scenario declares."""
    pending: dict[int, PendingCleanup] = field(default_factory=dict[int, PendingCleanup])
    running: set[str] = field(default_factory=set[str])
    kept: KeptInstance | None = None
    retained: set[int] = field(default_factory=set[int])
    """The cleanups that would remove the kept instance, as opposed to what a suite changed."""

    @property
    def has_pending_cleanup(self) -> bool:
        return not self.kept or bool(self.pending.keys() - self.retained)


class Ledger:
    """One run's ledger, as a file of JSON lines and as the records that they add up to.

    The supervisor creates it and locks it for as long as the run lives, and workers `join` it to
    append. It is deleted once every record is closed. If the run dies first, `clean` takes it over.
    """

    def __init__(self, path: Path, descriptor: int, header: Header) -> None:
        self.header = header
        self.records: dict[str, ScenarioRecord] = {}
        self.concealed: list[str] = []
        self.path = path
        self.is_unreadable = False
        self._file = descriptor
        self._lock = Lock()

    @classmethod
    def create(cls, header: Header) -> "Ledger":
        """Start the ledger of a new run, and lock it."""
        path = ledger_path(header.run_id)
        # Locked before it gets its name, so that `clean` never takes a live run for a dead one.
        unnamed = path.with_suffix(".new")
        descriptor = jsonl.open_for_append(unnamed, 0o600)
        try_lock(descriptor)
        jsonl.append_line(descriptor, {"schema_version": SCHEMA_VERSION, **asdict(header)})
        unnamed.rename(path)
        return cls(path, descriptor, header)

    @classmethod
    def take_over(cls, path: Path) -> "Ledger | None":
        """The ledger of a run that has died. None if its run is alive, or has just finished."""
        try:
            descriptor = os.open(path, os.O_RDWR | os.O_APPEND)
        except FileNotFoundError:
            return None
        try:
            if try_lock(descriptor) and path.exists():
                jsonl.drop_torn_line(descriptor)
                return cls._read(path, descriptor)
        except InputError:
            os.close(descriptor)
            raise
        os.close(descriptor)
        return None

    @classmethod
    def join(cls, path: Path) -> "Ledger":
        """In a worker, the ledger that its supervisor holds."""
        return cls._read(path, os.open(path, os.O_WRONLY | os.O_APPEND))

    @property
    def descriptor(self) -> int:
        """The descriptor of the lock by which `clean` knows that the run is alive."""
        return self._file

    @classmethod
    def look_at(cls, path: Path) -> "Ledger":
        """Read a ledger without locking it. It cannot be added to."""
        return cls._read(path, -1)

    def read_again(self) -> None:
        """Read what workers have added."""
        with suppress(InputError):
            self.records = self.look_at(self.path).records
            return
        self.is_unreadable = True

    def target_of(self, record: ScenarioRecord) -> str:
        """The address of the target that the record is on."""
        return record.target or self.header.target

    @property
    def targets(self) -> list[str]:
        """The addresses of the targets on which it has records."""
        return list(dict.fromkeys(map(self.target_of, self.records.values()))) or [
            self.header.target
        ]

    @property
    def pending_records(self) -> list[ScenarioRecord]:
        """The records with something to undo, other than what was left up on purpose."""
        return [record for record in self.records.values() if record.has_pending_cleanup]

    @classmethod
    def _read(cls, path: Path, descriptor: int) -> "Ledger":
        (line, first), *rest = list(jsonl.LineReader(path).new_records()) or [(1, {})]
        jsonl.require_version(path, first.pop("schema_version", None), SCHEMA_VERSION)
        try:
            shell = first.pop("shell", None)
            ledger = cls(path, descriptor, Header(**first, shell=shell and RecordedShell(**shell)))
            for line, entry in rest:  # noqa: B007
                ledger._apply(entry)
        except (TypeError, KeyError) as error:
            raise InputError(f"{path}:{line}: this entry is damaged ({error!r}).") from None
        return ledger

    def open_record(self, record: ScenarioRecord) -> ScenarioRecord:
        """Add a scenario's record, and return the copy that later entries update."""
        later = ("pending", "running", "kept", "retained")
        entry = {key: value for key, value in vars(record).items() if key not in later}
        self._add({"site": record.token, "opened": entry})
        return self.records[record.token]

    def close_record(self, record: ScenarioRecord) -> None:
        """Remove a record that has nothing left to undo."""
        self._note({"site": record.token, "closed": True})

    def defer(self, record: ScenarioRecord, pending: PendingCleanup) -> None:
        """Record a cleanup. Raises if that fails, so that the thing is then never made."""
        self._add({"site": record.token, "deferred": asdict(pending)})
        os.fsync(self._file)

    def keep(
        self, record: ScenarioRecord, kept: KeptInstance | None, retained: Iterable[int] = ()
    ) -> None:
        """Record that an instance stays up, and which cleanups would remove it."""
        self._add({"site": record.token, "kept": kept and asdict(kept), "spared": sorted(retained)})

    def conceal(self, record: ScenarioRecord, value: str) -> None:
        """Keep a value that `clean` and `--reuse` must redact too."""
        if value not in self.concealed:
            self._add({"site": record.token, "concealed": value})

    def complete(self, record: ScenarioRecord, number: int) -> None:
        """Record that a cleanup has passed."""
        self._note({"site": record.token, "settled": number})

    def command_started(self, record: ScenarioRecord, mark: str) -> None:
        """Record a running command, which `clean` must end before it replays anything."""
        self._note({"site": record.token, "running": mark})

    def command_ended(self, record: ScenarioRecord, mark: str) -> None:
        """Record that the command has ended."""
        self._note({"site": record.token, "ended": mark})

    def delete_if_complete(self) -> None:
        """Delete the file if no record is left."""
        if not (self.records or self.is_unreadable):
            self.path.unlink(missing_ok=True)

    def release(self) -> None:
        """Close the file, and with it the lock."""
        with self._lock:
            os.close(self._file)
            self._file = -1

    def _add(self, entry: Json) -> None:
        with self._lock:
            self._apply(entry)
            jsonl.append_line(self._file, entry)

    def _note(self, entry: Json) -> None:
        """Add an entry whose loss only makes `clean` do more. A full disk must not stop cleanup."""
        with suppress(OSError, KeyError):
            self._add(entry)

    def _apply(self, entry: Json) -> None:
        token = entry["site"]
        if "opened" in entry:
            self.records[token] = ScenarioRecord(**entry["opened"])
        elif "closed" in entry:
            del self.records[token]
        elif "deferred" in entry:
            pending = PendingCleanup(**entry["deferred"])
            self.records[token].pending[pending.number] = pending
        elif "kept" in entry:
            record = self.records[token]
            record.kept = entry["kept"] and KeptInstance(**entry["kept"])
            record.retained = set(entry.get("spared", record.pending))
        elif "concealed" in entry:
            self.concealed.append(entry["concealed"])
        elif "settled" in entry:
            self.records[token].pending.pop(entry["settled"], None)
        elif "running" in entry:
            self.records[token].running.add(entry["running"])
        else:
            self.records[token].running.discard(entry["ended"])


def runs_with_pending_cleanup() -> list[str]:
    """The runs that have ended with cleanup still to do. This changes nothing."""
    found: list[str] = []
    for path in ledger_paths():
        with suppress(FileNotFoundError), path.open("rb") as file:
            if try_lock(file.fileno()) and not _is_only_kept(path):
                found.append(path.stem)
    return found


def _is_only_kept(path: Path) -> bool:
    try:
        ledger = Ledger.look_at(path)
    except InputError:
        return False
    return bool(ledger.records) and not ledger.pending_records


def ledger_path(run_id: str) -> Path:
    """Where this run's ledger is."""
    return state_folder("ledgers") / f"{run_id}.jsonl"


def ledger_paths() -> list[Path]:
    """Every ledger of this user's."""
    return sorted(state_folder("ledgers").glob("*.jsonl"))
