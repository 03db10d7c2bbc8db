"""Everything that narrows a run or excuses a gap in it, with where it was asked for."""

import shlex
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, cast

from ..authoring.plan import Plan
from ..journal.events import ScopeItem
from ..reports.tables import list_briefly
from .rerun import left_out_of_rerun
from .settings import COMMAND_LINE, INCLUDE_KNOWN

if TYPE_CHECKING:
    from .request import Request

_ONLY_PRESENTATION = ("out", "theme", "parity_map")
_NAMED_APART = ("target", "install", "allow_blocked", "require_tier")


_Item = tuple[list[str], str, str]


def scope_of(request: "Request", plan: Plan) -> list[ScopeItem]:
    """The `scope` of a run's record: an `option`, its `source` and its `effect` for each."""
    narrowing = _records([*_selection(request, plan), *_plan(request, plan)])
    return [*narrowing, *excuses_of(request), *_records(_settings(request))]


def excuses_of(request: "Request") -> list[ScopeItem]:
    """The part of the scope that decides the exit code."""
    return _records(_excuses(request))


def _records(items: Iterable[_Item]) -> list[ScopeItem]:
    return [
        {"option": shlex.join(words), "source": source, "effect": effect}
        for words, source, effect in items
    ]


def _selection(request: "Request", plan: Plan) -> Iterator[_Item]:
    for term in request.where:
        yield ["--where", term], COMMAND_LINE, "Only the scenarios that match were run"
    if request.shard:
        yield ["--shard", request.shard], COMMAND_LINE, "Only this shard of the selection was run"
    if request.rerun_failed:
        left = left_out_of_rerun(request, plan)
        effect = "Only scenarios that had not passed were run"
        effect += f", except {list_briefly(left)}" if left else ""
        yield ["--rerun-failed", request.rerun_failed], COMMAND_LINE, effect


def _plan(request: "Request", plan: Plan) -> Iterator[_Item]:
    sources = request.settings.sources
    if request.suite_names:
        ran = {(scenario.id, suite.id) for scenario in plan.scenarios for suite in scenario.suites}
        ids = {scenario.id for scenario in plan.scenarios}
        entries = [entry for entry in request.entries(all_by_default=True) if entry.id in ids]
        left = [s.id for entry in entries for s in entry.suites if (entry.id, s.id) not in ran]
        effect = (
            f"Suites left out: {list_briefly(left)}" if left else "Only the named suites were run"
        )
        source = COMMAND_LINE if request.suites else "the variable E2E_SUITE_FILTER"
        yield ["--suite", ",".join(request.suite_names)], source, effect
    walk = {"--seed": request.seed, "--steps": request.steps, "--replay": request.replay}
    if words := [word for key, n in walk.items() if n is not None for word in (key, str(n))]:
        yield words, COMMAND_LINE, "Only this walk was run, in place of the scenario's suites"
    if request.checks:
        effect = "This run is partial: only these checks and their set-up were run"
        yield ["--check", ",".join(request.checks)], COMMAND_LINE, effect
    if request.until and request.until != "runtime":
        yield ["--until", request.until], COMMAND_LINE, "The later phases were not run"
    if request.existing_install:
        source = COMMAND_LINE if request.install else sources["install"]
        yield ["--install", "existing"], source, "No install was tested"
    if request.manifest:
        effect = "The scenario's own manifest was not used"
        yield ["--manifest", str(request.manifest)], COMMAND_LINE, effect
    if request.reuse:
        effect = "The environment and the onboarding were not tested again"
        yield ["--reuse", request.reuse], COMMAND_LINE, effect
    name = request.pool[0].name
    if not request.targets and "target" in sources and name == request.settings.values["target"]:
        tested = "A stand-in was tested" if request.pool[0].rehearsal else "This target was tested"
        yield ["--target", name], sources["target"], tested


def _excuses(request: "Request") -> Iterator[_Item]:
    values, sources = request.settings.values, request.settings.sources
    effect = "Gaps that match do not change the exit code"
    for pattern in values["allow_blocked"]:
        yield ["--allow-blocked", pattern], sources["allow_blocked"], effect
    for pattern in request.allow_blocked:
        yield ["--allow-blocked", pattern], COMMAND_LINE, effect
    if tier := request.require_tier or values["require_tier"]:
        source = COMMAND_LINE if request.require_tier else sources["require_tier"]
        yield ["--require-tier", tier], source, "A pass of this tier is enough"
    if request.ignore_known and (request.settings.known_failures or values[INCLUDE_KNOWN]):
        yield ["--ignore-known"], COMMAND_LINE, "Known failures count as any other"


def _settings(request: "Request") -> Iterator[_Item]:
    """Any pack's setting may narrow its checks, and one in a variable is easily forgotten."""
    for key, source in request.settings.sources.items():
        # With --reuse, the kept run's settings take the place of this shell's.
        applies = source == COMMAND_LINE or (
            source.startswith("the variable") and not request.reuse
        )
        if applies and key not in (*_ONLY_PRESENTATION, *_NAMED_APART):
            value = request.settings.values[key]
            text = ",".join(cast(tuple[str], value)) if isinstance(value, tuple) else str(value)
            yield ["--set", f"{key}={text}"], source, "A setting was changed"
