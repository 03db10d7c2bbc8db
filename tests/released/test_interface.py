"""Every name that the manual has shown keeps working. SEATRIAL_APPROVE=1 pins new ones."""

import inspect
import re
from enum import Enum
from pathlib import Path

import click

from seatrial import engine
from seatrial.clients.hosts import Host
from seatrial.clients.nemoclaw import Clients, Instance
from seatrial.clients.wire import Recorder
from seatrial.console.cli import seatrial
from seatrial.engine import helpers, yaml_files
from seatrial.engine.journal.exit_code import Exit
from seatrial.scenarios.nemoclaw import clients
from support import REPO, approve

PINNED = Path(__file__).with_name("interface.txt")


def command_lines(command, words):
    yield words
    for parameter in command.params:
        if isinstance(parameter, click.Option) and not parameter.hidden:
            value = "" if parameter.is_flag else " VALUE"
            yield from (f"{words} {name}{value}" for name in parameter.opts)
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from command_lines(command.get_command(None, name), f"{words} {name}")


def parameter_lines(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, parameter in enumerate(parameters):
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            yield f"{name}({place}: {parameter.name})"
        else:
            yield f"{name}({parameter.name})"
    # A new parameter without a default changes this line, and so takes one away.
    needed = [p.name for p in parameters if p.default is p.empty and "VAR" not in p.kind.name]
    yield f"{name} needs {', '.join(needed) or 'nothing'}"


MADE_BY_THE_ENGINE = (engine.Context, engine.Expectation, engine.Target, engine.Attempts)


def api_lines(name, thing):
    yield name
    if inspect.isfunction(thing):
        yield from parameter_lines(name, thing)
    elif inspect.isclass(thing) and issubclass(thing, Enum):
        yield from (f"{name}.{member.name} = {member.value}" for member in thing)
    elif inspect.isclass(thing) and not issubclass(thing, BaseException):
        if thing not in MADE_BY_THE_ENGINE:
            yield from parameter_lines(name, thing)
        for member, value in inspect.getmembers(thing):
            is_method = inspect.isfunction(value) or isinstance(value, property)
            if is_method and not member.startswith("_"):
                yield from api_lines(f"{name}.{member}", value)


def present_lines():
    lines = {*command_lines(seatrial, "seatrial"), *(f"exit code {code:d}" for code in Exit)}
    for module in (engine, helpers, yaml_files):
        lines |= {x for name in module.__all__ for x in api_lines(name, getattr(module, name))}
    lines |= {Host.__name__, Recorder.__name__, "Recorder.serve" * hasattr(Recorder, "serve")}
    members = vars(Clients(None, Instance("sandbox", 8080, "/home")))
    return lines | {*api_lines("clients", clients), *(f"clients().{name}" for name in members)}


def words_of_manual(root):
    """Those in code spans and code blocks. The page on the architecture is not for users."""
    pages = {root / "README.md", *root.glob("docs/*.md")} - {root / "docs/architecture.md"}
    pages |= {root / f"docs/reference/{name}.md" for name in ("api", "commands")}
    code = (c for page in pages for c in re.findall(r"(?s)```.*?```|`[^`]+`", page.read_text()))
    return {word for text in code for word in re.findall(r"-{0,2}\w[\w-]*", text)}


def is_shown(line, words):
    # The manual offers all that `seatrial.engine` exports, and the enums' values are in reports.
    if line in engine.__all__ or " = " in line or line.startswith("exit code"):
        return True
    # A positional parameter is shown by its place. `ctx`, `target` and `expect` stand for classes.
    line = re.sub(r"\(\d+: \w+\)| needs .*| VALUE", "", line)
    line = re.sub(r"^(Context|Target|Expectation|CommandResult)\.", "", line)
    return set(re.findall(r"-{0,2}\w[\w-]*", line)) <= words


def test_what_was_shown_is_still_there_and_what_is_shown_is_pinned():
    present, pinned = present_lines(), set(PINNED.read_text().splitlines())
    assert sorted(pinned - present) == []
    words = words_of_manual(REPO)
    shown = {line for line in present if is_shown(line, words)}
    approve(PINNED, "".join(f"{line}\n" for line in sorted(pinned | shown)))


def test_every_export_has_a_docstring():
    exports = [getattr(m, name) for m in (engine, helpers, yaml_files) for name in m.__all__]
    defined = [each for each in exports if inspect.isclass(each) or inspect.isfunction(each)]
    # A dataclass without one is given its signature as a docstring.
    lacking = [
        x.__name__ for x in defined if not x.__doc__ or x.__doc__.startswith(x.__name__ + "(")
    ]
    assert lacking == []
