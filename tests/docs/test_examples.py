"""Runs the manual's examples. Those that need a key or a real product are only parsed."""

import os
import re
import shlex
from pathlib import Path

import click
import pytest
import yaml

from docs.examples import PAGES, blocks_of, follow
from seatrial.console.cli import seatrial
from seatrial.engine.frontend.request import Request
from support import REPO

NEED_REAL_PROGRAMS = {"quickstart-pack", "quickstart-extensions", "exploring"}
NEED_NOTHING = [
    page
    for page in PAGES
    if page.stem not in NEED_REAL_PROGRAMS
    and any(b.is_run or b.language not in ("sh", "text") for b in blocks_of(page))
]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


@pytest.fixture
def redis(user, parts):
    for name in ("redis-server", "redis-cli"):
        libraries = shlex.quote(parts.env["LD_LIBRARY_PATH"])
        user.install(name, f'LD_LIBRARY_PATH={libraries} exec {parts.program(name)} "$@"')


@pytest.fixture
def codex(user):
    if "SEATRIAL_REAL_HOSTS" not in os.environ:
        pytest.skip("`make test-real` provides the agent hosts")
    hosts = Path(os.environ["SEATRIAL_REAL_HOSTS"])
    user.env["PATH"] = f"{hosts}/codex/node_modules/.bin:{hosts}/tools/bin:{user.env['PATH']}"


@pytest.mark.slow
@pytest.mark.parametrize("page", NEED_NOTHING, ids=lambda page: page.stem)
def test_the_examples_do_what_the_page_says(page, user):
    follow(page, user)
    assert user.leftovers() == []


@pytest.mark.real
def test_the_quick_start_for_packs_works_and_so_does_its_workflow(user, redis):
    follow(REPO / "docs/quickstart-pack.md", user)
    assert user.leftovers() == []
    workflow = yaml.safe_load((user.folder / ".github/workflows/seatrial.yaml").read_text())
    steps = workflow["jobs"]["seatrial"]["steps"]
    assert "redis-server" in steps[1]["run"]
    assert user("run", *shlex.split(steps[2]["with"]["scenarios"])).code == 0


@pytest.mark.real
def test_the_walk_finds_what_its_page_says(user, redis):
    follow(REPO / "docs/exploring.md", user)
    assert user.leftovers() == []


@pytest.mark.real
def test_the_quick_start_for_extensions_works(user, codex):
    follow(REPO / "docs/quickstart-extensions.md", user)
    assert user.leftovers() == []


@each_page
def test_the_commands_that_are_not_run_parse_and_name_scenarios(page, engine):
    unrun = (b.text for b in blocks_of(page) if b.language in ("sh", "yaml") and not b.is_run)
    for line in re.findall(r"(?m)^[ -]*seatrial (.*)", "\n".join(unrun)):
        command, words = subcommand(shlex.split(line, comments=True))
        given = command.make_context("seatrial", words).params
        if given.get("selection") or given.get("where"):
            assert Request(selection=given["selection"], where=given["where"]).entries()


@each_page
def test_the_commands_in_sentences_exist_with_their_options(page):
    for line in re.findall(r"`seatrial ([^`]+)`", page.read_text()):
        command, words = subcommand(line.split())
        known = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if word.startswith("-")} <= known, line
    targets = re.findall(r"(?m)^([\w-]+):", (REPO / "Makefile").read_text())
    assert set(re.findall(r"(?m)(?:`|^)make ([\w-]+)(?:`| +#)", page.read_text())) <= set(targets)


def subcommand(words):
    command = seatrial
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command, words = command.get_command(None, words[0]), words[1:]
    assert command
    return command, words
