"""The base layer: the commands that an install must leave."""

from dataclasses import dataclass

from ....clients.nemoclaw.host import programs
from ....engine import Context, check
from ..boundaries import CLI
from ..support.instance import clients
from .installs import Installed


@dataclass(frozen=True)
class VersionUnderTest:
    version: str


@check("base.cli.installed", read_only=True, timeout=150, boundaries=[CLI])
def cli_installed(ctx: Context) -> None:
    """`nemoclaw` is on PATH, reports a version, and is the build that was just installed."""
    program = ctx.target.which("nemoclaw")
    ctx.expect(program, "the path of nemoclaw").is_not_empty()
    version = clients(ctx).cli.version()
    ctx.record_build(nemoclaw=version)
    ctx.share(VersionUnderTest(version), lasting=True)
    if installed := ctx.shared_if_any(Installed):
        tree = programs.source_tree(ctx.target, program or "")
        wanted = ctx.target.real_path(installed.tree)
        ctx.expect(tree, "the source tree that nemoclaw runs").equals(wanted)
        if installed.commit:
            commit = programs.revision(ctx.target, wanted)["commit"]
            ctx.expect(commit, "the commit that was installed").equals(installed.commit)
        if installed.version:
            ctx.expect(version, "the version").equals(installed.version)


@check("base.cli.help", read_only=True, timeout=150, boundaries=[CLI])
def cli_help(ctx: Context) -> None:
    """`nemoclaw --help` succeeds, and offers onboarding."""
    ctx.expect(clients(ctx).cli.help(), "the help text").contains("nemoclaw onboard")


@check("base.openshell.installed", read_only=True, boundaries=[CLI])
def openshell_installed(ctx: Context) -> None:
    """`openshell` on PATH is OpenShell: it reports a version, and lists no gateway of another's."""
    stack = clients(ctx)
    ctx.record_build(openshell=stack.gateway.cli_version())
    others = [name for name in stack.gateway.registered() if name != stack.instance.gateway]
    ctx.expect(others, "other gateways in the run's home").is_empty()
