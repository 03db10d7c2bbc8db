"""The `seatrial` command. Each subcommand is a module, imported when it is used."""

import os
import sys
from importlib import import_module

import click

_COMMANDS = {
    "list": "List scenarios.",
    "plan": "Show exactly what a run would do.",
    "run": "Run scenarios.",
    "doctor": "Say what a target can run now, and what would unblock the rest.",
    "validate": "Check onboarding manifests.",
    "clean": "Finish the cleanup that killed runs left.",
    "retries": "List every retry and poll.",
}
_INTERRUPTED, _FAILED, _USAGE = 130, 1, 2


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return import_module(f"{__name__}.{cmd_name}_command").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))


@click.group(
    cls=_LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Try it without Docker or a key:\n\n"
    "\b\n  seatrial run ubuntu-repo-cloud-openclaw --target rehearsal",
)
@click.version_option(package_name="seatrial", message="seatrial %(version)s")
@click.pass_context
def seatrial(ctx: click.Context) -> None:
    """End-to-end tests for agent stacks: does the build work, and which layer broke?"""
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


def main() -> None:
    # A standard stream that is closed would otherwise become the first file that we open.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(spare)
    try:
        code = seatrial.main(prog_name="seatrial", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        code = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        code = _INTERRUPTED
    except Exception as error:
        code = _explain(error)
    sys.exit(int(code or 0))


def _explain(error: Exception) -> int:
    import traceback

    from ...engine.errors import UsageError
    from ..terminal import Terminal

    terminal = Terminal.stderr()
    if isinstance(error, UsageError):
        terminal.say(f"Error: {error}")
        return _USAGE
    if os.environ.get("SEATRIAL_DEBUG"):
        terminal.say("".join(traceback.format_exception(error)))
    terminal.say(f"seatrial itself failed: {type(error).__name__}: {error}")
    terminal.say("SEATRIAL_DEBUG=1 shows where. If a run had begun, run `seatrial clean`.")
    return _FAILED
