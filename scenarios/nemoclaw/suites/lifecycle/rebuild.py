"""A rebuild makes a new sandbox with the old one's workspace and policy, and none of its keys."""

from dataclasses import dataclass, field

from .....clients.nemoclaw.host.operations import REBUILT
from .....engine import CommandResult, Context, Suite, check
from ...boundaries import AGENT, CLI, DOCKER, GATEWAY, PROVIDER, SANDBOX, STATE
from ...onboarding.assertions.leaks import expect_no_secret_inside, not_in_image
from ...onboarding.assertions.policy import OPEN_INTERNET
from ...onboarding.expected_states import ANSWERING
from ...onboarding.run import onboarding_env
from ...state.capture import Capture
from ...state.collection import NETWORK
from ...state.run_captures import changes_in, expect_settings_kept, read_parts, save_capture
from ...support.earlier_checks import require_earlier
from ...support.egress import expect_unlisted_denied
from ...support.features import require_command
from ...support.instance import choices_of, clients
from ...support.prompts import TURN_POLICIES, expect_agent_answers
from ..security.policy import OPEN_BY_MODE, SYSTEM_FOLDERS
from .backup_secrets import BackupSecrets
from .common import (
    AGENT_BACK,
    SANDBOX_BACK,
    agent_token,
    expect_forwarded,
    expect_refusal,
    expect_running,
    expect_success,
)
from .workspace_files import WorkspaceFiles, expect_files, expect_same_files, random_texts

_PRESETS = ("github", "weather", "jira", "outlook")  # no tier has the first
_OLD_VERSION = "0.0.1"
_FAILURE_NOTICES = r"CRITICAL:|steps were incomplete"
# A rebuild must remember these choices, so it is not told them again.
_CHOICES = tuple(
    f"NEMOCLAW_{name}"
    for name in ("AGENT", "ENDPOINT_URL", "MODEL", "POLICY_", "PROVIDER", "WEB_SEARCH_")
)


@dataclass(frozen=True)
class SandboxContents:
    """What a sandbox had before or after the rebuild."""

    capture: Capture
    shown: set[str]
    """The presets that `policy list` calls active."""
    backups: set[str]
    writable: set[str]
    """The folders outside the agent's own in which it can make a file."""

    @classmethod
    def read(cls, ctx: Context, name: str) -> "SandboxContents":
        """Observe the sandbox, and save its capture under that name."""
        stack = clients(ctx)
        capture = save_capture(ctx, stack, name)
        writable = set(stack.sandbox.writable([*SYSTEM_FOLDERS, *OPEN_BY_MODE]))
        return cls(capture, stack.cli.active_presets(), stack.backups.folders(), writable)


@dataclass(frozen=True)
class _Rebuilt:
    before: SandboxContents
    after: SandboxContents
    files: WorkspaceFiles
    known_text: str
    credentials: BackupSecrets = field(repr=False)
    recorded_version: object
    output: str = field(repr=False)


@check("rebuild.refused.changes-nothing", timeout=900, boundaries=[CLI, GATEWAY, SANDBOX, STATE])
def refusal_changes_nothing(ctx: Context) -> None:
    """A rebuild that cannot reach Docker fails, says so, and leaves the sandbox as it was."""
    stack = require_command(ctx, "<name> rebuild")
    files, texts = WorkspaceFiles(), random_texts("note")
    before = stack.gateway.sandbox_id(), stack.state.entry()
    with files.holding(ctx, texts):
        result = _rebuild(ctx, DOCKER_HOST=f"unix://{ctx.scratch()}/no-docker")
        expect_refusal(ctx, result, "a rebuild without Docker", "Docker")
        ctx.expect(result.output, "the error message").lacks("Docker is running")
        after = stack.gateway.sandbox_id(), stack.state.entry()
        ctx.expect(after, "the sandbox's ID and registry entry").equals(before)
        expect_files(ctx, read_parts(ctx, stack, "files"), files, texts)


@check(
    "rebuild.sandbox.replaced",
    timeout=3600,
    boundaries=[CLI, GATEWAY, DOCKER, SANDBOX, STATE],
    policies=[SANDBOX_BACK],
)
def sandbox_is_replaced(ctx: Context) -> None:
    """`rebuild --yes` succeeds, and one new sandbox runs in place of the old.

    The sandbox first gets files, a preset and a record of an old agent version. This check
    removes them again, so it also records what the later checks compare.
    """
    for command in ("rebuild", "policy add", "policy remove"):
        require_command(ctx, f"<name> {command}")
    stack, shown = clients(ctx), clients(ctx).cli.active_presets()
    preset, presets = _unused_preset(ctx, shown), stack.presets
    original = stack.gateway.network_rules()
    try:
        expect_success(ctx, presets.add(preset), "policy add")
        rules = stack.gateway.network_rules()
        if OPEN_INTERNET not in shown:  # its one rule takes the place of all others
            ctx.expect(rules, f"the live rules with {preset}").differs_from(original)
        _rebuild_and_observe(ctx)
    finally:
        presets.remove(preset)
    added = rules.keys() - original.keys()
    left = added & stack.gateway.network_rules().keys()
    ctx.expect(left, f"the rules that `policy remove {preset}` left").is_empty()


@check("rebuild.workspace.kept", boundaries=[SANDBOX])
def workspace_is_kept(ctx: Context) -> None:
    """The new sandbox has the old one's workspace."""
    rebuilt = _rebuilt(ctx)
    before, after = rebuilt.before.capture, rebuilt.after.capture
    # A backup may drop the fake login or empty it.
    expect_same_files(ctx, before, after, rebuilt.files, rebuilt.credentials.fake_login)


@check("rebuild.policy.kept", timeout=180, boundaries=[CLI, STATE, GATEWAY, SANDBOX])
def policy_is_kept(ctx: Context) -> None:
    """The network and filesystem policies, with an added preset, are unchanged and enforced."""
    rebuilt = _rebuilt(ctx)
    before, after = rebuilt.before, rebuilt.after
    live = changes_in(ctx, before.capture, after.capture, ["policy"])
    rules = [str(change) for change in live if change.fact.startswith(NETWORK)]
    ctx.expect(rules, "the changes to the gateway's rules").is_empty()
    others = [str(change) for change in live if not change.fact.startswith(NETWORK)]
    ctx.expect(others, "the changes to the filesystem and process policies").is_empty()
    ctx.expect(after.writable - before.writable, "the folders that became writable").is_empty()
    ctx.expect(after.shown, "the presets in `policy list`").equals(before.shown)
    recorded = [
        str(change) for change in changes_in(ctx, before.capture, after.capture, ["presets"])
    ]
    ctx.expect(recorded, "the changes to the registry's presets").is_empty()
    expect_unlisted_denied(ctx)


@check("rebuild.settings.kept", boundaries=[STATE, GATEWAY])
def settings_are_kept(ctx: Context) -> None:
    """The new sandbox has the same provider, model, endpoint, channels and credentials."""
    expect_settings_kept(ctx, _rebuilt(ctx).before.capture, clients(ctx))


@check("rebuild.backup.no-credentials", timeout=300, boundaries=[STATE])
def backup_holds_no_credentials(ctx: Context) -> None:
    """The rebuild left a backup with a manifest, and no key, login or gateway token."""
    rebuilt = _rebuilt(ctx)
    made = rebuilt.after.backups - rebuilt.before.backups
    ctx.expect(made, "the new backups with a manifest").is_not_empty()
    for folder in sorted(made):
        rebuilt.credentials.expect_none_in(ctx, folder, rebuilt.known_text)


@check("rebuild.secrets.stay-outside", timeout=900, boundaries=[CLI, SANDBOX, DOCKER])
def secrets_stay_outside(ctx: Context) -> None:
    """The rebuild printed no secret, and put none into the new sandbox or its image."""
    ctx.expect(ctx.secrets_in(_rebuilt(ctx).output), "the secrets that it printed").is_empty()
    expect_no_secret_inside(ctx)
    not_in_image.function(ctx)


@check("rebuild.agent.renewed", timeout=180, boundaries=[AGENT, STATE])
def agent_is_renewed(ctx: Context) -> None:
    """The registry has the running agent's version, and the agent's gateway has a new token."""
    rebuilt = _rebuilt(ctx)
    installed = clients(ctx).agent.version(choices_of(ctx).agent)
    ctx.expect(rebuilt.recorded_version, "the agent's version in the registry").equals(installed)
    same = agent_token(ctx) == rebuilt.credentials.token
    ctx.expect(same, "whether the agent's gateway kept its token").is_false()


@check(
    "rebuild.agent.answers",
    timeout=840,
    boundaries=[AGENT, PROVIDER],
    policies=[AGENT_BACK, *TURN_POLICIES],
)
def agent_answers(ctx: Context) -> None:
    """The new agent is forwarded to the host, and answers."""
    _rebuilt(ctx)
    expect_forwarded(ctx)
    expect_agent_answers(ctx, clients(ctx))


def _rebuild_and_observe(ctx: Context) -> None:
    stack, files, texts = clients(ctx), WorkspaceFiles(), random_texts("note", "folder/nested")
    old_id, credentials = stack.gateway.sandbox_id(), BackupSecrets.gather(ctx)
    with files.holding(ctx, texts | credentials.fake_login):
        before = SandboxContents.read(ctx, "before-rebuild")
        expect_files(ctx, before.capture, files, texts | credentials.fake_login)
        true_record = stack.state.amend_entry(agentVersion=_OLD_VERSION)
        try:
            result = _rebuild(ctx)
            expect_success(ctx, result, "rebuild")
        finally:
            version = stack.state.amend_entry(**true_record)["agentVersion"]
        expect_running(ctx)
        ctx.expect(stack.gateway.sandbox_id(), "the sandbox's ID").differs_from(old_id)
        after = SandboxContents.read(ctx, "after-rebuild")
    rebuilt = _Rebuilt(before, after, files, texts["note"], credentials, version, result.output)
    ctx.share(rebuilt, cite=True)
    ctx.expect(result.output, "the output").matches(REBUILT).lacks_match(_FAILURE_NOTICES)


def _rebuild(ctx: Context, **more: str) -> CommandResult:
    env = {k: v for k, v in onboarding_env(ctx).items() if not k.startswith(_CHOICES)}
    return clients(ctx).operations.rebuild(env | more, ctx.setting("nemoclaw.timeout"))


def _rebuilt(ctx: Context) -> _Rebuilt:
    require_command(ctx, "<name> rebuild")
    return require_earlier(ctx, _Rebuilt, "a rebuild")


def _unused_preset(ctx: Context, shown: set[str]) -> str:
    for preset in _PRESETS:
        if preset not in shown:
            return preset
    ctx.block(
        "The sandbox already has every preset that this check could add.",
        f"Leave one of {', '.join(_PRESETS)} out of the manifest.",
        code="no-unused-preset",
    )


REBUILD = Suite(
    "suite.rebuild",
    [
        *(refusal_changes_nothing, sandbox_is_replaced, workspace_is_kept, policy_is_kept),
        *(settings_are_kept, backup_holds_no_credentials, secrets_stay_outside),
        *(agent_is_renewed, agent_answers),
    ],
    aliases=["rebuild"],
    family="lifecycle",
    requires_state=ANSWERING,
    description="A rebuild keeps the workspace and the policy, and exposes no secret.",
    incremental=True,
)
