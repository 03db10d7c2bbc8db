"""Builds the `ssh` command for an address, from the configuration that `ssh -G` reports.

The user's and the system's `ssh_config` apply as they do for `ssh`. That includes `Include`,
`HostName`, `HostKeyAlias`, `ProxyJump`, `ProxyCommand`, `IdentitiesOnly`, `IdentityAgent`,
`GlobalKnownHostsFile` and certificates, such as a key's `-cert.pub` file. It also includes `Match`,
with `localnetwork`, `command`, `sessiontype` and `version` if your `ssh` knows them. A user or a
port in the target's address overrides the configuration. These are the differences:

- `BatchMode` is always on, for jump hosts too.
- `StrictHostKeyChecking no` acts as `accept-new`, so a changed or revoked key is always refused.
- `ConnectTimeout` defaults to 20 s. A whole login may take three times that, and 60 s more for an
  agent to sign.
- `ServerAliveInterval` defaults to 10 s. The connection is lost after `ServerAliveCountMax`
  intervals without an answer.
- `ControlMaster`, `ControlPath`, `ControlPersist`, `RemoteCommand`, `RequestTTY`, `SendEnv` and all
  forwarding are ignored.
- If `$HOME` is not the home folder of the passwd entry, its `.ssh/config` is used, and `~` means
  `$HOME` in `IdentityFile`, `CertificateFile` and `UserKnownHostsFile`.

`ssh` refuses to run under a UID with no passwd entry, as in some containers. It is then given one
through nss_wrapper if that is installed, and otherwise through `unshare`. Under `unshare`, it
refuses included config files that belong to root.
"""

import ctypes
import glob
import os
import pwd
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import TransportError

_ADDRESS = re.compile(
    r"(?:ssh://)?(?:(?P<user>\w[\w.@+-]*)@)?"
    r"(?:(?P<host>\w[\w.-]*)|\[(?P<ipv6>[0-9A-Fa-f:.]+)\])(?::(?P<port>\d{1,5}))?/?",
    re.ASCII,
)
_MAX_JUMPS = 8
_CONFIG_SECONDS = 60
_CONNECT_SECONDS = 20
_ALIVE_SECONDS = 10
_AGENT_SECONDS = 60
"""An agent may ask its owner before it signs."""
_SYSTEM_CONFIG = "/etc/ssh/ssh_config"
_NSS_WRAPPER = "libnss_wrapper.so"
_HOME_PREFIX = re.compile(r"^(~|%d)(?=/)")
_UNATTENDED = {
    "batchmode": "yes",
    "loglevel": "DEBUG1",  # the first level that names the host's key and the keys that were tried
    "clearallforwardings": "yes",
    "controlpersist": "no",
    "forkafterauthentication": "no",
    "remotecommand": "none",
}


@dataclass(frozen=True)
class SshAddress:
    """The parts of `ssh://[user@]host[:port]`."""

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


@dataclass(frozen=True)
class SshCommand:
    """The command that logs in to one host."""

    program: list[str]
    """`ssh` and its options, without the host."""
    route: list[SshAddress]
    """The jump hosts in order, and then the host itself."""
    login_seconds: float
    """How long all of these logins may take together."""

    def argv(self, *options: str) -> list[str]:
        return [*self.program, *options, "--", self.route[-1].host]


def ssh_command(address: SshAddress, folder: Path) -> SshCommand:
    """Build the login command. It needs the files that this writes to the private `folder`."""
    if not (ssh := shutil.which("ssh")):
        raise TransportError(f"{address} needs the `ssh` command. Install an OpenSSH client")
    home = os.path.expanduser("~")  # noqa: PTH111
    try:
        own_home, launcher = pwd.getpwuid(os.getuid()).pw_dir, []
    except KeyError:
        own_home, launcher = home, _account_launcher(home, folder)
    if Path(own_home) == Path(home):
        return _Builder(launcher, [ssh], None).build(address)
    # ssh takes its home from the passwd entry, and with -F it skips the system's file.
    files = (f"{home}/.ssh/config", _SYSTEM_CONFIG)
    lines = "".join(f"Include {_quoted(glob.escape(file))}\n" for file in files)
    (folder / "config").write_bytes(os.fsencode(lines))
    return _Builder(launcher, [ssh, "-F", str(folder / "config")], home).build(address)


def messages(log: str) -> str:
    """The last messages in ssh's log, without its debugging output."""
    noise = r"debug\d|OpenSSH_|@|Authenticated to|Transferred:|Bytes per second|\s*$"
    lines = [line.strip() for line in log.splitlines() if not re.match(noise, line)]
    return "; ".join(line.removesuffix(".") for line in lines[-5:])


@dataclass(frozen=True)
class _Builder:
    launcher: list[str]
    ssh: list[str]
    home: str | None
    """$HOME, if it is not the home that ssh would use."""

    def build(
        self, address: SshAddress, via: Sequence[SshAddress] = (), depth: int = 0
    ) -> SshCommand:
        if depth > _MAX_JUMPS:
            raise TransportError(f"the jump hosts of {address} form a loop")
        program = [*self.ssh, "-T"]
        program += ["-l", address.user] if address.user else []
        program += ["-p", str(address.port)] if address.port else []
        shown, log = self._read_config(program, address)
        config = dict(shown)
        timeout = config["connecttimeout"]
        seconds = int(timeout) if timeout not in ("none", "0") else _CONNECT_SECONDS
        # An older ssh would refuse an option that it does not list.
        options = [f"{key}={value}" for key, value in _UNATTENDED.items() if key in config]
        options.append(f"ConnectTimeout={seconds}")
        if config["serveraliveinterval"] == "0":
            options.append(f"ServerAliveInterval={_ALIVE_SECONDS}")
        if config["stricthostkeychecking"] == "false":  # which would also accept a changed key
            options.append("StrictHostKeyChecking=accept-new")
        if self.home:
            options += _in_home(self.home, shown, log)
        route, login_seconds = [address], 3 * seconds + _AGENT_SECONDS
        # As ssh does for ProxyJump, except that each jump host gets the options above too.
        if jumps := via or _jumps(address, config):
            jump = self.build(jumps[-1], jumps[:-1], depth + 1)
            argv = [word.replace("%", "%%") for word in jump.argv("-S", "none")]
            proxy = shlex.join([*argv[:-2], "-W", "[%h]:%p", *argv[-2:]])
            options += [f"ProxyCommand={proxy}", "ProxyUseFdpass=no"]
            route, login_seconds = [*jump.route, address], login_seconds + jump.login_seconds
        program += [f"-o{option}" for option in options]
        return SshCommand([*(() if depth else self.launcher), *program], route, login_seconds)

    def _read_config(
        self, program: list[str], address: SshAddress
    ) -> tuple[list[tuple[str, str]], str]:
        """The settings that `ssh -G` prints, and its log."""
        argv = [*self.launcher, *program, "-vvvG", "--", address.host]
        try:
            ended = subprocess.run(argv, input=b"", capture_output=True, timeout=_CONFIG_SECONDS)
        except subprocess.TimeoutExpired:
            raise TransportError(
                f"`ssh -G {address.host}` did not end in {_CONFIG_SECONDS} s. "
                "Look for a `Match exec` in the SSH config"
            ) from None
        shown, log = re.findall(r"(?m)^(\w+) (.*)", os.fsdecode(ended.stdout)), ended.stderr
        if not shown:
            text = messages(log.decode(errors="replace"))
            if self.launcher:
                text += (
                    f". UID {os.getuid()} has no passwd entry, which ssh needs. "
                    "Add one, or install nss_wrapper"
                )
            raise TransportError(f"cannot read the SSH config for {address}: {text}")
        return shown, os.fsdecode(log)


def _jumps(address: SshAddress, config: dict[str, str]) -> list[SshAddress]:
    tokens = {"h": config["hostname"], "n": address.host, "p": config["port"], "r": config["user"]}
    text = re.sub("%([hnpr])", lambda found: tokens[found[1]], config.get("proxyjump", ""))
    try:
        return [SshAddress.parse(jump) for jump in text.split(",") if jump]
    except ValueError as error:
        raise TransportError(f"in the SSH config, ProxyJump of {address.host}: {error}") from None


def _in_home(home: str, shown: list[tuple[str, str]], log: str) -> list[str]:
    """Options that make ssh look for keys and known hosts under `home`."""

    def moved(path: str) -> str:
        return _quoted(_HOME_PREFIX.sub(lambda _: home.replace("%", "%%"), path))

    options = [f"{k}={moved(v)}" for k, v in shown if k in ("identityfile", "certificatefile")]
    # These are shown expanded. Only the log says how they were written.
    expansions = re.findall(r"expanded UserKnownHostsFile '(.*)' -> '(.*)'", log)
    written = {after: before for before, after in expansions}
    files = re.split(r" (?=[/~])", dict(shown).get("userknownhostsfile", "none"))
    paths = [written.get(file, file.replace("%", "%%")) for file in files]
    if any(map(_HOME_PREFIX.match, paths)):
        options.append(f"UserKnownHostsFile={' '.join(map(moved, paths))}")
    return options


def _quoted(word: str) -> str:
    return '"{}"'.format(word.replace("\\", "\\\\").replace('"', '\\"'))


def _account_launcher(home: str, folder: Path) -> list[str]:
    """The words that start ssh with a passwd entry of its own, as it will not run without one."""
    name = os.environ.get("LOGNAME") or os.environ.get("USER") or f"uid{os.getuid()}"
    passwd = folder / "passwd"
    passwd.write_bytes(os.fsencode(f"{name}:x:{os.getuid()}:{os.getgid()}::{home}:/bin/sh\n"))
    with suppress(OSError):
        ctypes.CDLL(_NSS_WRAPPER)  # only to learn whether it is installed
        files = [f"NSS_WRAPPER_PASSWD={passwd}", "NSS_WRAPPER_GROUP=/etc/group"]
        return ["env", f"LD_PRELOAD={_NSS_WRAPPER}", *files]
    # The mount is seen only in this namespace, and the user gains no rights outside it.
    namespace = ["env", "unshare", "--map-current-user", "--keep-caps", "--mount"]
    return [
        *namespace,
        "/bin/sh",
        "-c",
        'mount -n --bind "$0" /etc/passwd && exec "$@"',
        str(passwd),
    ]
