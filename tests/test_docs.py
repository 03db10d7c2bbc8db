import re
import shlex

import click
import pytest

from seatrial.console.cli import seatrial
from seatrial.console.cli.commands.run import command as run_command
from seatrial.engine.frontend.request import Request
from seatrial.engine.frontend.settings import GENERAL
from seatrial.scenarios.nemoclaw import pack
from support import BASELINE, REPO

PAGES = [REPO / "README.md", *sorted((REPO / "docs").glob("*.md"))]
COMMANDS = (REPO / "docs/commands.md").read_text()
EXAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"(?s)```py(?:thon)?\n(.*?)```", page.read_text()))
    if 'Scenario("mine__' in code
]


@pytest.mark.slow
@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_pack_passes(user, code):
    file = user.write("mine.py", code)
    target = "rehearsal" if "nemoclaw" in code else "local"
    (user.folder / "scripts").mkdir()
    user.write("scripts/health.sh", "echo 'PASS: gateway.up'\n")
    command = "plan" if "Checklist(" in code else "run"  # a checklist needs a tester
    assert user(command, "mine__*", "--pack", file, "--target", target).code == 0


def command_lines(block):
    lines = [shlex.split(line, comments=True) for line in block.replace("\\\n", "").splitlines()]
    return [words[words.index("seatrial") + 1 :] for words in lines if "seatrial" in words[:2]]


BLOCKS = [
    pytest.param(command_lines(block), id=f"{page.stem}-{number}")
    for page in PAGES
    for number, block in enumerate(re.findall(r"(?s)```sh\n(.*?)```", page.read_text()))
    if command_lines(block) and page.stem != "tutorial"  # test_tutorial.py runs those
]


def needs_a_real_product(words):
    return any(re.match(r"--install|--all|(hermes|openclaw-2)__", word) for word in words)


def is_rehearsed(words):
    rehearsed = "--fault" in words or any(word.startswith("rehearsal") for word in words)
    return rehearsed and not needs_a_real_product(words)


@pytest.mark.parametrize("lines", BLOCKS)
def test_example_commands_parse_and_name_scenarios(lines, engine):
    for words in lines:
        command = seatrial
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command, words = command.get_command(None, words[0]), words[1:]
        given = command.make_context("seatrial", words).params
        if (given.get("selection") or given.get("where")) and not given.get("packs"):
            assert Request(selection=given["selection"], where=given["where"]).entries()


@pytest.mark.slow
@pytest.mark.parametrize("lines", [b for b in BLOCKS if any(map(is_rehearsed, b.values[0]))])
def test_examples_that_need_no_real_product_run(user, lines):
    for words in lines:
        if not (needs_a_real_product(words) or words[:2] == ["prove", "--where"]):
            broken = words[:1] == ["run"] and "--fault" in words
            consent = ["--yes"] if words[:1] == ["apply"] else []
            assert user(*words, *consent).code == int(broken), words
    assert user("clean", "--target", "rehearsal://lab").code == 0


def test_the_example_settings_load(user):
    user.write("seatrial.toml", re.search(r"(?s)```toml\n(.*?)```", COMMANDS)[1])
    ran = user("doctor", BASELINE, "--target", "scratch")
    assert ran.code == 0
    assert ran.stderr == ""


def test_every_option_and_setting_is_described():
    shown = [item for item in run_command.params if not getattr(item, "hidden", True)]
    options = {name for item in shown for name in item.opts}
    settings = {f"`{setting.key}`" for setting in (*GENERAL, *pack.settings)}
    assert [name for name in options | settings if name not in COMMANDS] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / name if name else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
