"""The checks of a plan with their places in the source, for an editor or another test runner."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...authoring.plan import Plan
from ...enums import Kind
from ...execution.source_lines import source_of


@dataclass(frozen=True)
class ListedCheck:
    """One check of one scenario."""

    scenario: str
    id: str
    name: str
    """Its ID, with a number if the scenario has had that check before."""
    part: str | None
    """Its suite or group."""
    occurrence: int
    """How often that part has had it before."""
    file: str
    line: int


def list_checks(plan: Plan, pack_paths: Sequence[Path]) -> list[ListedCheck]:
    """In running order. One with no code, such as a manual step, is placed in a file beside it."""
    listed: list[ListedCheck] = []
    for scenario in plan.scenarios:
        checks = [planned for planned in scenario.steps if planned.step.kind is Kind.CHECK]
        places = [source_of(planned.step).rpartition(":") for planned in checks]
        files = [*(file for file, _, _ in places if file), *pack_paths, scenario.packs[0]]
        file, by_id, by_key = files[0], Counter[str](), Counter[tuple[str, ...]]()
        for planned, (own_file, _, line) in zip(checks, places, strict=True):
            id, file = planned.step.id, own_file or file
            name = f"{id}[{by_id[id] + 1}]" if by_id[id] else id
            part, path = planned.group or planned.suite, str(Path(file).resolve())
            before = by_key[part or "", id]
            listed.append(ListedCheck(scenario.id, id, name, part, before, path, int(line or 1)))
            by_id[id] += 1
            by_key[part or "", id] += 1
    return listed
