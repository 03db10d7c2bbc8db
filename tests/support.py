"""What the tests share: the command as users run it, and ways to look at what it left."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from seatrial.clients.targets.processes import list_processes

REPO = Path(__file__).parent.parent
SHARED = REPO.parent / "shared"
SEATRIAL = str(Path(sys.executable).with_name("seatrial"))

BASELINE = "ubuntu-repo-cloud-openclaw"
HERMES = "ubuntu-repo-cloud-hermes"
KEY_FREE = "ubuntu-repo-docker__openai-compatible-openclaw"
NEGATIVE = "ubuntu-no-docker-preflight-negative"

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="upstream's data files are not beside this checkout"
)


@dataclass
class Ran:
    code: int
    stdout: str
    stderr: str
    out: Path

    @property
    def result(self):
        return yaml.load((self.out / "reports/result.yaml").read_text(), yaml.CSafeLoader)

    @property
    def scenario(self):
        [scenario] = self.result["scenarios"]
        return scenario

    @property
    def folder(self):
        return self.out / "runs" / self.result["run_id"]

    def checks(self, verdict):
        return {c["id"]: c for c in self.scenario["checks"] if c["verdict"] == verdict}

    def everything_written(self):
        return "\n".join([self.stdout, self.stderr, text_under(self.out)])


class User:
    """Someone with a home and a working folder of their own, and nothing else in their shell."""

    def __init__(self, root):
        self.home, self.folder, self.tmp = root / "home", root / "work", root / "tmp"
        for folder in (self.home, self.folder, self.tmp):
            folder.mkdir(exist_ok=True)
        self.bin = root / "bin"
        self.out = self.folder / ".e2e"
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "XDG_CONFIG_HOME": str(self.home / ".config"),
            "XDG_STATE_HOME": str(root / "state"),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "DOCKER_HOST": "unix:///nonexistent/docker.sock",
        }

    def start(self, *arguments, cwd=None, stdout=subprocess.PIPE, **env):
        return subprocess.Popen(
            [SEATRIAL, *map(str, arguments)],
            cwd=cwd or self.folder,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, process):
        stdout, stderr = process.communicate(timeout=240)
        assert "Traceback" not in stderr
        return Ran(process.returncode, stdout, stderr, self.out)

    def __call__(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text, encoding="utf-8")
        return name

    def install(self, name, script):
        self.bin.mkdir(exist_ok=True)
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def leftovers(self):
        """Processes, machines, scratch folders and ledgers that any run of theirs left."""
        root = str(self.home.parent)
        state = Path(self.env["XDG_STATE_HOME"])
        return [
            *(p.arguments for p in list_processes() if p.mark and root in p.arguments),
            *self.tmp.glob("seatrial-*"),
            *self.home.glob(".seatrial-*"),
            *state.glob("seatrial/ledgers/*"),
        ]


def text_under(folder):
    return "\n".join(p.read_text(errors="replace") for p in folder.rglob("*") if p.is_file())


def is_alive(pid):
    return any(process.pid == int(pid) for process in list_processes())


def wait_until(condition):
    give_up = time.monotonic() + 90
    while not (value := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
    return value


def approve(path, text):
    """Compare with an approved file. SEATRIAL_APPROVE=1 renews the file first."""
    if os.environ.get("SEATRIAL_APPROVE"):
        path.write_text(text)
    assert text == path.read_text()
