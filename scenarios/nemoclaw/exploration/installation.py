"""The operations that install, upgrade and uninstall NemoClaw itself."""

import re
from dataclasses import replace

from ....engine import Call, CommandResult, Context, Operation, operation
from ..environment.checks import expect_declared_versions
from ..environment.installs.uninstall import defer_uninstall
from ..support.instance import clients
from .commands import HEALTHY, NEVER, UP, Prepare, command, nemoclaw, require_disposable, run
from .facts import STALE_VERSION, observe
from .provisioning import BUILD_SECONDS, GONE, ITS_CONTENT, with_keys

_UNINSTALL, _OTHER_GATEWAY = "uninstall --yes --destroy-user-data", "nemoclaw-65000"
_NOT_RECOVERED = r"(?i)with warnings|sandbox.* not (?:be )?(?:found|recovered|restored)"
_UNINSTALLED = {**GONE, "gateway": "down", "snapshot": "none", "credential": "none"}


def _then_check_versions(ctx: Context, call: Call) -> Call:
    def verify(_: object) -> None:
        expect_declared_versions(ctx, clients(ctx))

    return replace(with_keys(ctx, call), verify=verify)


@operation("make-stale", needs=UP, effect={"image": "stale"}, is_set_up=True)
def image_becomes_stale(ctx: Context) -> None:
    """The registry says that an older release made the sandbox."""
    clients(ctx).state.amend_entry(agentVersion=STALE_VERSION, nemoclawVersion=STALE_VERSION)


def _machine_wide(why: str) -> Prepare:
    def prepare(ctx: Context, call: Call) -> Call:
        require_disposable(ctx, why)
        return replace(call, is_watched=False)  # or it would remove the walk's own scripts

    return prepare


_uninstalling = _machine_wide("`uninstall` removes the machine's NemoClaw and OpenShell.")


def _beside_another_gateway(ctx: Context, call: Call) -> Call:
    """The other gateway is only registered, and has this one's address, so nothing else is used."""
    call, instance = _uninstalling(ctx, call), clients(ctx).instance
    gateways = f"{instance.home}/.config/openshell/gateways"
    file = f"{gateways}/{_OTHER_GATEWAY}/metadata.json"
    if own := ctx.target.read_text(f"{gateways}/{instance.gateway}/metadata.json"):
        ctx.target.write_file(file, own.replace(instance.gateway, _OTHER_GATEWAY).encode())

    def verify(_: object) -> None:
        is_kept = ctx.target.read_file(file) is not None
        ctx.expect(is_kept, "whether the other gateway is still registered").is_true()

    return replace(call, verify=verify)


def _as_only_gateway(ctx: Context, call: Call) -> Call:
    call, home = _uninstalling(ctx, call), clients(ctx).instance.home
    ctx.target.run(["rm", "-rf", f"{home}/.config/openshell/gateways/{_OTHER_GATEWAY}"]).succeeded()
    return call


def _after_backup(ctx: Context, call: Call) -> Call:
    call, backups = _as_only_gateway(ctx, call), clients(ctx).backups
    run(ctx, nemoclaw(ctx, "backup-all", 15)).succeeded()
    saved = set(backups.labels())
    ctx.expect(saved, "the backups").is_not_empty()

    def verify(_: object) -> None:
        lost = sorted(saved - backups.labels().keys())
        ctx.expect(lost, "the backups that uninstall removed").is_empty()

    return replace(call, verify=verify)


def install_call(ctx: Context) -> Call:
    """The checkout's installer, which also onboards."""
    return _then_check_versions(ctx, _installer(ctx))


def _installer(ctx: Context) -> Call:
    if ctx.axes.get("install") != "repo-current":
        remedy = "Set nemoclaw.checkout, and leave out --install existing."
        ctx.block("Only a checkout can be installed again.", remedy, code="no-installer")
    checkout = ctx.setting("nemoclaw.checkout")
    argv = clients(ctx).cli.install_command(defer_uninstall(ctx))
    call = Call(argv, cwd=checkout, timeout=ctx.setting("nemoclaw.timeout"), is_watched=False)
    return with_keys(ctx, call)


def _install_and_keep_sandbox(ctx: Context) -> Call:
    """The installer may start a stopped sandbox or leave it stopped, but must not lose it."""

    def verify(_: object) -> None:
        ctx.expect(observe(ctx)["sandbox"], "the sandbox").matches("^(running|stopped)$")

    return replace(_installer(ctx), verify=verify)


def _install_over_kept_data(ctx: Context) -> Call:
    """The installer may bring the sandbox back from its backup. If not, it must say so."""

    def verify(result: CommandResult) -> None:
        has_warned = re.search(_NOT_RECOVERED, result.output)
        if not has_warned and (sandbox := observe(ctx)["sandbox"]) != "running":
            message = "the installer reported a clean install, but the recorded sandbox is gone"
            ctx.fail(message, expected="a warning, or a running sandbox", observed=str(sandbox))

    return replace(_installer(ctx), verify=verify)


OPERATIONS = [
    image_becomes_stale,
    command(
        "upgrade",
        "upgrade-sandboxes --auto",
        _then_check_versions,
        needs=UP,
        effect={"image": "current"},
        may_change=["identity", "backups", "default"],
        only_in={"sandbox": "running", "image": "stale"},
        seconds=BUILD_SECONDS,
    ),
    command("gc", "gc --yes", _machine_wide("`gc` removes images that are not the run's own.")),
    command(
        "uninstall",
        _UNINSTALL,
        _as_only_gateway,
        effect={**_UNINSTALLED, "installed": "no"},
        may_change=[*ITS_CONTENT, "backups"],
        seconds=30,
    ),
    command(
        "uninstall-one-gateway",
        _UNINSTALL,
        _beside_another_gateway,
        only_in={**HEALTHY, "installed": "yes", "image": "current"},
        effect=_UNINSTALLED,
        may_change=[*ITS_CONTENT, "backups"],
        seconds=30,
    ),
    command(
        "uninstall-keeping-data",
        "uninstall --yes",
        _after_backup,
        only_in={**HEALTHY, "installed": "yes", "image": "current"},
        effect={**GONE, "installed": "no", "sandbox": "lost", "gateway": "down"},
        may_change=[*ITS_CONTENT, "backups", "credential"],
        seconds=45,
    ),
    Operation(
        "install",
        install_call,
        description="install.sh",
        only_in={"sandbox": ("running", "absent")},
        effect={**HEALTHY, "installed": "yes", "image": "current"},
        may_change=["identity", "backups", "default"],
        seconds=2 * BUILD_SECONDS,
    ),
    Operation(
        "install-while-stopped",
        _install_and_keep_sandbox,
        description="install.sh",
        only_in={"installed": "yes", "sandbox": "stopped", "image": "current"},
        may_change=["sandbox", "forward", "identity", "backups", "default"],
        seconds=2 * BUILD_SECONDS,
    ),
    Operation(
        "install-over-kept-data",
        _install_over_kept_data,
        description="install.sh",
        needs=NEVER,
        only_in={"installed": "no", "sandbox": "lost"},
        effect={"installed": "yes"},
        may_change=["*"],
        seconds=2 * BUILD_SECONDS,
    ),
]
