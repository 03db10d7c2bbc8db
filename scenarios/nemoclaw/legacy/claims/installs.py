"""Claims about the install with which a script begins, and the commands that it leaves.

A script's demands on its machine, such as a running Docker or an exported key, are not claimed.
Our requirements block a scenario for those, and no check fails.

Nor is an installer's exit code claimed where the script onboards in another way than any scenario:
Hermes with the open tier, a stopped Ollama with no proxy token, a launchable with no retry or with
a clone already there, a Spark with no provider named, or the public installer with a custom policy.
"""

from collections.abc import Iterator, Mapping

from .....engine import Replaces, Step
from ...environment.checks import cli_help, cli_installed, launchable_ready, openshell_installed
from ...environment.installs.actions import (
    from_checkout,
    from_launchable,
    from_public_url,
    install_without_docker,
)
from ...environment.requirements import docker_running
from ...onboarding.run import completed
from ...suites.smoke import same_version
from .common import BASELINE, COMPATIBLE, HERMES, LAUNCHABLE, OLLAMA, claims, either
from .earlier import with_earlier

# Maps already count this one as mapped. The claim only lets a log be compared.
_NEED_DOCKER = (
    *("full-e2e", "cloud-onboard-e2e", "cloud-inference-e2e", "double-onboard", "onboard-resume"),
    *("onboard-repair", "sandbox-survival", "shields-config", "messaging-providers"),
)


def _installed(
    script: str,
    scenario: str,
    replaced: Mapping[Step, str],
    by: Step = from_checkout,
    *,
    with_flag: bool = False,
) -> Iterator[Replaces]:
    """`with_flag` is for a script that accepts the notice with a flag, and not a variable."""
    yield from with_earlier(script, scenario, replaced, after=by)
    # An installer that dies half way fails the action itself, and leaves the commands unchecked.
    if ids := " ".join(
        replaced.get(each, "") for each in (cli_installed, openshell_installed)
    ).strip():
        yield from claims(script, scenario, {by: ids})
    if by is not from_launchable and (ids := replaced.get(completed)):
        # An installer that never reaches onboarding fails the action itself.
        yield from claims(script, scenario, {by: ids})
        if with_flag:
            yield from claims(script, "ubuntu-repo-no-docker__*", {install_without_docker: ids})


CLAIMS = [
    *(c for s in _NEED_DOCKER for c in claims(s, "*", {docker_running: "docker.is.running"})),
    *_installed(
        "full-e2e",
        BASELINE,
        {
            completed: ("install.sh.completed.exit.0 install.sh.failed.exit.install.exit"),
            cli_installed: "nemoclaw.installed.at.* nemoclaw.*on.path*",
            openshell_installed: "openshell.installed.* openshell.*on.path*",
            cli_help: "nemoclaw.help.*",
        },
    ),
    *_installed(
        "cloud-onboard-e2e",
        "ubuntu-curl-docker__*",
        {
            cli_installed: "nemoclaw.*on.path*",
            openshell_installed: "openshell.*on.path*",
            cli_help: "nemoclaw.help.*",
        },
        from_public_url,
    ),
    *_installed(
        "cloud-inference-e2e",
        BASELINE,
        {
            completed: "install.sh.failed.exit.install.exit",
            cli_installed: "nemoclaw.not.on.path",
            openshell_installed: "openshell.not.on.path",
            same_version: "clis.on.path",
        },
        with_flag=True,
    ),
    *_installed(
        "skill-agent-e2e",
        BASELINE,
        {
            completed: "install.sh.failed.exit.install.exit",
            cli_installed: "nemoclaw.not.on.path",
            openshell_installed: "openshell.not.on.path",
            same_version: "clis.on.path",
        },
        with_flag=True,
    ),
    *_installed(
        "device-auth-health",
        BASELINE,
        {
            cli_installed: "nemoclaw.not.found.on.path.after.install",
        },
    ),
    *_installed(
        "issue-2478-crash-loop-recovery",
        BASELINE,
        {
            completed: (
                "install.sh.failed.exit.install.exit.last.30.lines install.sh.onboard.completed"
            ),
            cli_installed: "nemoclaw.not.on.path.after.install",
        },
    ),
    *_installed(
        "openclaw-inference-switch",
        BASELINE,
        {
            completed: ("install.sh.completed install.sh.failed.exit.install.exit"),
            cli_installed: "nemoclaw.not.found.on.path",
            openshell_installed: "openshell.not.found.on.path",
            same_version: "nemoclaw.and.openshell.are.on.path",
        },
        with_flag=True,
    ),
    *_installed(
        "sandbox-survival",
        BASELINE,
        {
            completed: ("install.sh.completed.exit.0 install.sh.failed.exit.install.exit"),
            cli_installed: "nemoclaw.not.found.on.path.after.install",
            openshell_installed: "openshell.not.found.on.path.after.install",
            same_version: (
                "openshell.openshell.version.min.openshell.gateway.resume.ssh.secret.state.* "
                "openshell.openshell.version.min.openshell.sandbox.survival.requires.min.*"
            ),
        },
    ),
    *_installed(
        "shields-config",
        BASELINE,
        {
            completed: "install.sh.failed.see.install.log",
            cli_installed: "nemoclaw.not.on.path",
            openshell_installed: "openshell.not.on.path",
        },
    ),
    *_installed(
        "snapshot-commands",
        BASELINE,
        {
            cli_installed: "nemoclaw.not.found.on.path.after.install",
            openshell_installed: "openshell.not.found.on.path.after.install",
        },
    ),
    *_installed(
        "credential-migration",
        BASELINE,
        {
            openshell_installed: "openshell.still.missing.after.install",
            cli_installed: "nemoclaw.still.missing.after.install",
        },
    ),
    *_installed(
        "rebuild-openclaw",
        BASELINE,
        {
            cli_installed: "nemoclaw.not.found.on.path.after.install",
            openshell_installed: "openshell.not.found.on.path.after.install",
        },
    ),
    *_installed(
        "upgrade-stale-sandbox",
        BASELINE,
        {
            cli_installed: "nemoclaw.not.found.on.path.after.install",
            openshell_installed: "openshell.not.found.on.path.after.install",
        },
    ),
    # These two install with all three channels, as the rotation scenario does.
    *_installed(
        "token-rotation",
        either("token-rotation"),
        {
            completed: ("install.sh.completed.exit.0 install.sh.failed.exit.install.exit"),
            openshell_installed: "openshell.not.found.on.path.after.install",
            cli_installed: "nemoclaw.not.found.on.path.after.install",
        },
    ),
    *_installed(
        "messaging-providers",
        either("token-rotation"),
        {
            openshell_installed: (
                "openshell.installed.* openshell.not.found.on.path.after.install"
            ),
            cli_installed: ("nemoclaw.installed.at.* nemoclaw.not.found.on.path.after.install"),
        },
    ),
    *_installed(
        "hermes-e2e",
        HERMES,
        {
            completed: (
                "install.sh.completed.exit.0 install.sh.failed.exit.install.exit "
                "agents.hermes.directory.and.manifest.yaml.exist agents.hermes.not.found.*"
            ),
            cli_installed: "nemoclaw.not.found.on.path.after.install",
            openshell_installed: "openshell.not.found.on.path.after.install",
            cli_help: "nemoclaw.help.failed",
        },
    ),
    *_installed(
        "hermes-inference-switch",
        HERMES,
        {
            completed: ("install.sh.completed install.sh.failed.exit.install.exit"),
            cli_installed: "nemohermes.not.found.on.path nemohermes.and.openshell.are.on.path",
            openshell_installed: "openshell.not.found.on.path nemohermes.and.openshell.*",
        },
        with_flag=True,
    ),
    *_installed(
        "rebuild-hermes",
        HERMES,
        {
            cli_installed: "nemoclaw.not.found.on.path.after.install",
            openshell_installed: "openshell.not.found.on.path.after.install",
        },
    ),
    *_installed(
        "hermes-discord-e2e",
        f"{HERMES}-discord",
        {
            cli_installed: "nemoclaw.not.found.on.path.after.install",
            openshell_installed: "openshell.not.found.on.path.after.install",
        },
    ),
    *_installed(
        "hermes-slack-e2e",
        f"{HERMES}-slack",
        {
            cli_installed: "nemoclaw.not.found.on.path.after.install",
            openshell_installed: "openshell.not.found.on.path.after.install",
        },
    ),
    *_installed(
        "gpu-e2e",
        OLLAMA,
        {
            cli_installed: "nemoclaw.not.found.on.path.after.install",
        },
    ),
    *_installed(
        "gpu-double-onboard",
        OLLAMA,
        {
            cli_installed: "nemoclaw.not.found.on.path.after.install",
        },
    ),
    *_installed(
        "spark-install",
        "dgx-spark-repo-docker__*",
        {
            cli_installed: "nemoclaw.not.on.path",
            openshell_installed: "openshell.not.on.path",
            cli_help: "nemoclaw.help.failed",
        },
    ),
    *_installed(
        "launchable-smoke",
        LAUNCHABLE,
        {
            cli_installed: (
                "nemoclaw.not.found.on.path.after.launchable.install "
                "nemoclaw.cloned.at.nemoclaw.clone.dir "
                "nemoclaw.clone.directory.missing.nemoclaw.clone.dir cli.built.dist.exists "
                "cli.not.built.dist.missing could.not.cd.to.nemoclaw.clone.dir "
                "node.js.not.found.on.path.after.launchable.install"
            ),
            cli_help: "nemoclaw.help.failed",
            openshell_installed: ("openshell.not.found.on.path.after.launchable.install"),
            completed: ("docker.running.after.launchable.install docker.not.running.after.*"),
            from_launchable: "brev.launchable.ci.cpu.sh.*found*",
            launchable_ready: "sentinel.file.* plugin.built.* plugin.not.built.*",
        },
        from_launchable,
    ),
    # The script runs the part of the installer that installs OpenShell.
    *_installed(
        "gateway-health-honest",
        BASELINE,
        {openshell_installed: "openshell.not.found.after.install"},
    ),
    # These expect an earlier install to have left the commands.
    *_installed(
        "dashboard-remote-bind",
        BASELINE,
        {
            cli_installed: "nemoclaw.cli.is.not.on.path required.clis.*",
            openshell_installed: "openshell.cli.is.not.on.path required.clis.are.available",
        },
    ),
    *_installed(
        "docs-validation",
        BASELINE,
        {
            cli_installed: "nemoclaw.not.on.path.install.nemoclaw.first",
        },
    ),
    *_installed(
        "double-onboard",
        COMPATIBLE,
        {
            openshell_installed: (
                "openshell.cli.installed openshell.cli.not.found.cannot.continue"
            ),
            cli_installed: ("nemoclaw.cli.available nemoclaw.cli.not.found.cannot.continue"),
        },
    ),
    *_installed(
        "onboard-resume",
        BASELINE,
        {
            openshell_installed: (
                "openshell.cli.installed openshell.cli.not.found.cannot.continue"
            ),
        },
    ),
    *_installed(
        "onboard-repair",
        BASELINE,
        {
            openshell_installed: (
                "openshell.cli.installed openshell.cli.not.found.cannot.continue"
            ),
        },
    ),
    *_installed(
        "telegram-injection",
        BASELINE,
        {
            openshell_installed: "openshell.not.found.on.path openshell.found",
            cli_installed: "nemoclaw.not.found.on.path nemoclaw.found",
        },
    ),
    *_installed(
        "credential-sanitization",
        BASELINE,
        {cli_installed: "nemoclaw.*found*", openshell_installed: "openshell.*found*"},
    ),
]
