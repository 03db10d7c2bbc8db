"""What a target needs before a scenario starts. These only read, so `doctor` runs them too."""

import posixpath
import re

from ....clients.nemoclaw.gateway.client import openshell_version
from ....clients.nemoclaw.host import programs
from ....clients.targets import DockerEngine
from ....engine import Context, ProbeError, requirement
from ..boundaries import CLI, DOCKER, HOST
from ..support.user_install import protected_installs

_OR_EXISTING = "To test a NemoClaw that is already installed, add --install existing."


@requirement("requires.runtime.docker", boundaries=[DOCKER])
def docker_running(ctx: Context) -> None:
    """A Docker engine answers, and its command is on PATH."""
    remedy = "Install and start Docker, and let this user use it."
    try:
        ctx.record_build(docker=DockerEngine(ctx.target).version())
    except ProbeError as error:
        ctx.block(f"Docker cannot be used: {error}.", remedy, code="no-docker")
    if not ctx.target.which("docker"):
        ctx.block("The docker command is not on PATH.", remedy, code="no-docker")
    ctx.export(E2E_CONTAINER_ENGINE="docker", E2E_CONTAINER_DAEMON="running")


@requirement("requires.install.checkout", boundaries=[HOST])
def checkout_named(ctx: Context) -> None:
    """The setting nemoclaw.checkout names a NemoClaw checkout."""
    checkout = ctx.setting("nemoclaw.checkout")
    remedy = f"Clone NemoClaw, and add --set nemoclaw.checkout=DIR. {_OR_EXISTING}"
    if not checkout:
        ctx.block("There is no NemoClaw checkout to install from.", remedy, code="no-checkout")
    has_installer = ctx.target.read_file(f"{checkout}/install.sh") is not None
    if not (has_installer and programs.is_source_tree(ctx.target, checkout)):
        ctx.block(
            f"{checkout} lacks the install.sh and package.json of the Node.js NemoClaw.",
            remedy,
            code="no-checkout",
        )
    ctx.record_build(install="repo-current", **programs.revision(ctx.target, checkout))
    ctx.export(E2E_INSTALL_METHOD="repo-checkout")


@requirement("requires.install.download", boundaries=[HOST])
def can_download(ctx: Context) -> None:
    """The target has curl and bash, with which the installer is fetched and run."""
    if missing := [name for name in ("curl", "bash") if not ctx.target.which(name)]:
        ctx.block(f"There is no {missing[0]} on the target.", "Install it.", code="no-curl")


@requirement("requires.install.performed")
def is_an_install(ctx: Context) -> None:
    """An upgrade cannot be tested on an install that is already there."""
    reason = "This base tests an upgrade, and --install existing installs nothing."
    ctx.block(reason, "Drop --install existing, on a machine with no NemoClaw.", code="no-install")


@requirement("requires.install.unowned", boundaries=[HOST, DOCKER])
def no_user_install(ctx: Context) -> None:
    """The installer would not replace the user's own NemoClaw."""
    remedy = f"{_OR_EXISTING} {_or_disposable(ctx)}"
    if found := protected_installs(ctx, remedy):
        if re.search("seatrial-|st-other-", found):
            remedy = f"If a run kept its sandbox, `seatrial clean` names that run. {remedy}"
        reason = f"Installing could replace this machine's own NemoClaw ({found})."
        ctx.block(reason, remedy, code="operator-install")


def _or_disposable(ctx: Context) -> str:
    return f"If this machine's own install may be replaced, add --disposable {ctx.target_name}."


@requirement("requires.install.existing", boundaries=[CLI])
def already_installed(ctx: Context) -> None:
    """The Node.js NemoClaw and OpenShell are installed."""
    command = ctx.setting("nemoclaw.command")
    program = ctx.target.which(command)
    if program is None:
        ctx.block(
            f"There is no program {command} on the target.",
            "Install NemoClaw, name it with --set nemoclaw.command=PATH, "
            "or try the stand-in with --target rehearsal.",
            code="no-nemoclaw",
        )
    usage = ctx.target.run([program, "--help"], log_output=False).output
    if all(re.search(rf"(?m)^\s*(?:nemoclaw )?{verb}\b", usage) for verb in ("plan", "apply")):
        ctx.block(
            "This nemoclaw is the later rewrite, with plan and apply. It has none of the "
            "commands that these scenarios test.",
            "Install a 0.0.x release of the Node.js NemoClaw.",
            code="unsupported-release",
        )
    if ctx.target.which("openshell") is None:
        remedy = "NemoClaw's installer provides it. Put its folder on PATH."
        ctx.block("The openshell command is not on PATH.", remedy, code="no-openshell")
    tree = programs.source_tree(ctx.target, program)
    revision = programs.revision(ctx.target, tree) if tree else {"commit": "unknown"}
    ctx.record_build(install="existing", **revision)
    ctx.export(E2E_INSTALL_METHOD="existing")


@requirement("requires.openshell.kept", boundaries=[CLI, HOST])
def openshell_is_kept(ctx: Context) -> None:
    """Onboarding would not replace the user's OpenShell."""
    program = ctx.target.which(ctx.setting("nemoclaw.command"))
    openshell = ctx.target.which("openshell")
    if ctx.disposable or program is None or openshell is None:
        return  # a missing program is reported by another requirement
    if cause := _cause_to_replace(ctx, program, openshell):
        ctx.block(
            f"Onboarding might replace this machine's OpenShell: {cause}.",
            f"Install the OpenShell that this NemoClaw pins. {_or_disposable(ctx)}",
            code="operator-install",
        )


def _cause_to_replace(ctx: Context, program: str, openshell: str) -> str | None:
    tree = programs.source_tree(ctx.target, program)
    oldest = tree and programs.oldest_openshell(ctx.target, tree)
    if not oldest:
        return f"the version that {program} needs cannot be read"
    try:
        version = openshell_version(ctx.target)
    except ProbeError as error:
        return str(error)
    if _numbers(version) < _numbers(oldest):
        return f"it is {version}, and this NemoClaw needs {oldest}"
    for part in ("gateway", "sandbox"):
        places = (posixpath.dirname(openshell), "/usr/local/bin", "/usr/bin")
        named = ctx.target.environment.get(f"NEMOCLAW_OPENSHELL_{part.upper()}_BIN")
        if not named and not any(ctx.target.which(f"{p}/openshell-{part}") for p in places):
            return f"openshell-{part} is not beside it"
    return None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
