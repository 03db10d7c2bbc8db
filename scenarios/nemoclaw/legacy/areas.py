"""The layer and the domain of a legacy assertion, where its map gives none."""

from ....engine import Area, Layer

_DOMAINS = {
    "baseline-onboarding": ["full-e2e", "cloud-*-e2e", "onboard-inference-smoke"],
    "onboarding-lifecycle": ["double-onboard", "onboard-resume", "onboard-repair"],
    "onboarding-failures": ["onboard-negative-paths"],
    "sandbox-lifecycle": ["sandbox-operations", "snapshot-*", "*-crash-loop-*", "state-backup-*"],
    "sandbox-survival": ["sandbox-survival"],
    "messaging": ["messaging-*", "token-rotation", "channels-*", "*-discord*", "*-slack*"],
    "shields": ["shields-*"],
    "credential-sanitization": ["credential-sanitization"],
    "credential-migration": ["credential-migration"],
    "network-policy": ["network-policy"],
    "injection": ["*-injection"],
    "inference-routing": ["inference-routing", "model-router-*"],
    "inference-switch": ["*-inference-switch"],
    "inference-providers": ["kimi-*", "bedrock-*"],
    "local-inference": ["gpu-*", "ollama-*"],
    "web-search": ["brave-*"],
    "hermes": ["hermes-e2e"],
    "rebuild-upgrade": ["*rebuild*", "*upgrade*", "openshell-version-pin"],
    "gateway-health": ["gateway-*", "device-auth-health", "dashboard-*"],
    "platforms": ["launchable-*", "spark-*", "overlayfs-*"],
}
# Later maps give each messaging script a domain of its own.
_PARTS = {"messaging": ["messaging-*"]}

# Every script begins by checking its machine and installing.
_SET_UP = [
    *("docker.is.*running*", "pre.cleanup.*", "prerequisites.*", "*install.sh.*", "*repo.root*"),
    *("nvidia.api.key.is.*", "nvidia.api.key.not.set*", "*.1.is.required*", "public.install.*"),
    *("network.access.to.*", "cannot.reach.*", "*.on.path*", "nemoclaw.help.*", "host.os.*"),
    *("nemoclaw.installed*", "openshell.installed*", "openshell.cli.*", "nemoclaw.cli.*"),
    *("python3.*", "node.js.available", "node.js.not.found*", "node.found"),
    *("nemoclaw.found", "openshell.found"),
]
_READY = [
    *("nemoclaw.list.*", "nemoclaw.sandbox.name.status.*", "inference.*configured*", "*policy*"),
    "openshell.inference.get.*",
]


def _scripts(*names: str) -> list[str]:
    return [f"test-{name}.sh" for name in names]


AREAS = [
    *(
        Area(domain=domain, scripts=_scripts(*names), includes=_PARTS.get(domain, ()))
        for domain, names in _DOMAINS.items()
    ),
    Area(layer=Layer.BASE, assertions=_SET_UP),
    Area(layer=Layer.BASE, scripts=_scripts("spark-install", "overlayfs-*")),
    Area(layer=Layer.BASE, buckets=["install-*"]),
    Area(layer=Layer.NEGATIVE, buckets=["*negative*"]),
    Area(layer=Layer.NEGATIVE, scripts=_scripts("gateway-drift-*", "gateway-health-honest")),
    Area(layer=Layer.NEGATIVE, assertions=["tc.inf.06.*", "tc.inf.07.*"]),
    Area(layer=Layer.STATE, scripts=_scripts("full-e2e"), assertions=_READY),
    Area(layer=Layer.ONBOARDING, scripts=_scripts("*double-onboard", "onboard-*", "token-*")),
    Area(layer=Layer.ONBOARDING, buckets=["onboarding-*"]),
]
