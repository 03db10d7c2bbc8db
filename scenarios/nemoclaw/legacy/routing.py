"""The provider's key stays outside, bad providers are refused, and a compatible one answers."""

from collections.abc import Iterator

from ....engine import Replaces
from ..onboarding.assertions import failure, leaks
from ..onboarding.run import completed
from ..suites.inference import compatible
from .common import BASELINE, claims

_SCRIPT = "inference-routing"


def _refusal(case: str, scenario: str) -> Iterator[Replaces]:
    replaced = {
        failure.exits_non_zero: f"{case}.exit.code {case}.onboard.failed.*",
        failure.right_reason: f"{case}.error.classification {case}.output.contains.*",
        failure.no_stack_trace: f"{case}.*stack.trace*",
        failure.no_sandbox: f"{case}.*sandbox.*",
    }
    return claims(_SCRIPT, scenario, replaced)


CLAIMS = [
    *claims(
        _SCRIPT,
        BASELINE,
        {leaks.not_in_sandbox_env: "tc.inf.05a.*", leaks.not_in_sandbox_arguments: "tc.inf.05b.*"},
    ),
    *_refusal("tc.inf.06", "*-rejected-key"),
    *claims(_SCRIPT, "*-rejected-key", {leaks.not_in_output: "tc.inf.06.*key.*expos*"}),
    *_refusal("tc.inf.07", "*-dead-endpoint"),
    *claims(
        _SCRIPT,
        "*__openai-compatible-openclaw",
        {completed: "tc.inf.09.onboard*", compatible.request_arrives: "tc.inf.09.inference*"},
    ),
]
