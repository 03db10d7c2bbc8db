"""Finds the user's own NemoClaw and its sandboxes."""

import os
from collections.abc import Mapping

from ....clients.nemoclaw import Instance
from ....clients.nemoclaw.capture import registered_instances
from ....engine import Context, Pack, UsageError
from ....engine.helpers import suggest
from ..state.capture import Capture
from ..state.collection import take_capture

# A test run overrides or drops these. For `apply` and `state`, they locate the user's NemoClaw.
_USER_VARIABLES = (
    *("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "DBUS_SESSION_BUS_ADDRESS"),
    *("NEMOCLAW_GATEWAY_PORT", "NEMOCLAW_OLLAMA_PORT", "NEMOCLAW_OLLAMA_PROXY_PORT"),
    *("NEMOCLAW_DASHBOARD_PORT", "NEMOCLAW_TRUSTED_PRIVATE_HOSTS"),
)


class NoSuchSandbox(UsageError):
    """The target has no sandbox, or none of that name."""

    def __init__(self, target: str, message: str) -> None:
        super().__init__(message)
        self.target = target


def passed_variables(*, remote: bool, rehearsal: bool) -> list[str]:
    """The variables that `apply` and `state` add to `pass_env`."""
    # This shell's value would override a remote target's, although it describes another machine.
    return [] if rehearsal else [n for n in _USER_VARIABLES if not (remote and n in os.environ)]


def token_variables(pack: Pack) -> dict[str, str]:
    """The bot tokens that `apply`, unlike a test, may read from the user's shell."""
    return {secret.name: secret.name for secret in pack.secrets if not secret.ambient}


def home_of(ctx: Context) -> str:
    """The user's home on the target."""
    return ctx.target.environment["HOME"].rstrip("/")


def search_path(env: Mapping[str, str]) -> str:
    """PATH plus the installer's folders, which a shell has only after the next login."""
    home = env["HOME"].rstrip("/")
    return f"{env['PATH']}:{home}/.local/bin:{home}/.npm-global/bin"


def instances(ctx: Context) -> list[Instance]:
    """Every sandbox that the user has on the target."""
    return registered_instances(ctx.target, home_of(ctx))


def find_instance(ctx: Context, name: str | None) -> Instance:
    """The sandbox of that name, or the only one if no name is given."""
    known, target = instances(ctx), ctx.target_name
    if not known:
        raise NoSuchSandbox(target, f"{target} has no sandbox. `seatrial apply` sets one up.")
    found = [each for each in known if name is None or each.sandbox == name.lower()]
    if not found:
        hint = suggest(name or "", (each.sandbox for each in known))
        raise NoSuchSandbox(target, f"There is no sandbox {name} on {target}. {hint}")
    if len(found) == 1:
        return found[0]
    if name is None:
        names = ", ".join(each.sandbox for each in found)
        raise UsageError(f"{target} has the sandboxes {names}. Name one with --sandbox.")
    gateways = " and ".join(each.gateway for each in found)
    raise UsageError(f"The gateways {gateways} each have a {name}. Remove the stale one.")


def capture_instance(ctx: Context, instance: Instance) -> Capture:
    """Take a capture with the configured `nemoclaw` program."""
    return take_capture(ctx, instance, program=ctx.setting("nemoclaw.command"))
