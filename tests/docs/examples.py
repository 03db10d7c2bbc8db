"""Reads the examples of a page of the manual, and follows them as a reader would.

- A `sh` block is run line by line. A line must exit 0, unless it ends in `# exits N`.
- A `sh` block whose first line starts with `# Needs` is only parsed.
- A `text` block that follows a `sh` block is its output, in which `...` matches any text.
- A `diff` block changes the file that the paragraph before it names.
- Any other block is saved as the file that the paragraph before it names.
"""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support import REPO, SEATRIAL

PAGES = [REPO / "README.md", REPO / "CONTRIBUTING.md", *sorted(REPO.glob("docs/*.md"))]


@dataclass
class Block:
    language: str
    text: str
    introduction: str

    @property
    def is_run(self):
        return self.language == "sh" and not self.text.startswith("# Needs ")

    @property
    def file(self):
        names = re.findall(r"`([\w./-]+\.(?:py|toml|ya?ml|md|sh))`", self.introduction)
        assert names, f"The paragraph must name the example's file: {self.introduction}"
        return names[-1]


def blocks_of(page):
    found = re.findall(r"(?s)(.*?)```(\w+)\n(.*?)```", page.read_text())
    return [Block(kind, text, before.strip().split("\n\n")[-1]) for before, kind, text in found]


def follow(page, user):
    printed = None
    for block in blocks_of(page):
        if block.language == "sh":
            lines = block.text.splitlines()
            printed = "".join(_run(line, user) for line in lines) if block.is_run else None
        elif block.language == "text":
            assert printed is None or _lines_missing(block.text, printed) == [], printed
        else:
            _save(block, user)


def _run(line, user):
    if assigned := re.fullmatch(r"(\w+)=\$\((.*)\)", line):
        user.env[assigned[1]] = _run(assigned[2], user).strip()
        return ""
    env = user.env | {"PATH": f"{Path(SEATRIAL).parent}:{user.env['PATH']}"}
    ran = subprocess.run(
        line,
        shell=True,
        cwd=user.folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    expected = re.search(r"# exits (\d+)$", line)
    assert ran.returncode == (int(expected[1]) if expected else 0), f"{line}\n{ran.stdout}"
    return ran.stdout


def _lines_missing(shown, printed):
    """A page may wrap and indent the output differently."""
    patterns = {
        line: ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
        for line in shown.splitlines()
    }
    words = " ".join(printed.split())
    return [line for line, pattern in patterns.items() if not re.search(pattern, words)]


def _save(block, user):
    file = user.folder / block.file
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(_patched(file, block.text) if block.language == "diff" else block.text)
    if file.name == "seatrial.toml":
        listed = user("list", "--json")
        assert (listed.code, listed.stderr) == (0, "")


def _patched(file, diff):
    text = file.read_text()
    for hunk in diff.split("\n\n"):
        old, new = ("\n".join(re.findall(f"(?m)^[ {sign}](.*)", hunk)) for sign in "-+")
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text
