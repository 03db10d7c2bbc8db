"""Makes operations out of `nemoclaw` command lines."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ....engine import Call, CommandResult, Context, Operation, fixture
from ..support.channels import TOKEN_PREFIXES, channel_env
from ..support.instance import clients

Env = Mapping[str, str]
Prepare = Callable[[Context, Call], Call]
"""Adds to the call of a command."""

UP = {"sandbox": "running", "gateway": "up"}
HEALTHY = {**UP, "forward": "normal"}
EXISTS = {"sandbox": ("running", "stopped")}
REACHABLE = {**EXISTS, "gateway": "up"}
UNLOCKED = {"shields": ("unused", "down")}
WRITABLE = {**UP, **UNLOCKED}
OWN_POLICY = {**UP, "shields": "unused"}
"""Once the shields have been used, they decide the policy."""
NEVER: Mapping[str, object] = {"installed": ()}
"""The `needs` of an operation that may refuse in any state."""

_COMPANIONS = {
    "openshell-gateway": "NEMOCLAW_OPENSHELL_GATEWAY_BIN",
    "openshell-sandbox": "NEMOCLAW_OPENSHELL_SANDBOX_BIN",
}


def is_healthy(facts: Mapping[str, object]) -> bool:
    """Whether the sandbox, its gateway and its forward all run."""
    return HEALTHY.items() <= facts.items()


def command(
    id: str,
    words: str,
    prepare: Prepare = lambda _, call: call,
    *,
    seconds: float = 8,
    **promises: Any,
) -> Operation:
    """The operation that runs `nemoclaw WORDS`. `prepare` may add to the call.

    A remark in brackets only describes it. `seconds` is what it takes on the real product.
    """

    def make(ctx: Context) -> Call:
        return prepare(ctx, nemoclaw(ctx, words, seconds))

    promises.setdefault("only_in", {"installed": "yes"})
    return Operation(id, make, description=f"nemoclaw {words}", seconds=seconds, **promises)


def nemoclaw(ctx: Context, words: str, seconds: float) -> Call:
    """The call of a command that usually takes this long."""
    name = clients(ctx).instance.sandbox
    typed = words.partition(" (")[0].split()
    argv = ["nemoclaw", *(name if word == "<name>" else word for word in typed)]
    tokens = [token for token in TOKEN_PREFIXES if token in ctx.secrets]
    env = {"NEMOCLAW_NON_INTERACTIVE": "1", **_companions(ctx), **channel_env(ctx, tokens)}
    timeout = min(max(180, 12 * seconds), ctx.setting("nemoclaw.timeout"))
    return Call(argv, env=env, timeout=timeout)


def extended(call: Call, *arguments: str, env: Env | None = None, **fields: Any) -> Call:
    """The call with more arguments and variables."""
    return replace(call, argv=[*call.argv, *arguments], env={**call.env, **(env or {})}, **fields)


def run(ctx: Context, call: Call) -> CommandResult:
    """Make a call that only prepares or tidies up, so the walk's rules do not judge it."""
    return ctx.target.run(call.argv, env=call.env, cwd=call.cwd, timeout=call.timeout)


def require_disposable(ctx: Context, why: str) -> None:
    """Block an operation that reaches beyond the run's own instance."""
    if not ctx.disposable:
        remedy = f"If nothing else uses that machine, add --disposable {ctx.target_name}."
        ctx.block(why, remedy, code="not-disposable")


@fixture
def _companions(ctx: Context) -> Env:
    """NemoClaw looks for them beside `openshell`, for which a walk has a script of its own."""
    found = {variable: ctx.target.which(name) for name, variable in _COMPANIONS.items()}
    return {variable: path for variable, path in found.items() if path}
