"""WorkBuddy's checklists: cases P1 to P6 and the shared library, in both modes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ....engine import Checklist, ManualStep, Scenario, Step
from ..plugin.cases import MODES
from . import shared_library, steps
from .materials import DATA, FIELDS, SKILLS, gather, prepare

SHARED = "shared"

# An exported form quotes these two texts, and is refused if they have changed since.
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
_ADDITIONS = {
    steps.INSTALLED.id: "WorkBuddy 5.4.7's command line does the same, with "
    "`plugin marketplace add ZIP -n skillcorpus` and `plugin install skillsearch@skillcorpus`. "
    "An update fetches nothing if the version is unchanged, so uninstall such a build and clear "
    "its cache first."
}


def _retrieval(mode: str, prompt: str = "p1") -> list[Step]:
    """The steps which show that this mode works, and that the other stays off."""
    turn, matches = steps.turn(prompt, asks=prompt != "p2"), prompt != "p3"
    if mode == "auto":
        hook = steps.HOOK_INJECTED if matches else steps.HOOK_FOUND_NOTHING
        return [steps.TOOL_WITHHELD, turn, hook, steps.TOOL_UNCALLED]
    tool = [steps.TOOL_CALLED, steps.TOOL_RESULT] if matches else [steps.TOOL_HARMLESS]
    return [steps.TOOL_OFFERED, turn, *tool, steps.HOOK_INERT]


def _repeated(occasion: str, earlier: Sequence[Step]) -> list[Step]:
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


def _case_steps(mode: str, case: str) -> list[Step]:
    auto, found = mode == "auto", _retrieval(mode)
    match case:
        case "p2":
            return [*_retrieval(mode, "p2"), steps.REPLY_HAS_FACTS]
        case "p3":
            return _retrieval(mode, "p3")
        case "p4":
            later = steps.NEXT_TURN_UNCALLED if auto else steps.NEXT_TURN_INERT
            return [*found, later, steps.TYPO_IN_CONFIG, steps.typo_in_variable(mode)]
        case "p5":
            return [*found, steps.FAILURE_LOGGED, steps.LOG_HAS_NO_KEY]
        case "p6":
            restarted = _repeated("second start", [steps.ENABLED, steps.MCP_HEALTHY, *found])
            default = [steps.MODE_LEFT_OUT, *_repeated("no mode", _retrieval("on_demand"))]
            restored = [steps.AUTO_PUT_BACK, *_repeated("auto again", found)] if auto else []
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
        [*set_up, *_case_steps(mode, case)],
        description=f"{_TITLES[case]}.",
        fields=FIELDS,
        prepare=partial(prepare, failing_source=failing_source),
        gather=gather,
        afterwards=_AFTERWARDS,
        additions=_ADDITIONS,
    )
    return _scenario_of(checklist, name, case)


def _shared_scenario(mode: str) -> Scenario:
    name = mode.replace("_", "-")
    set_up = [steps.INSTALLED, steps.configured(mode, failing_source=False), steps.ENABLED]
    checklist = Checklist(
        f"suite.workbuddy.{name}.{SHARED}",
        [*set_up, *shared_library.STEPS],
        description="WorkBuddy shares a library of skills with other agents.",
        fields=FIELDS,
        prepare=shared_library.prepare,
        gather=gather,
        afterwards=shared_library.AFTERWARDS,
        additions=_ADDITIONS,
    )
    return _scenario_of(checklist, name, SHARED)


def _scenario_of(checklist: Checklist, name: str, case: str) -> Scenario:
    return (
        Scenario(f"workbuddy__{name}__{case}", checklist.description)
        .axes(host="workbuddy", mode=name, case=case)
        .suites(checklist)
    )


SCENARIOS = [
    *map(_shared_scenario, MODES.values()),
    *(_scenario(mode, case) for mode in MODES.values() for case in _TITLES),
]
