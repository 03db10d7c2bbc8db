"""Claims about routing, refused keys, switching model and Kimi."""

from collections.abc import Iterator

from .....engine import Replaces
from ...onboarding.assertions import failure, leaks
from ...onboarding.run import completed
from ...suites.inference import compatible, kimi, switch
from ...suites.lifecycle import operations
from .common import BASELINE, COMPATIBLE, HERMES, claims, either


def _refusal(case: str, scenario: str) -> Iterator[Replaces]:
    replaced = {
        failure.exits_non_zero: f"{case}.exit.code {case}.onboard.failed.*",
        failure.right_reason: f"{case}.error.classification {case}.output.contains.*",
        failure.no_stack_trace: f"{case}.*stack.trace*",
        failure.no_sandbox: f"{case}.*sandbox.*",
    }
    return claims("inference-routing", scenario, replaced)


CLAIMS = [
    *claims(
        "inference-routing",
        BASELINE,
        {
            leaks.not_in_sandbox_env: "tc.inf.05a.*",
            leaks.not_in_sandbox_arguments: "tc.inf.05b.*",
            leaks.not_in_sandbox_files: (
                "tc.inf.05c.filesystem tc.inf.05c.real.api.key.absent.from.sandbox.filesystem"
            ),
        },
    ),
    *_refusal("tc.inf.06", f"{BASELINE}-unknown-key"),
    *claims(
        "inference-routing",
        f"{BASELINE}-unknown-key",
        {leaks.not_in_output: "tc.inf.06.*key.*expos*"},
    ),
    *_refusal("tc.inf.07", "*-dead-endpoint"),
    *claims(
        "inference-routing",
        COMPATIBLE,
        {completed: "tc.inf.09.onboard*", compatible.request_arrives: "tc.inf.09.inference*"},
    ),
    # The scripts check more of the agent's config than its model, so that is not claimed.
    *claims(
        "openclaw-inference-switch",
        either("*"),
        {
            switch.switch_recorded: (
                "nemoclaw.inference.set.* openshell.route.* openshell.inference.get.* "
                "registry.*switch* could.not.read.sandbox.openclaw.openclaw.json.config.0.240"
            ),
            switch.hash_verifies: "openclaw.config.hash.*",
            switch.agent_has_new_model: "openclaw.gateway.process.* openclaw.agent.*switch*",
            operations.destroy_clears: ("sandbox.sandbox.name.still.in.registry.after.destroy"),
        },
    ),
    # The script lets `nemohermes` choose the sandbox, and the check names it. So the records after
    # the switch are not claimed.
    *claims(
        "hermes-inference-switch",
        HERMES,
        {
            switch.switch_recorded: (
                "openshell.inference.get.failed.output.0.240 "
                "could.not.read.sandbox.hermes.config.yaml.config.0.240"
            ),
            switch.agent_has_new_model: (
                "hermes.api.chat.works.after.inference.switch "
                "hermes.api.chat.did.not.work.after.switch.last.fail "
                "hermes.gateway.process.stayed.running.during.switch "
                "hermes.gateway.process.changed.during.switch.pid.before.pid.after"
            ),
        },
    ),
    *claims(
        "kimi-inference-compat",
        f"{COMPATIBLE}-kimi",
        {
            completed: (
                "k1.onboard.completed.for.kimi.compatible.endpoint.sandbox "
                "k1.onboard.failed.exit.onboard.exit"
            ),
            kimi.tool_calls_split: (
                "k4.openclaw.agent.completed.after.kimi.tool.results "
                "k4.openclaw.agent.did.not.complete.successfully.exit.agent.exit"
            ),
        },
    ),
]
