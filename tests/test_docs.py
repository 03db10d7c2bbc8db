import re

import pytest

from seatrial.console.cli.run_command import command as run_command
from seatrial.console.keys import KEYS
from seatrial.console.settings import GENERAL
from seatrial.scenarios.nemoclaw import pack
from support import BASELINE, REPO

PAGES = [REPO / "README.md", *sorted((REPO / "docs").glob("*.md"))]
COMMANDS = (REPO / "docs/commands.md").read_text()
EXAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"(?s)```python\n(.*?)```", page.read_text()))
    if "pack = " in code
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_pack_passes(operator, code):
    file = operator.write("mine.py", code)
    assert operator("run", "mine__*", "--pack", file, "--target", "rehearsal").code == 0


def test_the_example_settings_load(operator):
    operator.write("seatrial.toml", re.search(r"(?s)```toml\n(.*?)```", COMMANDS)[1])
    ran = operator("doctor", BASELINE, "--target", "scratch")
    assert (ran.code, ran.stderr) == (0, "")


def test_every_option_and_setting_is_described():
    shown = [item for item in run_command.params if not getattr(item, "hidden", True)]
    options = {name for item in shown for name in item.opts}
    settings = {f"`{setting.key}`" for setting in (*GENERAL, *pack.settings)}
    assert [name for name in options | settings if name not in COMMANDS] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_key_is_described():
    page = (REPO / "docs/console.md").read_text()
    assert [name for name in KEYS if f"`{name}`" not in page] == []
