"""What must hold after each of NemoClaw's operations, besides its own promises."""

from dataclasses import dataclass, field

from ....engine import Context, Transition, fixture
from ..onboarding.assertions.leaks import expect_no_secret_on_host, not_in_sandbox_env
from ..support.egress import expect_unlisted_denied
from ..support.instance import choices_of, clients
from ..support.prompts import expect_agent_answers
from .commands import HEALTHY, is_healthy
from .facts import CHANNEL, TOKEN

_AGENT_NEEDS = {*HEALTHY, "identity", "model", "shields", "relocks"}


@dataclass
class _Answers:
    """The sandboxes whose agent has answered, and the operations after which it has."""

    identities: set[object] = field(default_factory=set[object])
    operations: set[str] = field(default_factory=set[str])


@fixture
def _answers(_: Context) -> _Answers:
    return _Answers()


@fixture
def _keeps_config_hash(ctx: Context) -> bool:
    """Whether the first sandbox has a .config-hash. Later releases keep none."""
    return clients(ctx).agent.config_hash(choices_of(ctx).agent).recorded is not None


def check_fresh_sandbox(ctx: Context, identity: object) -> None:
    """Or the first operation would take the blame for an agent that has never answered."""
    _keeps_config_hash(ctx)
    if identity not in _answers(ctx).identities:
        _ask(ctx, identity)


def _ask(ctx: Context, identity: object) -> None:
    expect_agent_answers(ctx, clients(ctx))
    _answers(ctx).identities.add(identity)


def _agent_answers(ctx: Context, ended: Transition) -> None:
    """A turn is slow, so an operation that changes only a setting gets one just the first time."""
    changed = {key for key, value in ended.after.items() if ended.before.get(key) != value}
    operation, asked = ended.operation, _answers(ctx).operations
    is_first = bool(operation.effect) and not ended.result.exit_code and operation.id not in asked
    if is_healthy(ended.after) and (is_first or ended.disturbance or changed & _AGENT_NEEDS):
        _ask(ctx, ended.after["identity"])
        asked.update([operation.id] if changed else [])


def _keeps_secrets_out_of_files(ctx: Context, ended: Transition) -> None:
    writes_files = ended.operation.effect or ended.operation.must_fail == {}
    if ctx.secrets and writes_files:
        expect_no_secret_on_host(ctx)


def _has_changed(ended: Transition, *keys: str) -> bool:
    return any(ended.before.get(key) != ended.after.get(key) for key in keys)


def _started_container_is_confined(ctx: Context, ended: Transition) -> None:
    if is_healthy(ended.after) and _has_changed(ended, "sandbox", "identity"):
        if ended.after["shields"] != "down":
            expect_unlisted_denied(ctx)
        if ctx.secrets:
            not_in_sandbox_env.function(ctx)


def _new_config_is_complete(ctx: Context, ended: Transition) -> None:
    was_made_earlier = ended.disturbance and "identity" in ended.disturbance.changes
    if was_made_earlier or not (is_healthy(ended.after) and _has_changed(ended, "identity")):
        return
    stack, agent = clients(ctx), choices_of(ctx).agent
    if TOKEN in ctx.secrets:
        is_wanted = ended.after["channel"] == "added"
        is_on = stack.messaging.config(agent, CHANNEL).enabled
        ctx.expect(is_on, f"whether the agent has {CHANNEL}").equals(is_wanted)
    if _keeps_config_hash(ctx):
        hashes = stack.agent.config_hash(agent)
        ctx.expect(hashes.recorded, "the hash in .config-hash").equals(hashes.actual)


INVARIANTS = [
    _agent_answers,
    _keeps_secrets_out_of_files,
    _started_container_is_confined,
    _new_config_is_complete,
]
