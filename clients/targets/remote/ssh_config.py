"""What an `ssh://` address means, by the operator's `~/.ssh/config`."""

import getpass
import glob
import io
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import TransportError

_ADDRESS = re.compile(
    r"(?:ssh://)?(?:(?P<user>\w[\w.@+-]*)@)?"
    r"(?:(?P<host>\w[\w.-]*)|\[(?P<ipv6>[0-9A-Fa-f:.]+)\])(?::(?P<port>\d{1,5}))?/?",
    re.ASCII,
)
_LINE = re.compile(r"\s*(\w+)(?:\s*=\s*|\s+)(.+?)\s*")
_COMMENT = re.compile(r"\s+#.*")
_DEEPEST_INCLUDE = 16
_USUAL_KEYS = ("~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519")
_SYSTEM_FILE = Path("/etc/ssh/ssh_config")


@dataclass(frozen=True)
class SshAddress:
    host: str
    user: str | None = None
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> "SshAddress":
        found = _ADDRESS.fullmatch(text.strip())
        if not found or not 0 < int(found["port"] or 22) < 2**16:
            raise ValueError("write it as ssh://[user@]host[:port], with no password or path")
        port = int(found["port"]) if found["port"] else None
        return cls(found["host"] or found["ipv6"], found["user"], port)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        user, port = f"{self.user}@" if self.user else "", f":{self.port}" if self.port else ""
        return f"ssh://{user}{host}{port}"


@dataclass(frozen=True, kw_only=True)
class HostSettings:
    address: SshAddress
    hostname: str
    port: int
    user: str
    identities: list[Path]
    identities_only: bool
    agent: str | None
    """The path of its socket."""
    jumps: list[SshAddress]
    proxy_command: str | None
    known_as: str
    """Its name in known_hosts."""
    known_hosts: list[Path]
    """The user's own come first."""
    strict: str
    connect_seconds: float
    alive_seconds: float
    alive_count: int


def settings_for(address: SshAddress) -> HostSettings:
    found = _lookup(address)

    def word(key: str, default: str = "") -> str:
        value = str(found.get(key) or default)
        return "" if value.casefold() == "none" else value

    def number(key: str, default: int) -> int:
        if not (text := word(key, str(default)) or "0").removesuffix("s").isdecimal():
            raise TransportError(f"in the SSH config, {key} of {address.host} is no number: {text}")
        return int(text.removesuffix("s")) or default

    hostname, port = word("hostname"), number("port", 22)
    try:
        jumps = [SshAddress.parse(jump) for jump in word("proxyjump").split(",") if jump]
    except ValueError as error:
        raise TransportError(f"in the SSH config, ProxyJump of {address.host}: {error}") from None
    own_files = word("userknownhostsfile", "~/.ssh/known_hosts ~/.ssh/known_hosts2")
    shared_files = word("globalknownhostsfile", "/etc/ssh/ssh_known_hosts")
    agent = word("identityagent", "SSH_AUTH_SOCK")
    if agent == "SSH_AUTH_SOCK" or agent.startswith("$"):
        agent = os.environ.get(agent.strip("${}"), "")
    return HostSettings(
        address=address,
        hostname=hostname,
        port=port,
        user=word("user") or getpass.getuser(),
        identities=[_path(name) for name in found.get("identityfile") or _USUAL_KEYS],
        identities_only=word("identitiesonly").casefold() == "yes",
        agent=str(_path(agent)) if agent else None,
        jumps=jumps,
        proxy_command=word("proxycommand") or None,
        known_as=word("hostkeyalias") or (hostname if port == 22 else f"[{hostname}]:{port}"),
        known_hosts=[_path(name) for name in f"{own_files} {shared_files}".split()],
        strict=word("stricthostkeychecking", "yes").casefold(),
        connect_seconds=number("connecttimeout", 20),
        alive_seconds=number("serveraliveinterval", 10),
        alive_count=number("serveralivecountmax", 3),
    )


def _lookup(address: SshAddress) -> dict[str, Any]:
    from paramiko import SSHConfig, SSHException

    # The first value wins, so what the address says goes before the files.
    given = [f"{k} {v}" for k, v in (("User", address.user), ("Port", address.port)) if v]
    own = _path("~/.ssh/config")
    lines = ["Host *", *given]
    for file in (own, _SYSTEM_FILE):
        lines += ["Host *", *_lines(file, file.parent, "Host *")]
    config = SSHConfig()
    try:
        config.parse(io.StringIO("\n".join(lines)))
        return dict(config.lookup(address.host))
    except (SSHException, ValueError) as error:
        raise TransportError(f"cannot use {own}: {error}") from None


def _lines(file: Path, folder: Path, section: str, depth: int = 0) -> Iterator[str]:
    """With each Include written out, since paramiko passes over them."""
    if depth > _DEEPEST_INCLUDE:
        raise TransportError(f"{file} includes itself")
    for number, line in enumerate(read_lines(file), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            if not (found := _LINE.fullmatch(line)):
                raise ValueError("it has no value")
            key = found[1].casefold()
            if not key.endswith("command"):
                line = f"{key} {_COMMENT.sub('', found[2])}"
            patterns = shlex.split(line)[1:] if key == "include" else []
        except ValueError as error:
            raise TransportError(f"{file}:{number}: this is no SSH setting: {error}") from None
        if key in ("host", "match"):
            section = line
        for pattern in patterns:
            for name in sorted(glob.glob(str(folder / _path(pattern)))):  # noqa: PTH207
                yield from _lines(Path(name), folder, section, depth + 1)
                yield section
        if not patterns:
            yield line


def read_lines(file: Path) -> list[str]:
    """No lines for a file that is not there."""
    try:
        data = file.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise TransportError(f"cannot read {file}: {error.strerror}") from None
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return data.decode(encoding, errors="replace").splitlines()


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text.strip('"')))  # noqa: PTH111
