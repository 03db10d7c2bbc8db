"""A rebuild makes a new sandbox with the old one's workspace and policy, and none of its keys."""

from dataclasses import dataclass, field

from .....clients.nemoclaw.host.presets import PresetClient
from .....engine import CommandResult, Context, Suite, check
from ...boundaries import AGENT, CLI, DOCKER, GATEWAY, PROVIDER, SANDBOX, STATE
from ...onboarding.expected_states import ANSWERING
from ...onboarding.run import onboarding_env
from ...state.capture import Capture
from ...state.collection import NETWORK
from ...state.run_captures import changes, expect_settings_kept, observe, record
from ...support.features import require_command
from ...support.instance import clients, wanted
from ...support.prompts import TURN_POLICIES, expect_agent_answers
from .common import (
    AGENT_BACK,
    SANDBOX_BACK,
    agent_token,
    backups,
    earlier,
    expect_forwarded,
    expect_notes,
    expect_refusal,
    expect_running,
    expect_same_files,
    expect_success,
    operations,
)
from .leaks import Credentials
from .workspace_files import Notes, fresh

_PRESETS = ("github", "weather", "jira", "outlook")  # no tier has the first
_OPEN_INTERNET = "personal-open-internet"
_OLD_VERSION = "2020.1.1"
_BAD_SIGNS = r"CRITICAL:|steps were incomplete"
# A rebuild must remember these choices, so it is not told them again.
_CHOICES = tuple(
    f"NEMOCLAW_{name}"
    for name in ("AGENT", "ENDPOINT_URL", "MODEL", "POLICY_", "PROVIDER", "WEB_SEARCH_")
)


@dataclass(frozen=True)
class Contents:
    """What a sandbox had, before or after."""

    capture: Capture
    shown: set[str]
    """The presets that `policy list` calls active."""
    backups: set[str]

    @classmethod
    def read(cls, ctx: Context, name: str) -> "Contents":
        return cls(record(ctx, clients(ctx), name), _shown_presets(ctx), backups(ctx).folders())


@dataclass(frozen=True)
class Rebuilt:
    before: Contents
    after: Contents
    notes: Notes
    known_text: str
    credentials: Credentials = field(repr=False)
    recorded_version: object


@check("rebuild.refused.changes-nothing", timeout=900, boundaries=[CLI, GATEWAY, SANDBOX, STATE])
def refusal_changes_nothing(ctx: Context) -> None:
    """A rebuild that cannot reach Docker fails, says so, and leaves the sandbox as it was."""
    require_command(ctx, "<name> rebuild")
    stack, notes, texts = clients(ctx), Notes(), fresh("note")
    before = stack.gateway.sandbox_id(), stack.state.entry()
    with notes.holding(ctx, texts):
        result = _rebuild(ctx, DOCKER_HOST=f"unix://{ctx.scratch()}/no-docker")
        expect_refusal(ctx, result, "a rebuild without Docker", "Docker")
        after = stack.gateway.sandbox_id(), stack.state.entry()
        ctx.expect(after, "the sandbox's ID and registry entry").equals(before)
        expect_notes(ctx, observe(ctx, stack, "files"), notes, texts)


@check(
    "rebuild.sandbox.replaced",
    timeout=3600,
    boundaries=[CLI, GATEWAY, DOCKER, SANDBOX, STATE],
    policies=[SANDBOX_BACK],
)
def sandbox_is_replaced(ctx: Context) -> None:
    """`rebuild --yes` succeeds, and one new sandbox runs in place of the old.

    The sandbox first gets files, a preset and a record of an old agent version. They are taken
    away again here, so this check also observes what the later ones judge.
    """
    for command in ("rebuild", "policy add", "policy remove"):
        require_command(ctx, f"<name> {command}")
    stack, shown = clients(ctx), _shown_presets(ctx)
    preset, presets = _unused_preset(ctx, shown), PresetClient(ctx.target, stack.instance)
    original = stack.gateway.network_rules()
    try:
        expect_success(ctx, presets.add(preset), "policy add")
        rules = stack.gateway.network_rules()
        if _OPEN_INTERNET not in shown:  # its one rule takes the place of all others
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
    # A backup may drop the decoy or empty it.
    expect_same_files(ctx, before, after, rebuilt.notes, rebuilt.credentials.decoy_note)


@check("rebuild.policy.kept", boundaries=[CLI, STATE, GATEWAY])
def policy_is_kept(ctx: Context) -> None:
    """It has the same presets, an added one too: on the gateway, in the CLI and in the registry."""
    rebuilt = _rebuilt(ctx)
    before, after = rebuilt.before, rebuilt.after
    live = changes(ctx, before.capture, after.capture, ["policy"])
    rules = [str(change) for change in live if change.fact.startswith(NETWORK)]
    ctx.expect(rules, "what became of the gateway's rules").is_empty()
    ctx.expect(after.shown, "the presets in `policy list`").equals(before.shown)
    recorded = [str(change) for change in changes(ctx, before.capture, after.capture, ["presets"])]
    ctx.expect(recorded, "what became of the presets in the registry").is_empty()


@check("rebuild.settings.kept", boundaries=[STATE, GATEWAY])
def settings_are_kept(ctx: Context) -> None:
    """It has the same provider, model, endpoint, channels and credentials."""
    expect_settings_kept(ctx, _rebuilt(ctx).before.capture, clients(ctx))


@check("rebuild.backup.no-credentials", timeout=300, boundaries=[STATE])
def backup_holds_no_credentials(ctx: Context) -> None:
    """It left a backup with a manifest, and with no key, stored login or gateway token."""
    rebuilt = _rebuilt(ctx)
    made = rebuilt.after.backups - rebuilt.before.backups
    ctx.expect(made, "the new backups with a manifest").is_not_empty()
    for folder in sorted(made):
        rebuilt.credentials.expect_none_in(ctx, folder, rebuilt.known_text)


@check("rebuild.agent.renewed", timeout=180, boundaries=[AGENT, STATE])
def agent_is_renewed(ctx: Context) -> None:
    """The registry has the version of the agent that now runs, whose gateway has a new token."""
    rebuilt = _rebuilt(ctx)
    installed = clients(ctx).agent.version(wanted(ctx).agent)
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
    stack, notes, texts = clients(ctx), Notes(), fresh("note", "folder/nested")
    old_id, credentials = stack.gateway.sandbox_id(), Credentials.gather(ctx)
    with notes.holding(ctx, texts | credentials.decoy_note):
        before = Contents.read(ctx, "before-rebuild")
        expect_notes(ctx, before.capture, notes, texts | credentials.decoy_note)
        true_record = stack.state.amend_entry(agentVersion=_OLD_VERSION)
        try:
            result = _rebuild(ctx)
            expect_success(ctx, result, "rebuild")
        finally:
            version = stack.state.amend_entry(**true_record)["agentVersion"]
        expect_running(ctx)
        ctx.expect(stack.gateway.sandbox_id(), "the sandbox's ID").differs_from(old_id)
        after = Contents.read(ctx, "after-rebuild")
    ctx.share(Rebuilt(before, after, notes, texts["note"], credentials, version), cite=True)
    ctx.expect(result.output, "its report").contains("rebuilt successfully").lacks_match(_BAD_SIGNS)


def _rebuild(ctx: Context, **more: str) -> CommandResult:
    env = {k: v for k, v in onboarding_env(ctx).items() if not k.startswith(_CHOICES)}
    return operations(ctx).rebuild(env | more, ctx.setting("nemoclaw.timeout"))


def _rebuilt(ctx: Context) -> Rebuilt:
    require_command(ctx, "<name> rebuild")
    return earlier(ctx, Rebuilt, "a rebuild")


def _shown_presets(ctx: Context) -> set[str]:
    return {name for name, active in clients(ctx).cli.presets().items() if active}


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
        *(settings_are_kept, backup_holds_no_credentials, agent_is_renewed, agent_answers),
    ],
    aliases=["rebuild"],
    family="lifecycle",
    requires_state=ANSWERING,
    description="A rebuild keeps the workspace and the policy, and its backup holds no secret.",
)
