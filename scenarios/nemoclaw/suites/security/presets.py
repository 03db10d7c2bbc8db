"""Changes a sandbox's presets for the length of a check, and no longer."""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass

from .....clients.nemoclaw.host.presets import PresetClient
from .....engine import Context
from ...support.features import require_command
from ...support.instance import clients

PRESET_HOSTS = {
    "github": "api.github.com",
    "weather": "wttr.in",
    "jira": "auth.atlassian.com",
    "pypi": "files.pythonhosted.org",
}
"""Built-in presets, each with a host that it alone opens. No tier has the first."""


@dataclass(frozen=True)
class PolicyRecords:
    """The gateway's rules and the registry's presets."""

    rules: dict[str, object]
    presets: list[str]

    @classmethod
    def read(cls, ctx: Context) -> "PolicyRecords":
        """Read both as they are now."""
        stack = clients(ctx)
        rules = stack.gateway.rules_in_full()
        return cls(rules, sorted(stack.state.entry().policies or []))

    def expect_unchanged(self, ctx: Context, when: str) -> None:
        """Expect that both are still the same. `when` ends the message of a failure."""
        now = self.read(ctx)
        names = self.rules.keys() | now.rules.keys()
        changed = {name for name in names if self.rules.get(name) != now.rules.get(name)}
        ctx.expect(changed, f"the gateway's rules that differ {when}").is_empty()
        ctx.expect(now.presets, f"the registry's presets {when}").equals(self.presets)


def preset_client(ctx: Context) -> PresetClient:
    """The preset client. Blocks if this release cannot add presets."""
    return require_command(ctx, "<name> policy add").presets


def unused_preset(ctx: Context, preferred: str = "github") -> str:
    """A built-in preset that this sandbox does not have: if possible, the preferred one."""
    hosts = {host for hosts in clients(ctx).gateway.network_rules().values() for host in hosts}
    for name in (preferred, *PRESET_HOSTS):
        if PRESET_HOSTS[name] not in hosts:
            return name
    reason = f"The sandbox already has the presets {', '.join(PRESET_HOSTS)}."
    ctx.block(reason, "Leave one out of the manifest.", code="no-spare-preset")


@contextmanager
def expect_policy_unchanged(ctx: Context, preset: str, when: str) -> Generator[None]:
    """Wrap a command that must change nothing. On any failure, remove the preset."""
    before = PolicyRecords.read(ctx)
    try:
        yield
        before.expect_unchanged(ctx, when)
    except BaseException:
        preset_client(ctx).remove(preset)
        raise


@contextmanager
def temporary_preset(ctx: Context, preset: str) -> Generator[PolicyRecords]:
    """Remove the preset on exit, and expect that the earlier policy is back."""
    before = PolicyRecords.read(ctx)
    try:
        yield before
    finally:
        removal = preset_client(ctx).remove(preset)
    removal.succeeded()
    before.expect_unchanged(ctx, "after the preset's removal")
