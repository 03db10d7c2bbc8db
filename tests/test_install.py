"""seatrial as users get it: installed outside the checkout, from what is committed."""

import subprocess
import sys
import zipfile

import pytest

from support import BASELINE, REPO

pytestmark = pytest.mark.install


def call(*argv, **options):
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_baseline(user, tmp_path, source):
    programs = tmp_path / "venv/bin"
    call(sys.executable, "-m", "venv", programs.parent)
    wanted = f"git+{REPO.as_uri()}"
    if source == "wheel":
        call(programs / "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, wanted)
        [wanted] = tmp_path.glob("*.whl")
        tops = {name.split("/")[0] for name in zipfile.ZipFile(wanted).namelist()}
        assert {top for top in tops if not top.endswith(".dist-info")} == {"seatrial"}
    call(
        programs / "pip",
        "install",
        "--quiet",
        "--no-compile",
        "-c",
        REPO / "constraints.txt",
        wanted,
    )
    command = (programs / "seatrial", "run", BASELINE, "--target", "rehearsal")
    assert "Result: PASS" in call(*command, cwd=user.folder, env=user.env)
    if source == "wheel":
        call(programs / "pip", "install", "--quiet", "-c", REPO / "constraints.txt", "pytest")
        command = (programs / "pytest", "--seatrial", BASELINE, "--collect-only", "-q")
        assert ".py::ubuntu-repo-docker__cloud-nvidia-openclaw::" in call(
            *command, cwd=user.folder, env=user.env
        )
