"""Claims about routing, refused keys, switching model and Kimi.

The scripts give `inference set` and OpenClaw's turn one unaided attempt, and the checks retry them.
So what these leave behind is claimed, but not that they succeed.
"""

from ...onboarding import state_probes
from ...onboarding.assertions import created, failure, leaks
from ...onboarding.flows import reonboarding
from ...suites import health
from ...suites.inference import compatible, kimi, switch
from ...suites.lifecycle import operations
from ...suites.security import credentials, injection
from .common import BASELINE, COMPATIBLE, HERMES, claims, either
from .earlier import with_earlier

_RESTRICTED = f"{COMPATIBLE}-restricted"
# What cannot be read after a switch usually fails one of these first, and the suite never runs.
_READS_ROUTE = (created.provider_configured, switch.switch_recorded)
_READS_CONFIG = (
    leaks.not_in_sandbox_files,
    state_probes.sandbox_agent.step,
    switch.switch_recorded,
)

CLAIMS = [
    *claims(
        "inference-routing",
        BASELINE,
        {
            leaks.not_in_sandbox_env: "tc.inf.05a.*",
            leaks.not_in_sandbox_arguments: "tc.inf.05b.*",
            # Over SSH, a file of the shell's could have set the variable.
            leaks.not_in_sandbox_files: "tc.inf.05a.* tc.inf.05c.*",
            credentials.none_in_sandbox: "tc.inf.05a.* tc.inf.05c.*",
        },
    ),
    # The script's search also fails if it cannot run Node.js over SSH.
    *claims(
        "inference-routing", either("double-same-provider"), {reonboarding.isolated: "tc.inf.05c.*"}
    ),
    # The script's unreachable endpoint has a name that does not resolve, and ours a closed port.
    # Its refused key follows an onboarding with a good one, so the refusal itself is not claimed.
    *claims(
        "inference-routing",
        f"{BASELINE}-unknown-key",
        {
            failure.right_reason: "tc.inf.06.*classifi*",
            failure.no_stack_trace: "tc.inf.06.*stack.trace*",
            failure.no_sandbox: "tc.inf.06.*sandbox.*",
            leaks.not_in_output: "tc.inf.06.*key.*expos*",
        },
    ),
    *claims(
        "inference-routing",
        COMPATIBLE,
        {
            state_probes.inference_availability.step: "tc.inf.09.inference*",
            compatible.request_arrives: "tc.inf.09.inference*",
        },
    ),
    # `ssh` reaches the same login shell as `openshell sandbox exec`, so only the way there differs.
    *claims(
        "inference-routing",
        _RESTRICTED,
        {injection.ssh_is_literal: "tc.inf.09.ssh tc.inf.09.inference*"},
    ),
    *claims(
        "openclaw-inference-switch",
        _RESTRICTED,
        {injection.ssh_is_literal: "could.not.get.ssh.config.*"},
    ),
    *claims(
        "openclaw-inference-switch",
        either("*"),
        {
            _READS_ROUTE: "openshell.inference.get.*",
            _READS_CONFIG: "could.not.read.sandbox.openclaw.openclaw.json.config.0.240",
            switch.switch_recorded: (
                "openshell.route.* registry.*switch* "
                "openclaw.config.was.not.patched.* openclaw.config.uses.*"
            ),
            switch.hash_verifies: "openclaw.config.hash.*",
            switch.agent_has_new_model: "openclaw.gateway.process.*",
            operations.destroy_clears: "sandbox.sandbox.name.still.in.registry.after.destroy",
        },
    ),
    *claims(
        "hermes-inference-switch",
        HERMES,
        {
            state_probes.gateway_health.step: "hermes.health.endpoint.*",
            health.api_is_healthy: "hermes.health.endpoint.*",
            _READS_ROUTE: "openshell.inference.get.failed.output.0.240",
            _READS_CONFIG: "could.not.read.sandbox.hermes.config.yaml.config.0.240",
            switch.switch_recorded: (
                "openshell.route.* registry.*switch* hermes.config.yaml.was.not.* hermes.env.*"
            ),
            switch.hash_verifies: "hermes.strict.* hermes.compatibility.config.hash.*",
            switch.agent_has_new_model: (
                "hermes.api.chat.* hermes.gateway.process.* hermes.health.endpoint.*"
            ),
        },
    ),
    # The script onboards with --fresh and other variables, so its exit code is not claimed.
    *with_earlier("kimi-inference-compat", f"{COMPATIBLE}-kimi", {kimi.config_adapted: "k2.*"}),
]
