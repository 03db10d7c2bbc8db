"""The operations that make and remove a sandbox."""

import secrets
from collections.abc import Callable
from dataclasses import replace

from ....engine import CHANGED, Call, Context, Operation, operation
from ..onboarding.run import onboarding_env
from ..support.endpoints import KEY
from ..support.instance import choices_of, clients
from .commands import (
    HEALTHY,
    NEVER,
    UP,
    Prepare,
    command,
    extended,
    nemoclaw,
    require_disposable,
)
from .facts import DRAFT, NOTE, PRESET, STATES, UPLOAD
from .lifecycle import after_crash, remove_containers

BUILD_SECONDS = 210
"""About how long the real product takes to make a sandbox."""
_REBUILD, _DESTROY_ALL = "<name> rebuild --yes", "<name> destroy --yes --cleanup-gateway"
_NO_KEYS = " (in a shell with no keys)"
_OF_HOST = ("installed", "gateway", "credential", "snapshot")
GONE = {**{key: STATES[key][0] for key in STATES if key not in _OF_HOST}, "sandbox": "absent"}
"""The facts once the sandbox has been removed."""
ITS_CONTENT = ["identity", "other rules", "providers", "default", "relocks", NOTE, UPLOAD, DRAFT]
"""The other facts that are lost with a sandbox."""
_ONBOARDED = {**HEALTHY, "model": "first"}
_RECREATES = ["identity", "backups", "default", "image"]
_AS_NEW = {**HEALTHY, "installed": "yes", "preset": "off", "customised": "no"}
_ONBOARDABLE = {"sandbox": ("running", "absent"), "gateway": "up", "shields": "unused"}


def _onboard(ctx: Context, call: Call) -> Call:
    name = clients(ctx).instance.sandbox
    return extended(call, *choices_of(ctx).flags, "--name", name, env=onboarding_env(ctx))


def _resuming(words: str) -> Callable[[Context], Call]:
    def resume(ctx: Context) -> Call:
        """NemoClaw's advice for an onboarding that has begun. Any other is simply run again."""
        session = clients(ctx).state.session()
        has_begun = session is not None and session.status != "complete"
        return _onboard(ctx, nemoclaw(ctx, words + " --resume" * has_begun, BUILD_SECONDS))

    return resume


def _onboarding(id: str, words: str, prepare: Prepare = _onboard, **promises: object) -> Operation:
    usual = {"needs": _ONBOARDABLE, "effect": _ONBOARDED, "may_change": _RECREATES}
    resume = _resuming(words.removesuffix(" --fresh"))
    return command(id, words, prepare, seconds=BUILD_SECONDS, resume=resume, **usual | promises)


def _afresh(ctx: Context, call: Call) -> Call:
    require_disposable(ctx, "`onboard --fresh` ends the forwards of the machine's other sandboxes.")
    return _onboard(ctx, call)


def _with_fewer_presets(ctx: Context, call: Call) -> Call:
    kept = ",".join(sorted(clients(ctx).cli.active_presets() - {PRESET}))
    env = {"NEMOCLAW_POLICY_MODE": "custom", "NEMOCLAW_POLICY_PRESETS": kept}
    return extended(_onboard(ctx, call), env=env)


def model_key_variables(ctx: Context) -> list[str]:
    """The variables in which onboarding is given the model's key."""
    return [name for each in choices_of(ctx).credentials[:1] for name in each.pass_as] or [KEY]


def _with_bad_key(variable: str, prefix: str) -> Prepare:
    """With no variable, the key is that of the model."""

    def prepare(ctx: Context, call: Call) -> Call:
        names = [variable] if variable else model_key_variables(ctx)
        ctx.plant_secret(f"BAD_KEY_{secrets.token_hex(3)}", key := prefix + secrets.token_hex(20))
        env = dict.fromkeys(names, key)
        if variable:
            env["NEMOCLAW_WEB_SEARCH_PROVIDER"] = variable.partition("_")[0].lower()
        return extended(_onboard(ctx, call), env=env)

    return prepare


_BAD_KEYS = [
    *(
        # It may keep using the key that the gateway holds. The agent must answer either way.
        replace(
            _onboarding(
                f"bad-key-model-{kind}",
                "onboard",
                _with_bad_key("", prefix),
                needs=NEVER,
                must_fail={"sandbox": "absent"},
                may_change=[*_RECREATES, "gateway"],
            ),
            seconds=20,
        )
        for kind, prefix in (("malformed", "not a key "), ("refused", "nvapi-"))
    ),
    *(
        # It must go on without web search, and must not store the key.
        _onboarding(
            f"bad-key-{search}-{kind}",
            "onboard",
            _with_bad_key(variable, start),
            # NemoClaw does not look at the key when it reuses a sandbox.
            only_in={"installed": "yes", "sandbox": "absent"},
            may_change=[*_RECREATES, "other rules"],  # web search, once asked for, gets its preset
        )
        for search, variable, prefix in (
            ("brave", "BRAVE_API_KEY", "BSA"),
            ("tavily", "TAVILY_API_KEY", "tvly-"),
        )
        for kind, start in (("malformed", "not a key "), ("refused", prefix))
    ),
]


def with_keys(ctx: Context, call: Call) -> Call:
    """Give the call the keys and the choices that onboarding had."""
    return extended(call, env=onboarding_env(ctx))


def rebuild_call(ctx: Context) -> Call:
    """The call of `rebuild`."""
    return with_keys(ctx, nemoclaw(ctx, _REBUILD, BUILD_SECONDS))


def _without_key(ctx: Context, call: Call) -> Call:
    """As in a new shell, where only the gateway still has the keys."""
    keys = {name for each in choices_of(ctx).credentials for name in each.pass_as} | {KEY}
    return extended(call, env={k: v for k, v in onboarding_env(ctx).items() if k not in keys})


def _after_crash(ctx: Context, call: Call) -> Call:
    return with_keys(ctx, after_crash(ctx, call))


def _rebuilding(id: str, remark: str, prepare: Prepare, **promises: object) -> Operation:
    return command(
        id,
        _REBUILD + remark,
        prepare,
        effect={**HEALTHY, "identity": CHANGED, "image": "current"},
        may_change=["backups", "default"],
        seconds=BUILD_SECONDS,
        **promises,
    )


@operation(
    "remove-container",
    needs=UP,
    effect={"sandbox": "lost", "forward": "normal", "skill": "none", "subagent": "none"},
    may_change=ITS_CONTENT,
    is_set_up=True,
)
def container_is_lost(ctx: Context) -> None:
    """The sandbox's container is removed with Docker, and NemoClaw still has it on record."""
    remove_containers(ctx)


def _keeping_gateway_by_default(ctx: Context, call: Call) -> Call:
    require_disposable(ctx, "If `destroy` removed the gateway, it would end other forwards too.")
    is_macos = ctx.target.run(["uname"]).stdout.strip() == "Darwin"  # its default is the opposite
    return extended(call, "--no-cleanup-gateway") if is_macos else call


def _with_gateway(ctx: Context, call: Call) -> Call:
    require_disposable(ctx, "`destroy --cleanup-gateway` ends the machine's other forwards too.")
    return call


def _destroying(id: str, words: str, prepare: Prepare = lambda _, call: call) -> Operation:
    needs = {"sandbox": ("running", "stopped", "lost"), "gateway": "up"}
    return command(id, words, prepare, needs=needs, effect=GONE, may_change=ITS_CONTENT, seconds=15)


DESTROY = _destroying("destroy", "<name> destroy --yes --no-cleanup-gateway")
OPERATIONS = [
    _onboarding("onboard", "onboard"),
    _onboarding(
        "onboard-recreate",
        "onboard --recreate-sandbox",
        needs={**_ONBOARDABLE, "sandbox": "running", "mcp": "none"},
        effect={**_ONBOARDED, "identity": CHANGED},
    ),
    _onboarding(
        "onboard-fewer-presets",
        "onboard (with a list of presets)",
        _with_fewer_presets,
        only_in={**HEALTHY, "installed": "yes", "preset": "on", "customised": "no"},
        effect={**_ONBOARDED, "preset": "off"},
    ),
    _onboarding("onboard-fresh", "onboard --fresh", _afresh),
    *_BAD_KEYS,
    _rebuilding("rebuild", "", with_keys, needs=UP),
    _rebuilding("rebuild-without-key", _NO_KEYS, _without_key, needs=UP),
    # Only OpenClaw can reuse the gateway's search key, so for another agent it may refuse.
    _rebuilding("rebuild-may-ask-for-key", _NO_KEYS, _without_key, needs=NEVER),
    _rebuilding("rebuild-after-crash", " (after `docker kill`)", _after_crash, only_in=_AS_NEW),
    DESTROY,
    _destroying("destroy-by-default", "<name> destroy --yes", _keeping_gateway_by_default),
    replace(
        _destroying("destroy-with-gateway", _DESTROY_ALL, _with_gateway),
        only_in=_AS_NEW,
        effect={**GONE, "gateway": "down"},
    ),
    container_is_lost,
]
