"""Cases P1 to P6 in each mode: which turns are taken, and which conditions each must meet."""

import secrets
from collections.abc import Callable, Sequence

from ...clients.hosts import PluginSettings
from ...engine import Context, Step, Suite, check
from . import conditions, logs
from .conditions import FINDS_NOTHING, MAIN, WORKS, Condition, check_id, condition
from .setup import HostFixture
from .turns import Turn, take_turn

MODES = {"auto": "auto", "on-demand": "on_demand"}
"""As IDs spell each, and as the plugin's settings do."""

CASES = {
    "p1": "Retrieval delivers the skill.",
    "p2": "The reply states a convention that only the skill holds.",
    "p3": "A prompt that matches nothing gets no skill.",
    "p4": "The other mode stays inert, and a misspelt mode is noticed.",
    "p5": "A remote source fails, and costs nothing but a line of log.",
    "p6": "The default mode is on demand, and a chosen one outlasts a restart.",
}

Settings = Callable[[Context], PluginSettings | None]


def _turn(
    name: str, about: str, prompt: str, settings: Settings, wanted: Sequence[Condition]
) -> list[Step]:
    def complete(ctx: Context) -> None:
        turn = take_turn(ctx, name, prompt, settings(ctx))
        if name == MAIN and turn.wire.main:
            ctx.record_build(**turn.observations)
        conditions.expect_completion(ctx, name)

    complete.__doc__ = f"{about}, the host finishes a turn of a new conversation."
    declare = check(
        check_id(name, "turn.completed"), timeout=logs.LONGEST_TURN, boundaries=["host", "wire"]
    )
    return [declare(complete), *(each.of(name) for each in wanted)]


def _with_dead_hub(ctx: Context, mode: str) -> PluginSettings:
    # Of no known shape, so that a host's own log filter cannot hide a leak.
    ctx.plant_secret("HUB_KEY", key := f"canary{secrets.token_hex(12)}")
    ctx.record_build(remote_sources="one unreachable")
    [port] = ctx.target.free_ports(1)
    return PluginSettings(mode=mode, hub_endpoint=f"http://127.0.0.1:{port}", hub_key=key)


@condition("settings.intact")
def settings_intact(ctx: Context, turn: Turn) -> None:
    """The profile still holds the plugin's settings as they were written."""
    stored = ctx.shared(HostFixture).host.through(ctx.target).stored_config()
    ctx.expect(stored, "the plugin's settings in the profile").equals(turn.config)


def _checks(mode: str) -> dict[str, list[Step]]:
    works, value = WORKS[mode], MODES[mode]

    def chosen(_: Context) -> PluginSettings:
        return PluginSettings(mode=value)

    def main(prompt: str, *wanted: Condition) -> list[Step]:
        return _turn(MAIN, f"Given the {prompt.upper()} prompt", prompt, chosen, wanted)

    # In `auto`, a plugin that never loaded would pass P3 too.
    control = _turn("control", "Given a prompt that matches", "p1", chosen, works[:2])
    dead_hub = _turn(
        MAIN,
        "With the hub unreachable",
        "p1",
        lambda ctx: _with_dead_hub(ctx, value),
        [*works, logs.failure_logged, logs.no_key_in_logs],
    )
    default = _turn(
        "default", "With no mode set", "p1", lambda _: PluginSettings(mode=None), WORKS["on-demand"]
    )
    restart = _turn("restart", "Started again", "p1", lambda _: None, works)
    return {
        "p1": main("p1", *works),
        "p2": main("p2", *works, conditions.reply_states_facts),
        "p3": [*(control if mode == "auto" else ()), *main("p3", *FINDS_NOTHING[mode])],
        "p4": [*main("p1", *works, conditions.one_channel), logs.typo_in_config],
        "p5": dead_hub,
        "p6": [*default, *main("p1", *works, settings_intact), *restart],
    }


SUITES = {
    (mode, case): Suite(
        f"suite.hosts.{mode}.{case}", checks, description=CASES[case], family="hosts"
    )
    for mode in MODES
    for case, checks in _checks(mode).items()
}
MODE_VARIABLE = Suite(
    "suite.hosts.mode-variable",
    [logs.typo_in_variable],
    description="A misspelt mode is noticed in the environment.",
    family="hosts",
)
