"""The pages that come from the command line's help and from `seatrial retries`."""

import inspect
import re
import textwrap

import click

from seatrial.console.cli import seatrial
from seatrial.console.cli.commands.retries import markdown_page
from seatrial.engine.frontend import retry_inventory

from .catalog import bundled
from .markdown import anchor, bullets, plain, table


def commands():
    root = click.Context(seatrial, info_name="seatrial")
    found = list(_contexts(root))
    yield "# Commands"
    yield table(
        ["Command", "Purpose"],
        (
            [f"[`{each.info_name}`](#{anchor(each.command_path)})", _summary(each.command)]
            for each in found
            if each.parent is root
        ),
    )
    for context in found:
        command = context.command
        usage = [word for word in command.collect_usage_pieces(context) if word != "[OPTIONS]"]
        yield f"## `{context.command_path}`"
        yield f"```text\n{' '.join([context.command_path, *usage])}\n```"
        yield from map(_paragraph, inspect.cleandoc(command.help).split("\n\n"))
        options = [p for p in command.params if isinstance(p, click.Option) and not p.hidden]
        yield bullets(_option(option, context) for option in options)


def retries():
    yield from markdown_page(retry_inventory(bundled()))


def _contexts(context):
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            command = group.get_command(context, name)
            yield from _contexts(click.Context(command, parent=context, info_name=name))


def _summary(command):
    return re.split(r"(?<=\.) ", plain(command.help))[0]


def _paragraph(text):
    """click does not wrap a paragraph that begins with a backspace."""
    if text.startswith("\b"):
        return f"```text\n{textwrap.dedent(text[2:])}\n```"
    return _with_options_as_code(text)


def _option(option, context):
    names, _ = option.get_help_record(context)
    text, _, default = option.help.partition("  [")
    notes = [_with_options_as_code(text)]
    notes += [f"Default: {default.removesuffix(']')}."] * bool(default)
    notes += ["Can be repeated."] * option.multiple + ["Required."] * option.required
    return f"`{names}`: {' '.join(notes)}"


def _with_options_as_code(text):
    parts = re.split(r"(`[^`]*`)", plain(text))
    parts[::2] = [re.sub(r"(?<!\S)--[a-z][a-z-]*", r"`\g<0>`", part) for part in parts[::2]]
    return "".join(parts)
