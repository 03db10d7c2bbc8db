"""The default walks. Those that need no key are short enough to run on the real product."""

from collections.abc import Sequence

from ....engine import Model, Walk
from ..onboarding.expected_states import SANDBOX_UP
from .model import BESIDE_OPENCLAW, MODEL, WITH_MCP_SERVER, WITH_SECOND_SANDBOX


def _walk(
    name: str,
    description: str,
    operations: str,
    disturbances: str = "",
    *,
    moves_by: str = "",
    facts: str = "*",
    leaves_out: Sequence[str] = (),
    points: int = 1,
    model: Model = MODEL,
) -> Walk:
    return Walk(
        f"suite.explore.{name}",
        description=description,
        model=model,
        operations=operations.split(),
        moves_by=moves_by.split(),
        facts=facts.split(),
        disturbances=disturbances.split(),
        leaves_out=leaves_out,
        points=points,
        requires_state=SANDBOX_UP,
    )


def _pairs(operations: str, disturbances: str) -> list[str]:
    return [f"{one} with {other}" for one in operations.split() for other in disturbances.split()]


_EVERYDAY = (
    "stop start recover status list use-first-model use-second-model policy-add policy-remove"
)

LIFECYCLE = _walk(
    "lifecycle",
    "Everyday commands on a sandbox that is stopped, or whose gateway or forward has died.",
    f"{_EVERYDAY} gateway-restart backup-all doctor exec inference-get policy-list",
    moves_by="kill-* status-starts-gateway",
)
SHIELDS = _walk(
    "shields",
    "Shields and snapshots, with stops and starts between them.",
    "shields-* snapshot-* stop start recover use-second-model skill-install",
    moves_by="use-first-model skill-remove delete-snapshot",
    facts="sandbox model shields snapshot",
)
SETTINGS = _walk(
    "settings",
    "Each setting is changed and put back, and a rebuild must keep them all.",
    "policy-exclude policy-restore channels-* credentials-* skill-* agents-* sessions-* upload "
    "download agent-with-* use-unknown-model rebuild",
    moves_by="customise undo-customising",
)
ARGUMENTS = _walk(
    "arguments",
    "Dry runs, declined prompts, wrong arguments and other forms of the everyday commands.",
    "dry-run-* declined-* wrong-* switch-unverified status-json overview",
    "route-changed",
    moves_by="stop start use-first-model policy-add policy-remove channels-add channels-remove",
    facts="sandbox",
)
ONBOARDING = _walk(
    "onboarding",
    "Onboarding again, with a bad key, and after it was killed.",
    "onboard destroy bad-key-model-*",
    "kill",
)
FAILURES = _walk(
    "failures",
    "Everyday commands while the programs and files that they need fail them.",
    "stop start status use-second-model policy-add",
    "kill interrupt repeat openshell-* docker-fails docker-answers-* docker-hangs *-unreadable "
    "disk-full *-killed conflicting-* stale-lock key-refused route-changed container-paused",
    moves_by="use-first-model policy-remove",
    facts="",
    leaves_out=[
        *_pairs("use-* policy-*", "docker-answers-* interrupt"),
        # The walk `lifecycle` tries these commands in the states that this would bring about.
        *_pairs("stop start use-* policy-*", "repeat *-killed"),
    ],
)
SETTINGS_FAILURES = _walk(
    "settings-failures",
    "Settings are changed with bad tokens, and while the command is killed or OpenShell fails.",
    "connect logs channels-* bad-token-* credentials-* skill-*",
    "kill openshell-fails just-rebuilt",
    facts="gateway",
    moves_by="kill-gateway status-starts-gateway recover",
)
SNAPSHOT_FAILURES = _walk(
    "snapshot-failures",
    "Shields and snapshots while the command is killed, or a file cannot be read or written.",
    "shields-up shields-down snapshot-* restore-to-new backup-all*",
    "kill disk-full workspace-* stray-files",
    moves_by="delete-snapshot",
    facts="",
    leaves_out=_pairs("snapshot-create snapshot-restore", "stray-files"),
)
MCP = _walk(
    "mcp",
    "A sandbox with an MCP server is restarted, rebuilt and removed, with its shields up or down.",
    "mcp-* start backup-all onboard-recreate rebuild destroy destroy-with-mcp",
    "kill",
    moves_by="stop shields-up shields-down onboard",
    facts="shields",
    leaves_out=_pairs("start backup-all mcp-restart *-lowered onboard-* rebuild destroy*", "kill"),
    model=WITH_MCP_SERVER,
)
RECREATION = _walk(
    "recreation",
    "A sandbox is made again and removed beside a second one, and is cut off at each stage.",
    "onboard onboard-recreate rebuild destroy use-own use-second bad-key-*",
    "kill* openshell-fails openshell-skips-* container-removed stale-lock conflicting-*",
    leaves_out=[
        *_pairs("use-own bad-key-*", "*"),
        *_pairs("onboard*", "openshell-fails"),
        "destroy with stale-lock",
    ],
    points=3,
    model=WITH_SECOND_SANDBOX,
)
PRESETS = _walk(
    "presets",
    "A sandbox is onboarded again or made again, after the user has changed its policy and model.",
    "onboard onboard-recreate onboard-fewer-presets rebuild rebuild-after-crash "
    "recover-after-crash",
    moves_by="customise undo-customising policy-add policy-remove",
)
NEW_SHELL = _walk(
    "new-shell",
    "A sandbox with web search and a channel is rebuilt in a shell that has none of its keys.",
    "rebuild-without-key",
    "key-refused",
    moves_by="channels-add channels-stop channels-start channels-remove",
)
TWO_AGENTS = _walk(
    "two-agents",
    "Restarts, shields, snapshots and a rebuild for another agent, beside an OpenClaw sandbox.",
    "rebuild stop gateway-restart lower-unused-shields snapshot-restore restore-onto-second",
    moves_by="start shields-up shields-down snapshot-create",
    facts="shields",
    model=BESIDE_OPENCLAW,
)
ANY_AGENT = _walk(
    "agent",
    "The everyday commands, a rebuild and a new onboarding, for another agent.",
    "stop start recover connect status use-second-model backup-all-strict rebuild destroy onboard",
    "container-restarted",
    moves_by="use-first-model kill-gateway status-starts-gateway remove-container",
    facts="sandbox gateway",
)
AGENT_SETTINGS = _walk(
    "agent-settings",
    "Each of the other commands is run once for another agent, which has web search.",
    "gateway-restart doctor logs exec list inference-get policy-add policy-remove policy-list "
    "channels-* credentials-add credentials-reset skill-* upload download upgrade "
    "rebuild-may-ask-for-key",
    moves_by="make-stale",
    facts="sandbox",
)
LOCAL_MODEL = _walk(
    "local-model",
    "The commands that restart or remake a sandbox, for a model on the machine itself.",
    "stop start recover status rebuild",
    "container-restarted",
    facts="sandbox",
)
INSTALL = _walk(
    "install",
    "The whole life of an install, on a machine that is given up for it.",
    "install* upgrade uninstall* gc destroy-by-default destroy-with-gateway onboard-fresh status "
    "recover",
    "repeat docker-restarted stale-lock stray-files openshell-missing",
    moves_by="make-stale stop start",
    facts="installed sandbox gateway",
    leaves_out=_pairs("destroy-* onboard-* recover", "repeat"),
)

KEY_FREE = [LIFECYCLE, SHIELDS, SETTINGS, ARGUMENTS, ONBOARDING]
LONG = [FAILURES, SETTINGS_FAILURES, SNAPSHOT_FAILURES, RECREATION, PRESETS, INSTALL]
"""With the real product's slow commands, these take hours."""
