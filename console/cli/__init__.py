"""The `seatrial` command: its entry point, shared options and subcommands."""

import gc
import os
import signal
import sys
from importlib import import_module
from typing import TYPE_CHECKING

import click

from ..output.streams import open_output
from .process_exit import exit_with, keep_packs_from_exiting

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_COMMANDS = {
    "list": "List scenarios.",
    "plan": "Show exactly what a run would do.",
    "run": "Run scenarios.",
    "explore": "Try commands in unusual states and with failures, on a longer or another walk.",
    "hosts": "Test an MCP server, skills or a plugin on the installed agent hosts.",
    "open": "Show a run in the console.",
    "shell": "Open a shell on an instance that a run has kept.",
    "doctor": "Show what a target can run now, and what would unblock the rest.",
    "validate": "Check onboarding manifests.",
    "clean": "Finish the cleanup that killed runs left.",
    "prove": "Run the faults, to show that every check can fail.",
    "retries": "List every retry and poll.",
    "checklist": "Perform a manual checklist, or export and import it as Markdown.",
    "coverage": "Show what is covered, and what to test next.",
    "parity": "Check a parity map, record a legacy script, or compare its log with a run.",
    "report": "Write a run's reports again, and show its summary.",
    "triage": "Show which failures are new, ongoing, known or flaky.",
    "bisect": "Find the commit at which a check began to fail.",
    "bundle": "Write a run as a redacted archive.",
    "history": "List earlier runs, flaky checks, and steps that passed on retry.",
    "compare": "Show what changed between two runs.",
    "merge": "Join the shards of a run.",
    "ci": "Split scenarios into GitHub Actions jobs, or record a workflow run's attempts.",
    "apply": "Set up a lasting instance from a manifest.",
    "state": "Capture, compare, verify or export an instance's state.",
    "schema": "Print the JSON Schema of manifests.",
    "new": "Start a pack, a manifest or a CI workflow from a working example.",
    "completion": "Print the shell's completion script.",
}
_ADD_ONS = {"apply": "..nemoclaw.apply_command", "state": "..nemoclaw.state_command"}
_INTERRUPTED, _FAILED, _USAGE = 130, 1, 2
_DEBUG = "SEATRIAL_DEBUG"
"""Set it to 1 to get a traceback when seatrial itself fails."""


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return import_module(_ADD_ONS.get(cmd_name, f".commands.{cmd_name}"), __name__).command

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        """Complete a command's name without importing every command, as click would."""
        from click.shell_completion import CompletionItem

        names = [name for name in _COMMANDS if name.startswith(incomplete)]
        own_options = click.Command.shell_complete(self, ctx, incomplete)
        return [*(CompletionItem(name, help=_COMMANDS[name]) for name in names), *own_options]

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
@click.option(
    "--target", "targets", metavar="TARGET", multiple=True, help="Open the console on this target."
)
@click.option("--pack", "packs", metavar="PATH", multiple=True, help="Add a pack to the console.")
@click.option("--out", metavar="DIR", help="Where the console keeps its runs.")
@click.option("--set", "overrides", metavar="KEY=VALUE", multiple=True, help="Override a setting.")
@click.pass_context
def seatrial(
    ctx: click.Context,
    targets: tuple[str, ...],
    packs: tuple[str, ...],
    out: str | None,
    overrides: tuple[str, ...],
) -> int:
    """End-to-end tests for agent stacks: does the build work, and which layer broke?

    With no command, it opens the console.
    """
    if ctx.invoked_subcommand:
        if targets or packs or out or overrides:
            ctx.fail(f"Put the options after `{ctx.invoked_subcommand}`.")
        return 0
    from ...clients.targets import user_path
    from ...engine.frontend import Request
    from ..tui.launcher import has_terminal, open_console

    if not has_terminal():
        click.echo(ctx.get_help())
        return 0
    paths = [user_path(pack) for pack in packs]
    folder = user_path(out) if out else None
    return open_console(Request(targets=targets, packs=paths, out=folder, overrides=overrides))


def main() -> None:
    """Run the command line, and exit with its code."""
    # A standard stream that is closed would otherwise become the first file that we open.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(spare)
    sys.stdout, sys.stderr = open_output(1), open_output(2)  # for what click prints
    gc.set_threshold(50_000)  # a command keeps nearly every object that it creates
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if ignored, every child would seem to exit 0
    keep_packs_from_exiting()
    try:
        code = seatrial.main(prog_name="seatrial", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        code = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        code = _INTERRUPTED
    except Exception as error:
        code = _report_error(error)
    exit_with(int(code or 0))


def _report_error(error: Exception) -> int:
    import traceback

    from ...engine.errors import UsageError
    from ..output.terminal import Terminal

    terminal = Terminal.stderr()
    if isinstance(error, UsageError):
        terminal.say(f"Error: {error}")
        return _USAGE
    if os.environ.get(_DEBUG):
        terminal.say("".join(traceback.format_exception(error)))
    terminal.say(f"seatrial itself failed: {type(error).__name__}: {error}")
    terminal.say("SEATRIAL_DEBUG=1 shows a traceback. If a run had begun, run `seatrial clean`.")
    return _FAILED
