"""What goes into a bug report is of use, and holds no credential."""

import secrets
from dataclasses import dataclass

from .....clients.nemoclaw.host.diagnostics import DiagnosticsClient, unpack
from .....engine import Context, Suite, check
from ...boundaries import CLI, GATEWAY, HOST
from ...onboarding.expected_states import RUNNING
from ...support.decoys import Decoys, chatty_openshell, openshell_refusing_policies
from ...support.features import require_command
from ...support.instance import clients
from ..security.presets import leaving_policy_alone, presets, spare_preset


@dataclass(frozen=True)
class Bundle:
    """One run of `debug`, whose environment and whose `openshell` were full of credentials."""

    decoys: Decoys
    printed: str
    files: dict[str, str]

    @property
    def text(self) -> str:
        return "\n".join(f"{name}\n{content}" for name, content in self.files.items())


@check("diagnostics.archive.useful", timeout=480, boundaries=[CLI, GATEWAY, HOST])
def archive_is_useful(ctx: Context) -> None:
    """`debug --quick` writes a whole archive, which describes this very sandbox and gateway."""
    stack, text = clients(ctx), _bundle(ctx).text
    facts = [stack.instance.sandbox, stack.gateway.sandbox_id(), stack.instance.gateway, "Ready"]
    missing = [fact for fact in facts if fact not in text]
    ctx.expect(missing, "the facts missing from the archive").is_empty()


@check("diagnostics.debug.masked", timeout=480, boundaries=[CLI, HOST])
def debug_is_masked(ctx: Context) -> None:
    """Of 13 kinds of credential that `debug` comes across, none is archived or printed."""
    bundle = _bundle(ctx)
    _expect_masked(ctx, bundle.decoys, bundle.text, "the archive")
    _expect_masked(ctx, bundle.decoys, bundle.printed, "the output")


@check("diagnostics.errors.masked", timeout=720, boundaries=[CLI, GATEWAY])
def errors_are_masked(ctx: Context) -> None:
    """When NemoClaw passes on an error of OpenShell's, it masks every kind of credential in it."""
    client, name, decoys = presets(ctx), spare_preset(ctx), Decoys.make(ctx)
    with leaving_policy_alone(ctx, name, "after the error"):
        result = client.add(name, env=openshell_refusing_policies(ctx, decoys.text))
    _expect_masked(ctx, decoys, result.output, "the error output")


@check("diagnostics.debug.fails-openly", timeout=780, boundaries=[CLI, HOST])
def debug_fails_openly(ctx: Context) -> None:
    """For an unknown sandbox, or an unwritable path, `debug` fails and leaves no file."""
    client, folder = _diagnostics(ctx), f"{ctx.scratch()}/debug-{secrets.token_hex(4)}"
    blocker, stranger = f"{folder}/a-file", "seatrial-absent"
    ctx.target.write_file(blocker, b"")  # not even root can make a file below a file
    results = {
        stranger: client.debug(f"{folder}/debug.tar.gz", name=stranger),
        blocker: client.debug(f"{blocker}/debug.tar.gz"),
    }
    for culprit, result in results.items():
        ctx.expect(result.exit_code, f"the exit code for {culprit}").differs_from(0)
        ctx.expect(result.stderr, "the complaint").contains(culprit)
    ctx.expect(ctx.target.files_under(folder), "the files in the folder").equals([blocker])


def _diagnostics(ctx: Context) -> DiagnosticsClient:
    require_command(ctx, "debug")
    return DiagnosticsClient(ctx.target, clients(ctx).instance)


def _bundle(ctx: Context) -> Bundle:
    if bundle := ctx.shared_if_any(Bundle):
        return bundle
    client, decoys = _diagnostics(ctx), Decoys.make(ctx)
    path = f"{ctx.scratch()}/debug-{secrets.token_hex(4)}.tar.gz"
    result = client.debug(path, env={**decoys.values, **chatty_openshell(ctx, decoys.text)})
    ctx.expect(result.exit_code, "the exit code of `debug`").equals(0)
    if (archive := ctx.target.read_file(path)) is None:
        ctx.fail("`debug` wrote no archive", expected=path, observed="no such file")
    ctx.share(bundle := Bundle(decoys, result.output, unpack(archive, path)), cite=True)
    return bundle


def _expect_masked(ctx: Context, decoys: Decoys, text: str, place: str) -> None:
    lines = text.count(decoys.witness)
    ctx.expect(lines, f"the planted lines that reached {place}").at_least(len(decoys.values))
    leaked = decoys.found_in(text) + (ctx.secrets_in(text) if ctx.secrets else [])
    ctx.expect(leaked, f"the credentials in {place}").is_empty()


DIAGNOSTICS = Suite(
    "suite.diagnostics",
    [archive_is_useful, debug_is_masked, errors_are_masked, debug_fails_openly],
    aliases=["diagnostics"],
    family="diagnostics",
    requires_state=RUNNING,
    description="The debug archive is of use, and neither it nor an error shows a credential.",
)
