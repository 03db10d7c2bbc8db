"""What programs may rely on. `interface.txt` only gains lines, with SEATRIAL_APPROVE=1."""

import inspect
from enum import Enum
from pathlib import Path

import click

from seatrial import engine
from seatrial.console.cli import seatrial
from seatrial.engine.journal.exit_code import Exit
from support import approve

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


def test_nothing_that_was_public_is_gone_and_all_that_is_public_is_pinned():
    present = {*command_lines(seatrial, "seatrial"), *api_lines("Exit", Exit)}
    present |= {line for name in engine.__all__ for line in api_lines(name, getattr(engine, name))}
    assert sorted(set(PINNED.read_text().splitlines()) - present) == []
    approve(PINNED, "".join(f"{line}\n" for line in sorted(present)))
