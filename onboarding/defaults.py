"""One answer for each thing that a manifest can say in several ways, or leave unsaid."""

from .manifest import Spec
from .presets import Policy
from .providers import (
    CHANNEL_CREDENTIALS,
    PROVIDERS,
    SEARCH_BY_AGENT,
    SEARCH_CREDENTIALS,
    Credential,
)


def model(spec: Spec) -> str | None:
    return spec.onboarding.model or spec.onboarding.features.model


def web_search(spec: Spec) -> str | None:
    wanted = spec.onboarding.features.web_search
    if wanted is not True:
        return wanted or None
    # `true` names no service. Like the product, take the first supported one that has a key.
    supported = SEARCH_BY_AGENT[spec.onboarding.agent] or ("brave",)
    refs = spec.state.credential_refs or ()
    with_key = (name for name in supported if SEARCH_CREDENTIALS[name][0].name in refs)
    return next(with_key, supported[0])


def policy(spec: Spec) -> Policy:
    onboarding = spec.onboarding
    listed = onboarding.policy_presets
    if listed is None:
        listed = onboarding.features.policy_presets or ()
    # The product has no custom tier. In a manifest it means custom mode on the default tier.
    custom_tier = onboarding.policy_tier == "custom"
    return Policy(
        agent=onboarding.agent,
        tier="balanced" if custom_tier else onboarding.policy_tier,
        mode=onboarding.policy_mode or ("custom" if custom_tier else "suggested"),
        listed=tuple(dict.fromkeys(listed)),
        channels=tuple(dict.fromkeys(onboarding.messaging)),
        web_search=web_search(spec),
        local_inference=PROVIDERS[onboarding.provider].path == "local",
    )


def credentials(spec: Spec) -> dict[Credential, str]:
    """Each secret that is needed, the provider's first, and what needs it."""
    onboarding = spec.onboarding
    providers = [onboarding.provider]
    if onboarding.switch_to and onboarding.lifecycle == "double-provider-switch":
        providers.append(onboarding.switch_to.provider)
    needs = {f"the {name} provider": PROVIDERS[name].credentials for name in providers}
    needs |= {f"the {name} channel": CHANNEL_CREDENTIALS[name] for name in onboarding.messaging}
    if search := web_search(spec):
        needs[f"{search} web search"] = SEARCH_CREDENTIALS[search]
    return {credential: user for user, needed in needs.items() for credential in needed}
