"""Logs in with the operator's keys. It never asks for a password, since nobody may be there."""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from paramiko import AgentKey, AuthenticationException, PKey, SSHException, Transport
from paramiko.agent import AgentSSH

from ..errors import TransportError
from .ssh_config import HostSettings
from .ssh_options import read_lines


class _Agent(AgentSSH):
    """paramiko's own finds an agent only through SSH_AUTH_SOCK."""

    def __init__(self, connection: socket.socket) -> None:
        super().__init__()
        self._connect(connection)  # pyright: ignore[reportAttributeAccessIssue, reportUnknownMemberType]


def log_in(transport: Transport, host: HostSettings) -> None:
    tried: list[str] = []
    with ExitStack() as stack:
        for label, key in _keys(host, _agent_keys(host, stack)):
            tried.append(label)
            if key and transport.is_active():
                with suppress(SSHException):
                    transport.auth_publickey(host.user, key)
            if transport.is_authenticated():
                return
    if transport.is_active():
        with suppress(AuthenticationException, SSHException):
            transport.auth_none(host.user)  # where the network has already said who we are
    if not transport.is_authenticated():
        raise TransportError(
            f"{host.address} accepted no key for the user {host.user}. Tried: "
            f"{', '.join(tried) or 'none, as none was found'}. "
            "Name one with IdentityFile in ~/.ssh/config, or add it with ssh-add"
        )


def _agent_keys(host: HostSettings, stack: ExitStack) -> list[AgentKey]:
    if host.agent is None:
        return []
    connection = stack.enter_context(socket.socket(socket.AF_UNIX))
    connection.settimeout(60)  # an agent may ask its owner before it signs
    try:
        connection.connect(host.agent)
        return list(_Agent(connection).get_keys())
    except (OSError, SSHException):
        return []  # as with ssh, the files may still do


def _keys(host: HostSettings, in_agent: list[AgentKey]) -> Iterator[tuple[str, PKey | None]]:
    """The named ones first, since a server allows only a few attempts."""
    others = {key.get_base64(): key for key in in_agent}
    for file in filter(Path.is_file, host.identities):
        public = " ".join(read_lines(file.with_name(f"{file.name.removesuffix('.pub')}.pub")))
        if held := next((others.pop(word) for word in public.split() if word in others), None):
            yield f"{file} (in the agent)", held
            continue
        try:
            key = PKey.from_path(file)
        except TypeError:
            yield f"{file} (it has a passphrase)", None
        except Exception:  # each format fails in a way of its own
            yield f"{file} (not a key that can be read)", None
        else:
            others.pop(key.get_base64(), None)
            yield str(file), key
    if not host.identities_only:
        yield from ((f"the agent's {key.fingerprint}", key) for key in others.values())
