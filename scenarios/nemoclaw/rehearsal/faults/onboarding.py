"""Faults of onboarding: normal runs, runs that must fail, and flows such as resume."""

from .....engine import Alteration, Fault, Layer
from .builders import BASELINE, HERMES, KEY_FREE, FaultGroup, on


def _variant(name: str) -> str:
    return on(f"{BASELINE}-{name}")


FAULTS = [
    *FaultGroup(on(), Layer.ONBOARDING).simulated("""
    preflight-skipped: Onboarding skips preflight and carries on.
    onboard-fails: Onboarding fails to create the sandbox and leaves the gateway running.
    onboard-hangs: Onboarding waits for ever on a child process once the sandbox exists.
    key-rejected: The provider answers the API key with HTTP 401.
    provider-down: The provider always answers HTTP 503.
    onboard-exit-zero-incomplete: Onboarding exits 0 before its last step.
    onboard-prints-key: Onboarding prints the API key, plain and in base64, on both streams.
    gateway-dies: The OpenShell gateway dies after onboarding.
    gateway-wrong-port: The OpenShell gateway listens on another port than it was given.
    sandbox-not-ready: The sandbox is in phase Error after onboarding.
    sandbox-unregistered: The sandbox is missing from the registry file.
    list-omits-sandbox: nemoclaw list leaves out a registered sandbox.
    wrong-agent: The sandbox holds a different agent from the one requested.
    exec-loses-output: sandbox exec drops the command's output.
    route-differs-from-registry: Requests go to another model than the registry names.
    route-to-other-provider: The gateway routes to a provider that nobody chose.
    provider-not-in-gateway: The gateway does not hold the provider that its route names.
    provider-not-attached: The registry records an attached provider that the sandbox lacks.
    credentials-list-empty: credentials list names no provider, though the gateway has one.
    plaintext-credentials-file: Onboarding keeps the API key in credentials.json.
    api-key-in-host-argv: The API key is among the arguments of a host process.
    key-in-passing-argv: The API key is an argument of a short-lived child of onboarding.
    catch-all-rule: The gateway's policy has a rule for every host.
    key-in-sandbox-env: The API key is in the sandbox's environment.
    key-in-agent-env: The API key is in the environment of the running agent only.
    key-in-sandbox-argv: The API key is among the arguments of a sandbox process.
    key-start-in-sandbox-argv: The start of the API key is an argument of a sandbox process.
    key-in-sandbox-file: The API key is in a log in the sandbox, in base64.
    key-in-sandbox-image: The API key is in a file under the sandbox's /etc.
    key-in-image-history: The API key is a build argument, which the image's history keeps.
    presets-not-on-gateway: Presets are recorded locally but never reach the gateway.
    extra-preset-applied: A preset that nobody asked for is applied.
    policy-has-unchosen-rules: Extra rules open **.com and two other hosts to every program.
    policy-has-unchosen-host: An extra rule opens one more host to the agent.
    preset-opens-wrong-host: The npm preset opens another host in place of the registry.
    preset-omits-its-host: The npm preset opens Yarn's registry, but not npm's.
    preset-open-to-every-program: Every program may use the npm preset's hosts.
    no-dns: Containers have no DNS, which is no fault of the product's.
    policy-dropped: The gateway holds no network policy for the sandbox.
    policy-get-prints-only-header: openshell policy get --full prints its header, but no policy.
    """),
    *FaultGroup(on(f"{KEY_FREE}-open"), Layer.ONBOARDING).simulated(
        "tier-presets-missing: Two of the tier's presets are not applied."
    ),
    *FaultGroup(on(HERMES), Layer.ONBOARDING).simulated(
        "session-forgets-agent: The saved session does not say that the agent is Hermes."
    ),
    *FaultGroup(_variant("slack"), Layer.ONBOARDING).simulated(
        "bot-token-in-sandbox-env: The sandbox's environment holds real bot tokens."
    ),
    *FaultGroup(_variant("brave"), Layer.ONBOARDING).simulated("""
    brave-key-in-agent-config: openclaw.json holds the real Brave key.
    search-key-overlooked: An exported Brave key does not turn web search on.
    """),
    *FaultGroup(on(base="ubuntu-repo-no-docker"), Layer.NEGATIVE).simulated("""
    docker-down-exit-zero: Without Docker, onboarding stops silently and exits 0.
    preflight-wrong-reason: Without Docker, preflight blames something else.
    preflight-stack-trace: Without Docker, preflight fails with a stack trace.
    failure-at-wrong-step: Without Docker, preflight passes and the gateway step fails.
    ghost-gateway-after-interrupt: Onboarding that stops early leaves a gateway on its port.
    credentials-written-on-failure: Failed onboarding leaves a credentials.json.
    """),
    *FaultGroup(_variant("invalid-key"), Layer.NEGATIVE).simulated("""
    ghost-sandbox-after-failure: Failed onboarding registers a sandbox that does not exist.
    no-dns-before-refusal: Containers have no DNS, so onboarding never gets to the key.
    """),
    *FaultGroup(on(f"{KEY_FREE}-rejected-key"), Layer.NEGATIVE).simulated("""
    refused-key-stored: The gateway is given a key before it is validated.
    refused-key-stored-gateway-down: A refused key is stored, and the gateway then stops.
    """),
    *FaultGroup(_variant("notice-not-accepted"), Layer.NEGATIVE).simulated(
        "notice-accepted-for-user: Onboarding refuses, yet records that the notice was accepted."
    ),
    *FaultGroup(_variant("policy-custom-missing-presets"), Layer.NEGATIVE).simulated("""
    refused-policy-half-applied: A preset is applied before the policy is refused.
    refused-policy-left-open: A refused policy leaves a rule that opens every .com host.
    """),
    FaultGroup(_variant("policy-custom-missing-presets"), Layer.NEGATIVE).altered(
        "refused-policy-not-seen",
        "policy list cannot reach the gateway, and shows the registry's presets.",
        Alteration("policy list", r"\Z", r"\n  ⚠ Could not query gateway"),
    ),
    *FaultGroup(_variant("resume-after-interrupt"), Layer.ONBOARDING).simulated("""
    resume-refusal-exit-zero: onboard --resume refuses to run without a name, but exits 0.
    resume-ignores-name: A resume under another name continues with the recorded name.
    resume-ignores-provider: A resume with another provider continues with the recorded one.
    resume-repeats-preflight: A resume runs the preflight checks again.
    resume-never-refuses: A resume with no name goes on under the default one.
    resume-recreates-sandbox: A resume replaces the sandbox that it should keep.
    """),
    *FaultGroup(_variant("repair-existing-config"), Layer.ONBOARDING).simulated("""
    repair-blocked-by-backup: A resume fails to back up the lost container, and gives up.
    repair-unexplained: A resume makes a new sandbox without saying that the old one is gone.
    interrupt-not-recorded: The saved run does not say that it was interrupted.
    repair-unregisters-others: A repair drops the other sandboxes from the registry.
    """),
    *FaultGroup(_variant("double-same-provider"), Layer.ONBOARDING).simulated("""
    second-onboard-deletes-first: A second onboarding restarts the gateway and loses a sandbox.
    second-onboard-kills-first-agent: A second onboarding ends the first sandbox's agent.
    list-repeats-first-dashboard: list gives every sandbox the first one's dashboard.
    sandboxes-reach-each-other: One sandbox can call the agent of another by its name.
    plain-http-reaches-sandboxes: The proxy refuses a tunnel to another sandbox, but forwards a GET.
    recreate-ignored: --recreate-sandbox keeps the old sandbox.
    recreate-drops-workspace: --recreate-sandbox does not restore the workspace.
    recreate-kills-other-agents: --recreate-sandbox ends the agents of the other sandboxes.
    recreate-deletes-others: --recreate-sandbox deletes the gateway's other sandboxes.
    """),
    *FaultGroup(_variant("double-provider-switch"), Layer.ONBOARDING).simulated("""
    provider-switch-reuses-model-id: The new endpoint is validated with the old model.
    provider-switch-sends-old-key: The new endpoint is sent the old provider's key.
    provider-switch-keeps-sandbox: After a switch, the agent still has the old provider's model.
    provider-switch-drops-workspace: The sandbox that a switch makes has an empty workspace.
    second-onboard-makes-nothing: Onboarding beside another sandbox exits 0 but creates none.
    provider-switch-deletes-others: A switch deletes the gateway's other sandboxes.
    provider-switch-unannounced: A switch changes another sandbox's model, with no warning.
    """),
    *FaultGroup(_variant("token-rotation"), Layer.ONBOARDING).simulated("""
    rotation-ignored: Onboarding with a new token reports success, but records nothing.
    rotation-names-every-token: A rotation says that the unchanged tokens were rotated too.
    rotation-drops-workspace: The sandbox that a rotation makes has an empty workspace.
    rebuilds-needlessly: Onboarding with the same tokens replaces the sandbox.
    rotation-wipes-other-workspaces: A rotation empties the other sandboxes' workspaces.
    """),
    Fault(
        "validation-flaky-once",
        "The provider's first answer is HTTP 503.",
        on(base="brev-launchable-remote"),
        tolerated=True,
    ),
]
