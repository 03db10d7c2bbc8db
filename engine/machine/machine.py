"""Turns what `--target` says into a machine to run on."""

import inspect
import os
import shutil
import tempfile
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ...clients.targets import Alterations, CommandResult, LocalTarget, RehearsalTarget, Target
from ...clients.targets.local.target import user_path
from ..authoring.faults import Fault
from ..authoring.pack import Pack, Rehearsal, StandIn
from ..errors import UsageError, suggest

_LOCAL_KINDS = ("local", "rehearsal", "rehearsal://DIR")
_MARKER = ".seatrial-rehearsal"
_REHEARSAL_WAIT_SCALE = 0.02
_HIDDEN_FROM_REHEARSAL = ("DOCKER_", "XDG_")


@dataclass(frozen=True)
class TargetSpec:
    """A target as `--target` names it. Nothing has been connected to yet."""

    name: str
    """As the user wrote it."""
    rehearsal: bool = False
    folder: Path | None = None
    """Where a rehearsal is kept between commands."""
    disposable: bool = False
    remote: str | None = None
    """An ssh:// or docker:// address."""

    @property
    def is_new_rehearsal(self) -> bool:
        """Whether each scenario gets a rehearsal of its own, in a temporary folder."""
        return self.rehearsal and self.folder is None

    @property
    def address(self) -> str:
        """The same text for every name of one target."""
        if self.remote:
            return self.remote
        if self.folder:
            return f"rehearsal://{self.folder}"
        return "rehearsal" if self.rehearsal else "local"


@dataclass(frozen=True)
class Machine:
    """An open target, with what its stand-ins and the run's faults add to it."""

    target: Target
    spec: TargetSpec
    wait_scale: float = 1
    """What waits between attempts are multiplied by."""
    secrets: Mapping[str, str] = field(default_factory=dict[str, str])
    settings: Mapping[str, object] = field(default_factory=dict[str, object])
    environment: Mapping[str, str] = field(default_factory=dict[str, str])
    faults: Sequence[Fault] = ()
    stand_ins: Sequence[StandIn] = ()
    alterations: Alterations = field(default_factory=Alterations)
    command_cache: dict[object, CommandResult] | None = None
    """If set, each command is run once and its result is kept here. For steps that only read."""

    def faults_asked_about(self) -> frozenset[str] | None:
        """The faults that the stand-ins have looked up so far. None if one of them cannot tell."""
        lists = [item.asked_about for item in self.stand_ins if item.asked_about]
        if not lists or len(lists) < len(self.stand_ins):
            return None
        return frozenset(name for names in lists for name in names())

    def start_faults(self, point: str) -> None:
        """Apply the faults that begin at this stage or step."""
        for fault in self.faults:
            if fault.begins == point:
                self.alterations.extend(fault.alters)

    @property
    def user_shell(self) -> Mapping[str, str]:
        """Where secrets and passed variables come from. It is never another machine's."""
        return os.environ if self.spec.remote else self.target.environment

    def expand(self, path: str) -> str:
        """Expand `~`: to the home on a remote target, and otherwise to the user's own."""
        if self.spec.remote and path.partition("/")[0] == "~":
            return self.target.environment["HOME"].rstrip("/") + path[1:]
        return str(user_path(path)) if path.startswith("~") else path


def parse_target(
    text: str, named: Mapping[str, str] | None = None, disposable: Iterable[str] = ()
) -> TargetSpec:
    """Read an address, or a name from the settings. Raises `UsageError`."""
    spec = _parse(text, named or {})
    given_up = [_parse(other, named or {}).address for other in disposable]
    return replace(spec, disposable=spec.rehearsal or spec.address in given_up)


def _parse(text: str, named: Mapping[str, str]) -> TargetSpec:
    address = named.get(text, text)
    scheme, separator, rest = address.partition("://")
    scheme = scheme.casefold()
    if scheme == "local" and not separator:
        return TargetSpec(text)
    if scheme == "rehearsal" and (rest or not separator):
        return TargetSpec(text, rehearsal=True, folder=user_path(rest).resolve() if rest else None)
    from ...clients.targets.kinds import KINDS

    if not (separator and scheme in KINDS):
        known = [*_LOCAL_KINDS, *(kind.example for kind in KINDS.values()), *named]
        raise UsageError(f"There is no target {address!r}. {suggest(text, known)}")
    try:
        return TargetSpec(text, remote=KINDS[scheme].at(rest).name)
    except ValueError as error:  # not quoted, since it may hold a password
        raise UsageError(f"This {scheme}:// target cannot be read: {error}.") from None


@contextmanager
def connect(spec: TargetSpec) -> Generator[Target]:
    """Give the machine that a target is on. A remote one stays connected while this lasts."""
    if spec.remote is None:
        yield LocalTarget()
        return
    from ...clients.targets.kinds import KINDS

    scheme, _, rest = spec.remote.partition("://")
    with closing(KINDS[scheme].at(rest)) as host:
        yield host


def temporary_folder(token: str) -> Path:
    """Where a new rehearsal is made."""
    return Path(tempfile.gettempdir()).resolve() / f"seatrial-{token}"


def check_rehearsal_folder(folder: Path) -> None:
    """Refuse a folder that holds anything but a rehearsal, since `clean` deletes it whole."""
    if os.pathsep in str(folder):
        raise UsageError(f"{folder} cannot hold a rehearsal: a colon in its name would break PATH.")
    try:
        foreign = folder.exists() and not (folder / _MARKER).exists() and any(folder.iterdir())
    except OSError as error:
        raise UsageError(f"{folder} cannot hold a rehearsal: {error.strerror}.") from None
    if foreign:
        raise UsageError(f"{folder} holds other files. Name a new or empty folder.")


def remove_rehearsal(folder: Path) -> None:
    """Delete a rehearsal's folder."""
    check_rehearsal_folder(folder)
    if not folder.exists():
        return
    # The marker goes last, so that a removal cut short can be finished.
    for entry in folder.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        elif entry.name != _MARKER:
            entry.unlink()
    shutil.rmtree(folder)


@contextmanager
def open_machine(
    spec: TargetSpec,
    host: Target,
    folder: Path | None,
    packs: Iterable[Pack],
    faults: Sequence[Fault] = (),
    axes: Mapping[str, str] | None = None,
    **offered: object,
) -> Generator[Machine]:
    """The real machine, or with `folder` a rehearsal in it. The caller removes the folder.

    A pack's `rehearsal` function gets each of `offered` for which it has a parameter.
    """
    if folder is None:
        yield Machine(host, spec, faults=faults)
        return
    check_rehearsal_folder(folder)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    (folder / "home").mkdir(exist_ok=True)
    names = [fault.name for fault in faults]
    with ExitStack() as running:
        stand_ins = [
            running.enter_context(
                _with_options(pack.rehearsal, offered)(folder / pack.name, names, axes or {})
            )
            for pack in packs
            if pack.rehearsal
        ]
        path = [str(entry) for stand_in in stand_ins for entry in stand_in.path]
        own = {name: value for item in stand_ins for name, value in item.environment.items()}
        shell = {k: v for k, v in os.environ.items() if not k.startswith(_HIDDEN_FROM_REHEARSAL)}
        shell["HOME"] = str(folder / "home")
        shell["PATH"] = os.pathsep.join([*path, os.environ.get("PATH", os.defpath)])
        yield Machine(
            RehearsalTarget(shell | own, [item.overlay for item in stand_ins if item.overlay]),
            spec,
            wait_scale=_REHEARSAL_WAIT_SCALE,
            secrets={name: value for item in stand_ins for name, value in item.secrets.items()},
            settings={key: value for item in stand_ins for key, value in item.settings.items()},
            environment=own,
            faults=faults,
            stand_ins=stand_ins,
        )


def _with_options(rehearsal: Rehearsal, offered: Mapping[str, object]) -> Rehearsal:
    names = inspect.signature(rehearsal).parameters
    return partial(rehearsal, **{name: offered[name] for name in offered if name in names})
