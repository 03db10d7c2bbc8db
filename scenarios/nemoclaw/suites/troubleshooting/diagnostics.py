"""What goes into a bug report is useful, and holds no credential."""

import re
import secrets
from dataclasses import dataclass

from .....clients.nemoclaw.host.diagnostics import unpack
from .....engine import CommandResult, Context, Suite, check
from ...boundaries import CLI, GATEWAY, HOST
from ...onboarding.expected_states import RUNNING
from ...support.fake_credentials import (
    FakeCredentials,
    openshell_printing,
    openshell_refusing_policies,
)
from ...support.features import require_command
from ...support.instance import choices_of, clients
from ..security.presets import expect_policy_unchanged, preset_client, unused_preset

_NVIDIA_KEY = re.compile(r"nvapi-[\w-]{10,}")


@dataclass(frozen=True)
class DebugArchive:
    """One run of `debug`, whose environment and whose `openshell` were full of credentials."""

    fakes: FakeCredentials
    printed: str
    files: dict[str, str]

    @property
    def text(self) -> str:
        """Every file's name and content."""
        return "\n".join(f"{name}\n{content}" for name, content in self.files.items())


@check("diagnostics.archive.useful", timeout=480, boundaries=[CLI, GATEWAY, HOST])
def archive_is_useful(ctx: Context) -> None:
    """`debug --quick` writes a valid archive that describes this sandbox and gateway."""
    stack, text = clients(ctx), _run_debug(ctx).text
    facts = [stack.instance.sandbox, stack.gateway.sandbox_id(), stack.instance.gateway, "Ready"]
    missing = [fact for fact in facts if fact not in text]
    ctx.expect(missing, "the facts missing from the archive").is_empty()


@check("diagnostics.debug.masked", timeout=480, boundaries=[CLI, HOST])
def debug_is_masked(ctx: Context) -> None:
    """`debug` neither archives nor prints any of 13 kinds of planted credential."""
    debug = _run_debug(ctx)
    _expect_masked(ctx, debug.fakes, debug.text, "the archive")
    _expect_masked(ctx, debug.fakes, debug.printed, "the output")


@check("diagnostics.errors.masked", timeout=720, boundaries=[CLI, GATEWAY])
def errors_are_masked(ctx: Context) -> None:
    """When NemoClaw passes on an OpenShell error, it masks every kind of credential in it."""
    client, name, fakes = preset_client(ctx), unused_preset(ctx), FakeCredentials.make(ctx)
    with expect_policy_unchanged(ctx, name, "after the error"):
        result = client.add(name, env=openshell_refusing_policies(ctx, fakes.text))
    # The command is meant to fail. The marker shows that its output is the planted error.
    ctx.expect(result.output, "the error output").contains(fakes.marker)
    _expect_masked(ctx, fakes, result.output, "the error output")


@check("diagnostics.debug.fails-openly", timeout=780, boundaries=[CLI, HOST])
def debug_fails_openly(ctx: Context) -> None:
    """For an unknown sandbox, or an unwritable path, `debug` fails and leaves no file."""
    client, folder = (
        require_command(ctx, "debug").diagnostics,
        f"{ctx.scratch()}/debug-{secrets.token_hex(4)}",
    )
    blocker, unknown = f"{folder}/a-file", "seatrial-absent"
    ctx.target.write_file(blocker, b"")  # not even root can make a file below a file
    results = {
        unknown: client.debug(f"{folder}/debug.tar.gz", name=unknown),
        blocker: client.debug(f"{blocker}/debug.tar.gz"),
    }
    for cause, result in results.items():
        ctx.expect(result.exit_code, f"the exit code for {cause}").differs_from(0)
        ctx.expect(result.stderr, "the error message").contains(cause)
    ctx.expect(ctx.target.files_under(folder), "the files in the folder").equals([blocker])


@check("diagnostics.full.no-secret", timeout=780, boundaries=[CLI, GATEWAY, HOST])
def full_archive_is_clean(ctx: Context) -> None:
    """With the run's keys exported, the full `debug` archive describes the sandbox but no key."""
    path = f"{ctx.scratch()}/debug-{secrets.token_hex(4)}.tar.gz"
    keys = {name: ctx.secret(c.name) for c in choices_of(ctx).credentials for name in c.pass_as}
    result = require_command(ctx, "debug").diagnostics.debug_in_full(path, keys)
    files = _unpacked(ctx, result, path)
    name = clients(ctx).instance.sandbox
    ctx.expect(any(name in text for text in files.values()), f"whether it names {name}").is_true()
    leaking = [
        file for file, text in files.items() if ctx.secrets_in(text) or _NVIDIA_KEY.search(text)
    ]
    ctx.expect(leaking, "the archive's files with a key").is_empty()


def _run_debug(ctx: Context) -> DebugArchive:
    if debug := ctx.shared_if_any(DebugArchive):
        return debug
    client, fakes = require_command(ctx, "debug").diagnostics, FakeCredentials.make(ctx)
    path = f"{ctx.scratch()}/debug-{secrets.token_hex(4)}.tar.gz"
    result = client.debug(path, env={**fakes.values, **openshell_printing(ctx, fakes.text)})
    ctx.share(debug := DebugArchive(fakes, result.output, _unpacked(ctx, result, path)), cite=True)
    return debug


def _unpacked(ctx: Context, result: CommandResult, path: str) -> dict[str, str]:
    ctx.expect(result.exit_code, "the exit code of `debug`").equals(0)
    if (archive := ctx.target.read_file(path)) is None:
        ctx.fail("`debug` wrote no archive", expected=path, observed="no such file")
    return unpack(archive, path)


def _expect_masked(ctx: Context, fakes: FakeCredentials, text: str, place: str) -> None:
    lines = text.count(fakes.marker)
    ctx.expect(lines, f"the planted lines that reached {place}").at_least(len(fakes.values))
    fakes.expect_masked(ctx, text, place)


DIAGNOSTICS = Suite(
    "suite.diagnostics",
    [archive_is_useful, debug_is_masked, errors_are_masked, debug_fails_openly],
    aliases=["diagnostics"],
    family="diagnostics",
    requires_state=RUNNING,
    description="The debug archive is useful, and neither it nor an error shows a credential.",
)
# Apart, because the full archive's network test calls NVIDIA, which a key-free run must not.
FULL_DIAGNOSTICS = Suite(
    "suite.diagnostics-full",
    [full_archive_is_clean],
    aliases=["diagnostics-full"],
    family="diagnostics",
    requires_state=RUNNING | {"inference.provider": "nvidia"},
    description="The debug archive holds no key, even without --quick.",
)
