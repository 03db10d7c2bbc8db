"""One run at a time holds a target. The system drops the lock when its holder dies."""

import fcntl
import hashlib
import os
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_state_path

from ...clients.targets import Target
from ..errors import UsageError
from .machine import TargetSpec


class TargetBusy(Exception):
    """Another run holds the target."""

    def __init__(self, spec: TargetSpec, holder: str) -> None:
        super().__init__(f"The target {spec.name} is held by {holder or 'another run'}.")


def state_folder(name: str) -> Path:
    """A folder of this user's, found from any working directory."""
    folder = user_state_path("seatrial") / name
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"Cannot make {folder}: {error.strerror}. Set XDG_STATE_HOME to a writable folder."
        ) from None
    return folder


def try_lock(descriptor: int) -> bool:
    """Take the file's lock, and return False if another process has it."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def hold_target(spec: TargetSpec, holder: str) -> Generator[list[int]]:
    """Hold a target against this machine's other runs. Gives the descriptors of the lock."""
    if spec.is_new_rehearsal:
        yield []
        return
    with (state_folder("locks") / _file_name(spec.address)).open("a+", encoding="utf-8") as file:
        if not try_lock(file.fileno()):
            file.seek(0)
            raise TargetBusy(spec, file.read())
        file.truncate(0)
        file.write(f"{holder} (process {os.getpid()})")
        file.flush()
        yield [file.fileno()]


@contextmanager
def claim_remote(spec: TargetSpec, host: Target, holder: str, *, dead: str) -> Generator[None]:
    """Lock a remote target on that machine too, against runs that start elsewhere.

    A lock of the holder named `dead` is ignored: sshd keeps it for hours after a link is lost.
    """
    with host.claim(_file_name("local"), f"{holder} (remotely)") as other:
        if other not in (None, f"{dead} (remotely)"):
            raise TargetBusy(spec, other or "")
        yield


def _file_name(address: str) -> str:
    return hashlib.sha256(os.fsencode(address)).hexdigest()[:16]
