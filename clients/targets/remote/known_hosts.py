"""Decides whether to trust a host's key."""

import hmac
import re
import shlex
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from paramiko import PKey

from ..errors import TransportError
from .ssh_config import HostSettings
from .ssh_options import matches, read_lines


@dataclass(frozen=True)
class KnownKey:
    kind: str
    base64: str
    revoked: bool
    file: Path
    line: int


def known_keys(host: HostSettings) -> list[KnownKey]:
    """paramiko's own reader knows neither patterns nor markers, and cannot name a line."""
    return [key for file in host.known_hosts for key in _read(file, host.known_as.lower())]


def verify(host: HostSettings, key: PKey, known: list[KnownKey]) -> None:
    same = [entry for entry in known if entry.base64 == key.get_base64()]
    shown = f"{key.get_name()} {key.fingerprint}"
    if revoked := next((entry for entry in same if entry.revoked), None):
        raise TransportError(
            f"the host key of {host.address} ({shown}) is revoked at {revoked.file}:{revoked.line}"
        )
    if same:
        return
    if other := next((entry for entry in known if not entry.revoked), None):
        forget = shlex.join(["ssh-keygen", "-f", str(other.file), "-R", host.known_as])
        raise TransportError(
            f"the host key of {host.address} has changed: it is {shown}, and "
            f"{other.file}:{other.line} has another. Someone may be in between. "
            f"If the machine was replaced, run `{forget}`, then `ssh {host.address}` once"
        )
    if host.new_keys_file is None:  # ssh refuses too, whatever StrictHostKeyChecking says
        raise TransportError(
            f"the host key of {host.address} is unknown: it is {shown}, and cannot be accepted "
            "while UserKnownHostsFile is none. Name a file there"
        )
    if host.strict not in ("no", "off", "false", "accept-new"):
        raise TransportError(
            f"the host key of {host.address} is unknown: it is {shown}. Check that fingerprint "
            f"with the machine's owner, and accept it by running `ssh {host.address}` once"
        )
    _remember(host.new_keys_file, f"{host.known_as} {key.get_name()} {key.get_base64()}\n")


def _remember(file: Path, line: str) -> None:
    try:
        file.parent.mkdir(mode=0o700, exist_ok=True)
        unfinished = file.is_file() and file.read_bytes()[-1:] not in (b"", b"\n")
        with file.open("a", encoding="utf-8") as opened:
            opened.write(f"\n{line}" if unfinished else line)
    except OSError as error:
        raise TransportError(f"cannot add a host key to {file}: {error.strerror}") from None


def _read(file: Path, name: str) -> Iterator[KnownKey]:
    for number, line in enumerate(read_lines(file), 1):
        words = line.split()
        marker = words.pop(0) if words and words[0].startswith("@") else ""
        if len(words) >= 3 and marker in ("", "@revoked") and _names(words[0], name):
            yield KnownKey(words[1], words[2], bool(marker), file, number)


def _names(patterns: str, name: str) -> bool:
    if hashed := re.fullmatch(r"\|1\|([\w+/]{27}=)\|([\w+/]{27}=)", patterns, re.ASCII):
        salt, digest = map(b64decode, hashed.groups())
        return hmac.digest(salt, name.encode(), "sha1") == digest
    return matches(name.lower(), patterns.lower().split(","))
