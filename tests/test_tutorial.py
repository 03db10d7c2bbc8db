"""Follows docs/tutorial.md and docs/exploring.md, with a real Redis."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from support import REPO, SEATRIAL

PAGE = (REPO / "docs/tutorial.md").read_text()
BLOCKS = re.findall(r"(?s)(.*?)```(\w+)\n(.*?)```", PAGE)

pytestmark = pytest.mark.real


@pytest.fixture
def shell(user, parts):
    for name in ("redis-server", "redis-cli"):
        libraries = shlex.quote(parts.env["LD_LIBRARY_PATH"])
        user.install(name, f'LD_LIBRARY_PATH={libraries} exec {parts.program(name)} "$@"')
    env = user.env | {"PATH": f"{Path(SEATRIAL).parent}:{user.env['PATH']}"}
    return lambda line: subprocess.run(
        line, shell=True, cwd=user.folder, env=env, capture_output=True, text=True
    )


def patched(text, diff):
    for hunk in diff.split("\n\n"):
        old, new = ("\n".join(re.findall(f"(?m)^[ {sign}](.*)", hunk)) for sign in "-+")
        assert text.count(old) == 1
        text = text.replace(old, new)
    return text


def test_the_tutorial_does_what_it_says(user, shell):
    printed, file = "", None
    for before, language, text in BLOCKS:
        if named := re.findall(r"`([\w./-]+\.(?:py|toml|yaml))`", before):
            file = user.folder / named[-1]
        if language == "sh":
            printed = ""
            for line in text.splitlines():
                ran = shell(line)
                assert ran.returncode == line.endswith("# exits 1"), ran.stdout + ran.stderr
                printed += ran.stdout
        elif language == "text":
            assert [line for line in text.splitlines() if line not in printed] == []
        elif language == "diff":
            file = file if file.suffix == ".yaml" else user.folder / "e2e/cache.py"
            file.write_text(patched(file.read_text(), text))
        else:
            file.parent.mkdir(exist_ok=True)
            file.write_text(text)
    assert user.leftovers() == []
    steps = yaml.safe_load(file.read_text())["jobs"]["seatrial"]["steps"]
    assert "redis-server" in steps[1]["run"]
    assert shell(f"seatrial run {steps[2]['with']['scenarios']}").returncode == 0


def test_the_exploration_page_finds_what_it_says(user, shell):
    page = (REPO / "docs/exploring.md").read_text()
    pack = re.search(r"(?s)```python\n(.*?)```", page)[1]
    assert len(pack.splitlines()) < 60
    user.write("redis.py", pack)
    for line in re.search(r"(?s)```sh\n(.*?)```", page)[1].splitlines():
        assert shell(line).returncode == 0, line
    user.write("redis.py", pack.replace('"--appendonly", "yes"', '"--appendonly", "no"'))
    ran = shell("seatrial run redis__explore --pack redis.py")
    assert "but key changed" in ran.stdout
    assert "From a fresh start, this fails too: start; set; " in ran.stdout
    assert user.leftovers() == []
