"""What a run must undo, written down before it is made, where `clean` finds it after a kill.

It holds real paths and the values that the run concealed, so it is private to the user and stays
out of the run's folder. It holds none of the user's own secrets.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from threading import Lock

from . import jsonl
from .errors import InputError
from .locks import state_folder, try_lock
from .recorded_shell import RecordedShell
from .vocabulary import Json

SCHEMA_VERSION = 2


@dataclass(frozen=True, kw_only=True)
class Header:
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
class Deferred:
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
class Kept:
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
class Site:
    """One scenario's stay on a machine."""

    scenario: str
    token: str
    packs: list[str]
    rehearsal_folder: str | None
    temporary: bool
    target: str = ""
    secrets: list[str] = field(default_factory=list[str])
    """The names of those that the scenario declares."""
    pending: dict[int, Deferred] = field(default_factory=dict[int, Deferred])
    running: set[str] = field(default_factory=set[str])
    kept: Kept | None = None
    spared: set[int] = field(default_factory=set[int])
    """The cleanups that would remove the kept instance, as opposed to what a suite changed."""

    @property
    def is_owed(self) -> bool:
        return not self.kept or bool(self.pending.keys() - self.spared)


class Ledger:
    def __init__(self, path: Path, descriptor: int, header: Header) -> None:
        self.header = header
        self.sites: dict[str, Site] = {}
        self.concealed: list[str] = []
        self.path = path
        self.is_unreadable = False
        self._file = descriptor
        self._lock = Lock()

    @classmethod
    def create(cls, header: Header) -> "Ledger":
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
        """Of the lock by which `clean` knows that the run is alive."""
        return self._file

    @classmethod
    def look_at(cls, path: Path) -> "Ledger":
        """As it stands now, for reading only."""
        return cls._read(path, -1)

    def read_again(self) -> None:
        """Take in what workers have added."""
        with suppress(InputError):
            self.sites = self.look_at(self.path).sites
            return
        self.is_unreadable = True

    def target_of(self, site: Site) -> str:
        return site.target or self.header.target

    @property
    def targets(self) -> list[str]:
        """Where it has anything."""
        return list(dict.fromkeys(map(self.target_of, self.sites.values()))) or [self.header.target]

    @property
    def owed(self) -> list[Site]:
        """The sites with something to undo, other than what was left up on purpose."""
        return [site for site in self.sites.values() if site.is_owed]

    @classmethod
    def _read(cls, path: Path, descriptor: int) -> "Ledger":
        (line, first), *rest = list(jsonl.LineReader(path).new_records()) or [(1, {})]
        jsonl.require_version(path, first.pop("schema_version", None), SCHEMA_VERSION)
        try:
            shell = first.pop("shell", None)
            ledger = cls(path, descriptor, Header(**first, shell=shell and RecordedShell(**shell)))
            for line, record in rest:  # noqa: B007
                ledger._apply(record)
        except (TypeError, KeyError) as error:
            raise InputError(f"{path}:{line}: this entry is damaged ({error!r}).") from None
        return ledger

    def open_site(self, site: Site) -> Site:
        later = ("pending", "running", "kept", "spared")
        record = {key: value for key, value in vars(site).items() if key not in later}
        self._add({"site": site.token, "opened": record})
        return self.sites[site.token]

    def close_site(self, site: Site) -> None:
        self._note({"site": site.token, "closed": True})

    def defer(self, site: Site, deferred: Deferred) -> None:
        """Raises if it cannot be written, so that the thing is then never made."""
        self._add({"site": site.token, "deferred": asdict(deferred)})
        os.fsync(self._file)

    def keep(self, site: Site, kept: Kept | None, spared: Iterable[int] = ()) -> None:
        self._add({"site": site.token, "kept": kept and asdict(kept), "spared": sorted(spared)})

    def conceal(self, site: Site, value: str) -> None:
        """Keep a value that `clean` and `--reuse` must redact too."""
        if value not in self.concealed:
            self._add({"site": site.token, "concealed": value})

    def settle(self, site: Site, number: int) -> None:
        self._note({"site": site.token, "settled": number})

    def command_started(self, site: Site, mark: str) -> None:
        self._note({"site": site.token, "running": mark})

    def command_ended(self, site: Site, mark: str) -> None:
        self._note({"site": site.token, "ended": mark})

    def delete_if_settled(self) -> None:
        if not (self.sites or self.is_unreadable):
            self.path.unlink(missing_ok=True)

    def release(self) -> None:
        with self._lock:
            os.close(self._file)
            self._file = -1

    def _add(self, record: Json) -> None:
        with self._lock:
            self._apply(record)
            jsonl.append_line(self._file, record)

    def _note(self, record: Json) -> None:
        """For entries whose loss only makes `clean` do more. A full disk must not stop cleanup."""
        with suppress(OSError, KeyError):
            self._add(record)

    def _apply(self, record: Json) -> None:
        token = record["site"]
        if "opened" in record:
            self.sites[token] = Site(**record["opened"])
        elif "closed" in record:
            del self.sites[token]
        elif "deferred" in record:
            deferred = Deferred(**record["deferred"])
            self.sites[token].pending[deferred.number] = deferred
        elif "kept" in record:
            site = self.sites[token]
            site.kept = record["kept"] and Kept(**record["kept"])
            site.spared = set(record.get("spared", site.pending))
        elif "concealed" in record:
            self.concealed.append(record["concealed"])
        elif "settled" in record:
            self.sites[token].pending.pop(record["settled"], None)
        elif "running" in record:
            self.sites[token].running.add(record["running"])
        else:
            self.sites[token].running.discard(record["ended"])


def owed_runs() -> list[str]:
    """The runs that have ended with cleanup still to do. This changes nothing."""
    owed: list[str] = []
    for path in ledger_paths():
        with suppress(FileNotFoundError), path.open("rb") as file:
            if try_lock(file.fileno()) and not _is_only_kept(path):
                owed.append(path.stem)
    return owed


def _is_only_kept(path: Path) -> bool:
    try:
        ledger = Ledger.look_at(path)
    except InputError:
        return False
    return bool(ledger.sites) and not ledger.owed


def ledger_path(run_id: str) -> Path:
    return state_folder("ledgers") / f"{run_id}.jsonl"


def ledger_paths() -> list[Path]:
    return sorted(state_folder("ledgers").glob("*.jsonl"))
