"""P1 to P6, in both modes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ....engine import Checklist, ManualStep, Scenario, Step
from . import steps
from .materials import DATA, FIELDS, SKILLS, gather, prepare

_TITLES = {
    "p1": "The skill reaches the model",
    "p2": "The reply states a convention that only the skill knows",
    "p3": "Nothing is retrieved where nothing matches",
    "p4": "The other mode stays inert, and a misspelt mode is noticed",
    "p5": "A failing remote source harms nothing else",
    "p6": "The plugin lasts a restart, and defaults to on_demand",
}
_AFTERWARDS = (
    f"When you have walked your last case, put your own `{DATA}/config.json` back, remove "
    f"`{SKILLS}/{{{{skill}}}}` if you added it, and restart WorkBuddy."
)


def _surface(mode: str) -> Step:
    return steps.TOOL_WITHHELD if mode == "auto" else steps.TOOL_OFFERED


def _retrieval(mode: str, prompt: str = "p1") -> list[Step]:
    """The mode's whole acceptance, in which the other mode stays inert."""
    start = [_surface(mode), steps.turn(prompt, asks=prompt != "p2")]
    if mode == "auto":
        return [*start, steps.HOOK_INJECTED, steps.TOOL_UNCALLED]
    return [*start, steps.TOOL_CALLED, steps.TOOL_RESULT, steps.HOOK_INERT]


def _again(occasion: str, earlier: Sequence[Step]) -> list[Step]:
    """The same steps under other IDs. The recorded facts stay those of the first turn."""
    return [
        replace(
            step,
            id=f"{step.id}.{occasion.replace(' ', '-')}",
            description=f"{step.description.removesuffix('.')} ({occasion}).",
            instructions=replace(step.instructions, question=None, proves={}),
        )
        for step in earlier
        if isinstance(step, ManualStep)
    ]


def _own_steps(mode: str, case: str) -> list[Step]:
    auto, found = mode == "auto", _retrieval(mode)
    match case:
        case "p2":
            return [*_retrieval(mode, "p2"), steps.REPLY_HAS_FACTS]
        case "p3" if auto:
            return [_surface(mode), steps.turn("p3"), steps.HOOK_FOUND_NOTHING, steps.TOOL_UNCALLED]
        case "p3":
            return [_surface(mode), steps.turn("p3"), steps.TOOL_HARMLESS, steps.HOOK_INERT]
        case "p4":
            later = steps.NEXT_TURN_UNCALLED if auto else steps.NEXT_TURN_INERT
            return [*found, later, steps.TYPO_IN_CONFIG, steps.typo_in_variable(mode)]
        case "p5":
            return [*found, steps.FAILURE_LOGGED, steps.LOG_HAS_NO_KEY]
        case "p6":
            restarted = _again("second start", [steps.ENABLED, steps.MCP_HEALTHY, *found])
            default = [steps.MODE_LEFT_OUT, *_again("no mode", _retrieval("on_demand"))]
            restored = [steps.AUTO_PUT_BACK, *_again("auto again", found)] if auto else []
            return [*found, *restarted, steps.CONFIG_INTACT, *default, *restored]
        case _:
            return found


def _scenario(mode: str, case: str) -> Scenario:
    name, failing_source = mode.replace("_", "-"), case == "p5"
    set_up = [
        steps.INSTALLED,
        steps.CORPUS_PLACED,
        steps.configured(mode, failing_source=failing_source),
        steps.ENABLED,
        steps.MCP_HEALTHY,
    ]
    checklist = Checklist(
        f"suite.workbuddy.{name}.{case}",
        [*set_up, *_own_steps(mode, case)],
        description=f"{_TITLES[case]}.",
        fields=FIELDS,
        prepare=partial(prepare, failing_source=failing_source),
        gather=gather,
        afterwards=_AFTERWARDS,
    )
    return (
        Scenario(f"workbuddy__{name}__{case}", checklist.description)
        .axes(host="workbuddy", mode=name, case=case)
        .suites(checklist)
    )


SCENARIOS = [_scenario(mode, case) for mode in ("auto", "on_demand") for case in _TITLES]
