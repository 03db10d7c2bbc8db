"""The onboarding assertion groups."""

from .....engine import Group
from . import created, failure, leaks, policy

ONBOARDED = (
    Group(
        "preflight-passed",
        [created.preflight_passed, created.session_complete],
        description="Onboarding went through every step.",
    ),
    Group("gateway-created", [created.gateway_created], description="The gateway runs."),
    Group("sandbox-created", [created.sandbox_created], description="The sandbox exists."),
    Group(
        "provider-configured",
        [created.provider_configured],
        description="Every record names the chosen provider and model.",
    ),
    Group(
        "credentials-gateway-managed",
        [created.credentials_in_gateway, leaks.not_in_sandbox_env],
        description="The gateway holds the keys, and the sandbox does not.",
    ),
    Group(
        "no-secret-leak",
        [
            leaks.not_in_output,
            leaks.not_in_host_arguments,
            leaks.not_in_sandbox_arguments,
            leaks.not_in_sandbox_files,
            leaks.not_in_image,
        ],
        description="No key appears anywhere else.",
    ),
    Group("policy-applied", [policy.presets_applied], description="The chosen policy is live."),
)

_FAILS_CLEANLY = (failure.exits_non_zero, failure.right_reason, failure.no_stack_trace)
FAILS_AT_STEP = Group(
    "preflight-expected-failed",
    [*_FAILS_CLEANLY, failure.right_step],
    aliases=["expected-failed"],
    description="Onboarding fails where and why it should.",
)
REFUSES_TO_BEGIN = Group(
    "notice-required",
    [*_FAILS_CLEANLY, failure.nothing_begun],
    description="Onboarding does not begin, and says why.",
)
NO_GATEWAY = Group("gateway-absent", [failure.no_gateway], description="No gateway is left.")
NO_SANDBOX = Group("sandbox-absent", [failure.no_sandbox], description="No sandbox is left.")
NO_PROVIDER = Group("provider-absent", [failure.no_provider], description="No provider is set.")
NO_PRESETS = Group("presets-absent", [failure.no_presets], description="No preset is applied.")
NO_CREDENTIALS = Group(
    "credentials-absent",
    [failure.no_credentials, leaks.not_in_output],
    description="The key is neither stored nor printed.",
)
