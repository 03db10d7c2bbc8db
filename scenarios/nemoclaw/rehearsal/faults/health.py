"""Faults that the health suites must catch."""

from .....engine import Alteration, Fault
from .builders import KEY_FREE, altered, on, played

_OPENCLAW, _HERMES = on(KEY_FREE), on("cloud-nvidia-hermes")


def _gateway(name: str, about: str, alteration: Alteration) -> Fault:
    return altered(name, about, _OPENCLAW, "suite.gateway-health", alteration)


def _hermes(name: str, about: str, alteration: Alteration) -> Fault:
    return altered(name, about, _HERMES, "suite.hermes-health", alteration)


FAULTS = [
    _gateway(
        "gateway-older-than-cli",
        "The running gateway is of an older OpenShell than the CLI.",
        Alteration("^openshell status", r'"version": "[^"]*"', '"version": "0.0.39"'),
    ),
    _gateway(
        "stranger-on-forwarded-port",
        "Another web server answers /health on the agent's forwarded port.",
        Alteration("^http://127.*/health", r"(?s).+", "<html>It works</html>"),
    ),
    _gateway(
        "agent-gateway-needs-no-token",
        "The agent's gateway runs tools for a caller with no token.",
        Alteration("/tools/invoke", "401$", "200"),
    ),
    _gateway(
        "doctor-shows-stale-model",
        "doctor names another model than the gateway routes to.",
        Alteration("doctor --json", r' / [^"]+', " / other"),
    ),
    *played(
        _OPENCLAW,
        "suite.gateway-health",
        "doctor-overlooks-docker: doctor passes although Docker does not answer.",
    ),
    *played(
        _OPENCLAW,
        "suite.sandbox-shell",
        """
        exec-drops-stdin: nemoclaw exec --stdin passes nothing on.
        exec-runs-as-root: Commands in the sandbox run as root.
        exec-ignores-workdir: nemoclaw exec runs in the home folder, whatever --workdir says.
        """,
    ),
    altered(
        "exec-timeout-exit-zero",
        "nemoclaw exec exits 0 for a command that it gave up on.",
        _OPENCLAW,
        "suite.sandbox-shell",
        Alteration("exec --timeout 1 ", status=0),
    ),
    _hermes(
        "hermes-degraded",
        "Hermes answers /health with 200, and says there that it is degraded.",
        Alteration("^http://127.*/health", '"ok"', '"degraded"'),
    ),
    _hermes(
        "hermes-dashboard-down",
        "The Hermes dashboard answers 502.",
        Alteration("/api/status", status=502),
    ),
    *played(
        _HERMES,
        "suite.hermes-health",
        """
        hermes-image-stale: The sandbox holds an older Hermes than the registry says.
        hermes-takes-any-key: The Hermes API answers whatever key it is given.
        """,
    ),
]
