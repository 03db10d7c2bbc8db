"""Logs in with the operator's keys. It never asks for a password, since nobody may be there."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack
from copy import copy
from itertools import chain
from pathlib import Path

from paramiko import (
    AgentKey,
    ECDSAKey,
    Ed25519Key,
    PasswordRequiredException,
    PKey,
    RSAKey,
    SSHException,
    Transport,
)
from paramiko.agent import AgentSSH

from ..errors import TransportError
from .ssh_config import HostSettings
from .ssh_options import read_lines

_CERTIFICATE = "-cert.pub"
_AGENT_SECONDS = 60
"""An agent may ask its owner before it signs."""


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
                _attempt(transport, host, key)
            if transport.is_authenticated():
                return
    if transport.is_active():
        _attempt(transport, host, None)  # where the network has already said who we are
    if not transport.is_authenticated():
        raise TransportError(
            f"{host.address} accepted no key for the user {host.user}. Tried: "
            f"{', '.join(tried) or 'none, as none was found'}. "
            "Name one with IdentityFile in ~/.ssh/config, or add it with ssh-add"
        )


def _attempt(transport: Transport, host: HostSettings, key: PKey | None) -> None:
    seconds = host.connect_seconds + (_AGENT_SECONDS if isinstance(key, AgentKey) else 0)
    transport.auth_timeout, began = seconds, time.monotonic()
    try:
        if key:
            transport.auth_publickey(host.user, key)
        else:
            transport.auth_none(host.user)
    except SSHException as error:
        if time.monotonic() - began >= seconds:  # paramiko raises the same for a refusal
            raise TimeoutError(f"it did not answer the login in {seconds:g} s") from error


def _agent_keys(host: HostSettings, stack: ExitStack) -> list[AgentKey]:
    if host.agent is None:
        return []
    connection = stack.enter_context(socket.socket(socket.AF_UNIX))
    connection.settimeout(_AGENT_SECONDS)
    try:
        connection.connect(host.agent)
        keys = list(_Agent(connection).get_keys())
    except (OSError, SSHException):
        return []  # as with ssh, the files may still do
    for key in keys:
        # Or paramiko may send the bare key under its certificate's name.
        key.public_blob = _inner(key).public_blob  # pyright: ignore[reportAttributeAccessIssue]
    return keys


def _inner(key: AgentKey) -> PKey:
    return getattr(key, "inner_key", None) or key


def _keys(host: HostSettings, in_agent: list[AgentKey]) -> Iterator[tuple[str, PKey | None]]:
    """The named ones first, since a server allows only a few attempts."""
    others: dict[str, list[AgentKey]] = {}
    for key in in_agent:  # paramiko shows an RSA certificate as its bare key, so several may match
        others.setdefault(_inner(key).get_base64(), []).append(key)
    for file in filter(Path.is_file, host.identities):
        public = " ".join(read_lines(file.with_name(f"{file.name.removesuffix('.pub')}.pub")))
        if held := next((others.pop(word) for word in public.split() if word in others), None):
            yield from ((f"{file} (in the agent)", key) for key in held)
            continue
        for label, key in _in_file(file):
            if key and key.get_base64() in others:  # the agent may still have a certificate for it
                others[key.get_base64()] = [k for k in others[key.get_base64()] if k.public_blob]
            yield label, key
    if not host.identities_only:
        for key in chain.from_iterable(others.values()):
            yield f"the agent's {key.fingerprint}", key


def _in_file(file: Path) -> Iterator[tuple[str, PKey | None]]:
    """The key, then its certificate, as with ssh. `PKey.from_path` gives only one of the two."""
    private = str(file).removesuffix(_CERTIFICATE)
    for kind in (Ed25519Key, ECDSAKey, RSAKey):
        try:
            key = kind.from_private_key_file(private)
            break
        except PasswordRequiredException:
            yield f"{file} (it has a passphrase)", None
            return
        except Exception:  # each format fails in a way of its own
            continue
    else:
        yield f"{file} (not a key that can be read)", None
        return
    yield private, key
    if Path(certificate := private + _CERTIFICATE).is_file():
        try:
            (certified := copy(key)).load_certificate(certificate)
        except Exception:
            yield f"{certificate} (not a certificate that can be read)", None
        else:
            yield certificate, certified
