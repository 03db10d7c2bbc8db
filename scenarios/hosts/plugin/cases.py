"""Cases P1 to P6 in each mode: their turns, and the conditions that each turn must meet."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace

from ....clients.hosts import PluginSettings
from ....engine import Context, Step, Suite, check
from ..turns import STEP_TIMEOUT, block_if_withheld, require_completion
from . import conditions, logs
from .conditions import MAIN, ON_MATCH, ON_NO_MATCH, Condition, check_id
from .turns import run_turn

MODES = {"auto": "auto", "on-demand": "on_demand"}
"""Each mode as IDs spell it, and as the plugin's settings do."""

CASES = {
    "p1": "Retrieval delivers the skill.",
    "p2": "The reply states a convention that only the skill holds.",
    "p3": "A prompt that matches nothing gets no skill.",
    "p4": "The other mode stays off, and a misspelt mode is noticed.",
    "p5": "A failing remote source is logged, and does no harm.",
    "p6": "The default mode is on demand, and a chosen one survives a restart.",
}


def _turn_checks(
    name: str,
    about: str,
    settings: PluginSettings | Callable[[Context], PluginSettings] | None,
    wanted: Sequence[Condition],
    prompt: str = "p1",
) -> list[Step]:
    def complete(ctx: Context) -> None:
        turn = run_turn(ctx, name, prompt, settings(ctx) if callable(settings) else settings)
        if name == MAIN and turn.wire.main:
            ctx.record_build(**turn.observations)
        output = require_completion(ctx, turn)
        ctx.expect(turn.wire.starts_with_history, "whether it had earlier turns").is_false()
        if turn.wire.ends_with_withheld_call:
            block_if_withheld(ctx, turn, "it kept asking for them")
        ctx.expect(turn.wire.reply.strip(), "the model's reply").is_not_empty()
        ctx.expect(output.reply.strip(), "the reply that the host printed").is_not_empty()

    complete.__doc__ = f"{about}, the host finishes a turn of a new conversation."
    id = check_id(name, "turn.completed")
    first = check(id, timeout=STEP_TIMEOUT, boundaries=["host", "wire"])(complete)
    return [first, *(each.for_turn(name) for each in wanted)]


def _checks(mode: str) -> dict[str, list[Step]]:
    works, chosen = ON_MATCH[mode], PluginSettings(mode=MODES[mode])

    def main(prompt: str, *wanted: Condition) -> list[Step]:
        return _turn_checks(MAIN, f"Given the {prompt.upper()} prompt", chosen, wanted, prompt)

    def with_dead_hub(ctx: Context) -> PluginSettings:
        # The key has no known shape, so that a host's own log filter cannot hide a leak.
        ctx.plant_secret("HUB_KEY", key := f"canary{secrets.token_hex(12)}")
        ctx.record_build(remote_sources="one unreachable")
        [port] = ctx.target.free_ports(1)
        return replace(chosen, hub_endpoint=f"http://127.0.0.1:{port}", hub_key=key)

    # Without the control turn, a plugin that never loaded would pass P3 in `auto`.
    control = _turn_checks("control", "Given a prompt that matches", chosen, works[:2])
    logged = [*works, logs.failure_logged, logs.no_key_in_logs]
    no_mode = PluginSettings(mode=None)
    return {
        "p1": main("p1", *works),
        "p2": main("p2", *works, conditions.reply_states_facts),
        "p3": [*(control if mode == "auto" else ()), *main("p3", *ON_NO_MATCH[mode])],
        "p4": [*main("p1", *works, conditions.one_channel), logs.typo_in_config],
        "p5": _turn_checks(MAIN, "With the hub unreachable", with_dead_hub, logged),
        "p6": [
            *_turn_checks("default", "With no mode set", no_mode, ON_MATCH["on-demand"]),
            *main("p1", *works, conditions.settings_intact),
            *_turn_checks("restart", "After a restart", None, works),
        ],
    }


SUITES = {
    (mode, case): Suite(
        f"suite.hosts.{mode}.{case}",
        steps,
        description=CASES[case],
        family="hosts",
        incremental=True,
    )
    for mode in MODES
    for case, steps in _checks(mode).items()
}
MODE_VARIABLE = Suite(
    "suite.hosts.mode-variable",
    [logs.typo_in_variable],
    description="A misspelt mode is noticed in the environment.",
    family="hosts",
)
