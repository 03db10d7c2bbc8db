"""What an `ssh://` address means, by the operator's `~/.ssh/config`."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import TransportError
from ..local import user_path
from .ssh_options import Options

_ADDRESS = re.compile(
    r"(?:ssh://)?(?:(?P<user>\w[\w.@+-]*)@)?"
    r"(?:(?P<host>\w[\w.-]*)|\[(?P<ipv6>[0-9A-Fa-f:.]+)\])(?::(?P<port>\d{1,5}))?/?",
    re.ASCII,
)
_USUAL_KEYS = ("~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519")
_USED = """hostname port user identityfile identitiesonly identityagent proxyjump proxycommand tag
userknownhostsfile globalknownhostsfile hostkeyalias stricthostkeychecking connecttimeout
serveraliveinterval serveralivecountmax"""
_SPAN = "([0-9]{1,9})([smhSMH]?)"
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}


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
    new_keys_file: Path | None
    """The first of the user's own, if there is one."""
    strict: str
    connect_seconds: float
    alive_seconds: float
    alive_count: int


def settings_for(address: SshAddress) -> HostSettings:
    given = {"user": address.user, "port": address.port}
    found = Options(address.host, _USED.split(), {k: [str(v)] for k, v in given.items() if v})
    found.read()
    word = found.word

    def number(key: str, default: int) -> int:
        text = word(key) or "0"
        if not re.fullmatch(f"(?:{_SPAN})+", text):
            raise TransportError(f"in the SSH config, {key} of {address.host} is no number: {text}")
        return (
            sum(int(n) * _SECONDS[unit.lower()] for n, unit in re.findall(_SPAN, text)) or default
        )

    def paths(key: str, *usual: str) -> list[Path]:
        names = dict.fromkeys(found.values.get(key, usual))
        return [user_path(found.expand(name)) for name in names if name.casefold() != "none"]

    hostname, port = found.hostname, number("port", 22)
    try:
        jumps = [SshAddress.parse(j) for j in found.expand(word("proxyjump")).split(",") if j]
    except ValueError as error:
        raise TransportError(f"in the SSH config, ProxyJump of {address.host}: {error}") from None
    agent = word("identityagent", "SSH_AUTH_SOCK")
    if agent == "SSH_AUTH_SOCK" or agent.startswith("$"):
        agent = os.environ.get(agent.strip("${}"), "")
    own_hosts = paths("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2")
    return HostSettings(
        address=address,
        hostname=hostname,
        port=port,
        user=found.user,
        identities=paths("identityfile", *_USUAL_KEYS),
        identities_only=word("identitiesonly").casefold() == "yes",
        agent=str(user_path(found.expand(agent))) if agent else None,
        jumps=jumps,
        proxy_command=found.expand(word("proxycommand")) or None,
        known_as=word("hostkeyalias") or (hostname if port == 22 else f"[{hostname}]:{port}"),
        known_hosts=[*own_hosts, *paths("globalknownhostsfile", "/etc/ssh/ssh_known_hosts")],
        new_keys_file=own_hosts[0] if own_hosts else None,
        strict=word("stricthostkeychecking", "yes").casefold(),
        connect_seconds=number("connecttimeout", 20),
        alive_seconds=number("serveraliveinterval", 10),
        alive_count=number("serveralivecountmax", 3),
    )
