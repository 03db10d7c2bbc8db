"""Changes a sandbox's presets for the length of a check, and no longer."""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass

from .....clients.nemoclaw.host.presets import PresetClient
from .....engine import Context
from ...support.features import require_command
from ...support.instance import clients

SPARE_HOSTS = {"github": "api.github.com", "weather": "wttr.in", "jira": "auth.atlassian.com"}
"""Built-in presets, each with a host that it alone opens. No tier has the first."""


@dataclass(frozen=True)
class Records:
    """The policy, in both places that keep it."""

    rules: dict[str, object]
    presets: list[str]

    @classmethod
    def read(cls, ctx: Context) -> "Records":
        stack = clients(ctx)
        rules = stack.gateway.rules_in_full()
        return cls(rules, sorted(stack.state.entry().policies or []))

    def expect_unchanged(self, ctx: Context, when: str) -> None:
        now = self.read(ctx)
        names = self.rules.keys() | now.rules.keys()
        changed = {name for name in names if self.rules.get(name) != now.rules.get(name)}
        ctx.expect(changed, f"the gateway's rules that differ {when}").is_empty()
        ctx.expect(now.presets, f"the registry's presets {when}").equals(self.presets)


def presets(ctx: Context) -> PresetClient:
    require_command(ctx, "<name> policy add")
    return PresetClient(ctx.target, clients(ctx).instance)


def spare_preset(ctx: Context) -> str:
    """A built-in preset that this sandbox does not have."""
    hosts = {host for hosts in clients(ctx).gateway.network_rules().values() for host in hosts}
    for name, host in SPARE_HOSTS.items():
        if host not in hosts:
            return name
    reason = f"The sandbox already has the presets {', '.join(SPARE_HOSTS)}."
    ctx.block(reason, "Leave one out of the manifest.", code="no-spare-preset")


@contextmanager
def leaving_policy_alone(ctx: Context, preset: str, when: str) -> Generator[None]:
    """For a command that must change nothing. If it did, the preset is taken away again."""
    before = Records.read(ctx)
    try:
        yield
        before.expect_unchanged(ctx, when)
    except BaseException:
        presets(ctx).remove(preset)
        raise


@contextmanager
def removing(ctx: Context, preset: str) -> Generator[Records]:
    before = Records.read(ctx)
    try:
        yield before
    finally:
        removal = presets(ctx).remove(preset)
    removal.succeeded()
    before.expect_unchanged(ctx, "after the preset's removal")
