"""`seatrial completion`"""

import os
from pathlib import PurePath

import click
from click.shell_completion import get_completion_class

from ....engine.errors import UsageError

_SHELLS = ("bash", "zsh", "fish")


@click.command("completion")
@click.argument("shell", type=click.Choice(_SHELLS, case_sensitive=False), required=False)
@click.pass_context
def command(ctx: click.Context, shell: str | None) -> None:
    """Print the script that completes commands, options and scenario IDs. [shell: $SHELL]

    \b
    ~/.bashrc:                   eval "$(seatrial completion bash)"
    ~/.zshrc:                    eval "$(seatrial completion zsh)"
    ~/.config/fish/config.fish:  seatrial completion fish | source
    """
    shell = shell or PurePath(os.environ.get("SHELL", "")).name
    if shell not in _SHELLS or (kind := get_completion_class(shell)) is None:
        raise UsageError(f"Name the shell: {', '.join(_SHELLS)}.")
    click.echo(kind(ctx.find_root().command, {}, "seatrial", "_SEATRIAL_COMPLETE").source())
