"""Faults that the smoke and health suites must catch."""

from .....engine import Alteration
from .builders import BASELINE, HERMES, KEY_FREE, FaultGroup, on

_GATEWAY = FaultGroup(on(KEY_FREE), "suite.gateway-health")
_SHELL = FaultGroup(on(KEY_FREE), "suite.sandbox-shell")
_HERMES = FaultGroup(on(HERMES), "suite.hermes-health")

FAULTS = [
    *FaultGroup(on(), "suite.smoke").simulated("""
    cli-replaced: The CLI is replaced by another version after its first use.
    forward-missing: The agent's gateway runs, but its port is not forwarded to the host.
    exec-swallows-status: sandbox exec exits 0 whatever the command did.
    only-private-addresses-refused: The proxy ignores the policy, but refuses private addresses.
    list-shows-stale-model: nemoclaw list names another model than the registry does.
    list-text-crashes: nemoclaw list gives JSON, but fails to print its text.
    status-text-says-offline: The text of status calls a healthy agent offline.
    status-misreports: status calls a running sandbox stopped.
    status-degraded: status exits 0, but says that the provider did not answer its probe.
    status-kills-agent: status reports good health, but kills the agent's gateway.
    """),
    _GATEWAY.altered(
        "gateway-older-than-cli",
        "The running gateway is older than the openshell CLI.",
        Alteration("^openshell status", r'"version": "[^"]*"', '"version": "0.0.39"'),
    ),
    _GATEWAY.altered(
        "stranger-on-forwarded-port",
        "Another web server answers /health on the agent's forwarded port.",
        Alteration("^http://127.*/health", r"(?s).+", "<html>It works</html>"),
    ),
    _GATEWAY.altered(
        "agent-gateway-needs-no-token",
        "The agent's gateway runs tools for a caller with no token.",
        Alteration("/tools/invoke", "401$", "200"),
    ),
    _GATEWAY.altered(
        "doctor-shows-stale-model",
        "doctor names another model than the gateway routes to.",
        Alteration("doctor --json", r' / [^"]+', " / other"),
    ),
    *_GATEWAY.simulated("""
    agent-gateway-takes-any-token: The agent's gateway requires a token, but accepts any.
    doctor-overlooks-docker: doctor passes although Docker does not answer.
    """),
    *FaultGroup(on(f"{BASELINE}-telegram"), "suite.agent-turn").simulated(
        "agent-never-answers: Every turn of the agent fails."
    ),
    *FaultGroup(on(f"{BASELINE}-brave"), "suite.web-search").simulated("""
    search-missing-from-agent-config: Brave never reaches openclaw.json.
    search-provider-not-attached: The gateway holds the Brave key, but not for this sandbox.
    """),
    *FaultGroup(on(f"{HERMES}-tavily"), "suite.web-search").simulated("""
    hermes-search-missing-from-config: Tavily never reaches Hermes's config.yaml.
    hermes-search-without-placeholder: Hermes has Tavily turned on, but no variable for its key.
    """),
    *_SHELL.simulated("""
    exec-drops-stdin: nemoclaw exec --stdin does not pass stdin to the command.
    exec-runs-as-root: Commands in the sandbox run as root.
    exec-ignores-workdir: nemoclaw exec runs in the home folder, whatever --workdir says.
    exec-timeout-waits: exec --timeout waits for the command to end, and then exits 124.
    """),
    _SHELL.altered(
        "exec-timeout-exit-zero",
        "nemoclaw exec exits 0 for a command that timed out.",
        Alteration("exec --timeout 1 ", status=0),
    ),
    _HERMES.altered(
        "hermes-degraded",
        "Hermes answers /health with 200, but reports that it is degraded.",
        Alteration("^http://127.*/health", '"ok"', '"degraded"'),
    ),
    _HERMES.altered(
        "hermes-dashboard-down",
        "The Hermes dashboard answers 502.",
        Alteration("/api/status", status=502),
    ),
    _HERMES.altered(
        "hermes-logs-empty",
        "nemoclaw logs prints nothing for Hermes.",
        Alteration(r"^nemoclaw \S+ logs", r"(?s).+", ""),
    ),
    *_HERMES.simulated("""
    hermes-image-stale: The sandbox holds an older Hermes than the registry says.
    hermes-home-read-only: Hermes cannot write to its own folder.
    hermes-takes-any-key: The Hermes API answers whatever key it is given.
    """),
]
