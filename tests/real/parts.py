"""A real sshd, Docker engine and `openshell`, inside the namespaces of `make test-real`."""

import io
import os
import shlex
import shutil
import socket
import subprocess
import tarfile
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import docker
import pytest

from seatrial.clients.targets import LocalTarget
from support import wait_until

USER, UID = "tester", 54321


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SEATRIAL_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No skip is allowed: {report.longrepr}"
    return report


class Parts:
    def __init__(self, fetched, scratch):
        self.fetched, self.scratch = fetched, scratch
        self.root = fetched / "root"
        libraries = [*self.root.glob("usr/lib/*-linux-gnu"), *self.root.glob("lib/*-linux-gnu")]
        folders = [self.root / name for name in ("usr/sbin", "usr/bin", "sbin", "bin")]
        self.env = {
            "PATH": ":".join([*map(str, folders), "/usr/sbin:/usr/bin:/sbin:/bin"]),
            "LD_LIBRARY_PATH": ":".join(map(str, libraries)),
        }

    def program(self, name):
        return shutil.which(name, path=self.env["PATH"])

    def run(self, *argv, **env):
        subprocess.run(argv, env=self.env | env, check=True, capture_output=True)

    @contextmanager
    def daemon(self, name, *arguments, ready):
        log = Path(tempfile.mkdtemp(dir=self.scratch)) / f"{name}.log"
        with log.open("wb") as file:
            argv = [self.program(name), *arguments]
            process = subprocess.Popen(argv, env=self.env, stdout=file, stderr=file)
        try:
            wait_until(lambda: process.poll() is not None or ready())
            assert process.poll() is None, log.read_text()
            yield log, process
        finally:
            process.terminate()
            process.wait()

    def key(self, path, kind="ed25519", passphrase=""):
        self.run("ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-f", path)
        return " ".join(Path(f"{path}.pub").read_text().split()[:2])


@pytest.fixture(scope="session")
def parts():
    if "SEATRIAL_REAL_PARTS" not in os.environ:
        pytest.skip("`make test-real` provides the real programs")
    with fetched_parts() as fetched:
        yield fetched


@contextmanager
def fetched_parts():
    # Where another user can read it, and short enough for a socket's path.
    scratch = Path(tempfile.mkdtemp(prefix="seatrial-real-", dir="/tmp"))
    scratch.chmod(0o755)
    yield Parts(Path(os.environ["SEATRIAL_REAL_PARTS"]), scratch)
    shutil.rmtree(scratch)


@pytest.fixture(scope="session")
def openshell(parts):
    """The words that start it, with a newer C library if this machine's is too old."""
    loaders = list(parts.fetched.glob("glibc/*/sysroot/lib64/ld-linux-*.so.2"))
    argv = [word for path in loaders for word in (path, "--library-path", path.parent)]
    argv.append(parts.fetched / "openshell")
    if subprocess.run([*argv, "--version"], capture_output=True).returncode:
        pytest.skip("openshell needs glibc 2.39, or micromamba to fetch it")
    return argv


@pytest.fixture(scope="session")
def docker_host(parts):
    with docker_engine(parts) as (host, _):
        yield host


@contextmanager
def docker_engine(parts):
    folder = Path(tempfile.mkdtemp(dir=parts.scratch))
    folder.chmod(0o755)
    (folder / "daemon.json").write_text("{}")
    host = f"unix://{folder}/docker.sock"
    options = ["--config-file", folder / "daemon.json", "--host", host, "--group", str(UID)]
    options += ["--data-root", folder / "data", "--exec-root", f"/run/{folder.name}"]
    options += ["--pidfile", folder / "pid"]
    options += ["--iptables=false", "--ip-forward=false", "--ip-masq=false"]
    if Path("/etc/docker").is_dir():  # an old engine keeps a key there
        parts.run("mount", "-t", "tmpfs", "tmpfs", "/etc/docker")

    def answers():
        with suppress(docker.errors.DockerException), docker.APIClient(host) as api:
            return api.ping()

    with parts.daemon("dockerd", *options, ready=answers) as (_, process):
        yield host, process


class Containers:
    """Of two kinds: BusyBox alone, and this machine's own programs."""

    def __init__(self, parts, host):
        self.client = docker.DockerClient(host)
        self.made = []
        busybox = parts.program("busybox")
        applets = subprocess.check_output([busybox, "--list"], text=True).split()
        links = {f"bin/{name}": "busybox" for name in applets if name != "busybox"}
        self._import("busybox", links, {"bin/busybox": busybox})
        self._import("userland", {name: f"usr/{name}" for name in ("bin", "lib", "lib64")}, {})

    def _import(self, name, links, files):
        data = io.BytesIO()
        with tarfile.open(fileobj=data, mode="w") as archive:
            scratch = tarfile.TarInfo("tmp")
            scratch.type, scratch.mode = tarfile.DIRTYPE, 0o1777
            archive.addfile(scratch)
            for path, source in files.items():
                archive.add(source, path)
            for path, target in links.items():
                link = tarfile.TarInfo(path)
                link.type, link.linkname = tarfile.SYMTYPE, target
                archive.addfile(link)
        self.client.api.import_image_from_data(data.getvalue(), name)

    def start(self, image, **options):
        shared = ["/usr", "/etc/alternatives"] if image == "userland" else []
        container = self.client.containers.run(
            image,
            ["sleep", "9999"],
            detach=True,
            user=str(UID),
            environment={"HOME": "/tmp", "PATH": "/opt/of-the-image:/usr/bin:/bin"},
            volumes=[f"{path}:{path}:ro" for path in shared],
            **options,
        )
        self.made.append(container)
        return container


@pytest.fixture(scope="session")
def containers(parts, docker_host):
    made = Containers(parts, docker_host)
    yield made
    for container in made.made:
        container.remove(force=True)


@pytest.fixture(scope="session")
def account(parts):
    return make_account(parts)


@pytest.fixture
def shell_account(parts, account):
    """Gives the user another shell, and a new home with those files."""
    passwd = parts.scratch / "passwd"
    usual = passwd.read_text()

    def change(shell, files):
        home = Path(tempfile.mkdtemp(dir=parts.scratch))
        for name, text in files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(f"{text}\n")
        parts.run("chown", "-R", f"{UID}:{UID}", home)
        # A copy, since the user may not be able to reach the fetched one.
        program = home / shell
        shutil.copy(parts.program("busybox" if shell == "ash" else shell), program)
        for library in parts.root.glob("usr/lib/*-linux-gnu/libpcre2-32*"):
            shutil.copy(library, home)
        passwd.write_text(usual.replace(f"{account}:/bin/bash", f"{home}:{program}"))
        return home

    yield change
    passwd.write_text(usual)


def make_account(parts):
    """A user who exists only in these namespaces, and whose login prints a greeting."""
    home = parts.scratch / "home"
    (home / "bin").mkdir(parents=True)
    shutil.copy(parts.program("docker"), home / "bin")
    (home / ".bashrc").write_text("echo Welcome; echo 'to the machine' >&2\n")
    (home / ".profile").write_text('echo "No mail."; PATH=$HOME/bin:$PATH\n')
    os.chown(home, UID, UID)
    passwd = parts.scratch / "passwd"
    users = ["root:x:0:0::/root:/bin/sh", "sshd:x:54320:54320::/run/sshd:/bin/false"]
    passwd.write_text("\n".join([*users, f"{USER}:x:{UID}:{UID}::{home}:/bin/bash\n"]))
    parts.run("mount", "--bind", passwd, "/etc/passwd")
    Path("/run/sshd").mkdir(mode=0o755)
    return home


class Server:
    """One sshd. It has two host keys, and lets in the holder of one key."""

    def __init__(self, parts, *settings):
        self.parts = parts
        self.folder = Path(tempfile.mkdtemp(dir=parts.scratch))
        self.folder.chmod(0o755)
        [self.port] = LocalTarget().free_ports(1)
        self.host_keys = {k: parts.key(self.folder / k, k) for k in ("ed25519", "ecdsa")}
        self.identity = self.folder / "client"
        parts.key(self.identity)
        self.authorized = self.folder / "client.pub"
        self.settings = [
            *settings,
            f"ListenAddress 127.0.0.1:{self.port}",
            f"AuthorizedKeysFile {self.authorized}",
            *(f"HostKey {self.folder / kind}" for kind in self.host_keys),
            *("PidFile none", "StrictModes no", "UsePAM no", "PasswordAuthentication no"),
        ]

    @contextmanager
    def running(self):
        options = [word for setting in self.settings for word in ("-o", setting)]
        with self.parts.daemon("sshd", "-De", "-f", "/dev/null", *options, ready=self._listens) as (
            self.log,
            _,
        ):
            yield self

    def _listens(self):
        return LocalTarget().port_is_open(self.port)

    @property
    def logins(self):
        return self.log.read_text().count("Accepted publickey")

    def add_to_config(self, home, name, *settings, port=None, known=True):
        """Add this server to the SSH config of the user with that home."""
        port = port or self.port
        (home / ".ssh").mkdir(exist_ok=True)
        own = ["HostName 127.0.0.1", f"Port {port}", f"User {USER}"]
        if not any(setting.startswith("Identity") for setting in settings):
            own.append(f"IdentityFile {shlex.quote(str(self.identity))}")
        with (home / ".ssh/config").open("a") as file:
            file.write("\n  ".join([f"Host {name}", *settings, *own]) + "\n")
        if known:
            with (home / ".ssh/known_hosts").open("a") as file:
                file.write(f"[127.0.0.1]:{port} {self.host_keys['ed25519']}\n")


@pytest.fixture(scope="session")
def sshd(parts, account):
    with Server(parts).running() as server:
        yield server


class TcpRelay:
    """A TCP relay that can be cut, or can go silent."""

    def __init__(self, to_port):
        self.is_silent = False
        self._sockets = []
        self._listener = LocalTarget().listen("127.0.0.1", lambda near: self._join(near, to_port))
        self.port = self._listener.port

    def _join(self, near, to_port):
        with socket.create_connection(("127.0.0.1", to_port)) as far:
            self._sockets += [near, far]
            threading.Thread(target=self._copy, args=(far, near), daemon=True).start()
            self._copy(near, far)

    def _copy(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(2**16):
                if not self.is_silent:
                    sink.sendall(data)
        with suppress(OSError):  # also after a reset, or the server would keep the connection
            if self.is_silent:  # the other side does not hear of the end either
                self._sockets.append(sink.dup())
            else:
                sink.shutdown(socket.SHUT_RDWR)

    def cut(self):
        """New connections still get through."""
        while self._sockets:
            with suppress(OSError):
                self._sockets.pop().shutdown(socket.SHUT_RDWR)

    def unplug(self):
        self._listener.close()
        self.cut()


@pytest.fixture
def tcp_relay(sshd):
    relay = TcpRelay(sshd.port)
    yield relay
    relay.unplug()
