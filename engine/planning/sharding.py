"""Splits scenarios into shards. Every machine gets the same split from the same inputs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..authoring.plan import Plan, ScenarioPlan
from ..authoring.plan_document import ShardDocument
from ..errors import InputError, UsageError

_TIMINGS_LIMIT = 32 * 2**20


@dataclass(frozen=True)
class Shard:
    """One part of a plan that is split across machines."""

    number: int
    of: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        """Read the value of `--shard I/N`."""
        found = re.fullmatch(r"\s*([0-9]{1,4})\s*/\s*([0-9]{1,4})\s*", text)
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise UsageError(f"--shard takes I/N with I from 1 to N, such as 1/3, not {text!r}.")
        return cls(int(found[1]), int(found[2]))

    def select_from(self, whole: Plan, seconds: Mapping[str, float]) -> Plan:
        """This shard's scenarios, given how many seconds each scenario takes."""
        if not (own := split_plans(whole.scenarios, self.of, seconds)[self.number - 1]):
            count = len(whole.scenarios)
            raise UsageError(f"Shard {self.number}/{self.of} is empty: only {count} were selected.")
        return Plan(tuple(own))

    def document(self, whole: Plan) -> ShardDocument:
        """What a shard's run stores, so that `merge` can tell what is missing."""
        return {"number": self.number, "of": self.of, "plan": whole.document()}


def split_plans(
    plans: Sequence[ScenarioPlan], count: int, seconds: Mapping[str, float]
) -> list[list[ScenarioPlan]]:
    """As `split`, for plans, which keep their order."""
    shares = split((plan.id for plan in plans), count, seconds)
    return [[plan for plan in plans if plan.id in share] for share in shares]


def split(ids: Iterable[str], count: int, seconds: Mapping[str, float]) -> list[set[str]]:
    """Put each scenario, longest first, in the lightest share. A missing time is the median."""
    seconds = {id: seconds.get(id.casefold(), 0) for id in sorted(ids)}
    known = sorted(filter(None, seconds.values()))
    median = known[len(known) // 2] if known else 1
    shares: list[set[str]] = [set() for _ in range(count)]
    loads = [0.0] * count
    for id in sorted(seconds, key=lambda id: -(seconds[id] or median)):
        lightest = loads.index(min(loads))
        shares[lightest].add(id)
        loads[lightest] += seconds[id] or median
    return shares


def read_timings(path: Path) -> dict[str, float]:
    """Read seconds by scenario ID from a run's `result.yaml`, or from a YAML or JSON mapping."""
    from ..files.yaml_document import KeyPath, Value, read_yaml

    document = read_yaml(path, limit=_TIMINGS_LIMIT)
    data = document.data
    if not isinstance(data, dict):
        raise InputError(f"{path}:1: give a result.yaml, or a mapping of scenario IDs to seconds.")
    if data.pop("schema_version", 1) != 1:
        raise InputError(f"{path}: its schema_version is not 1. Upgrade seatrial.")
    found: list[tuple[KeyPath, Value, Value]] = [((id,), id, value) for id, value in data.items()]
    if isinstance(rows := data.get("scenarios"), list):
        # A scenario that stopped early says nothing about how long it takes.
        found = [
            (("scenarios", index), row.get("id"), row.get("seconds"))
            for index, row in enumerate(rows)
            if isinstance(row, dict) and row.get("verdict") == "PASS"
        ]
    timings: dict[str, float] = {}
    for keys, id, value in found:
        if isinstance(value, str) and re.fullmatch(r"[0-9]{1,9}\.[0-9]+", value):
            value = float(value)  # the reader keeps 1.50 as text, for versions
        if isinstance(value, bool) or not isinstance(value, int | float) or value < 0:
            raise InputError(f"{path}:{document.line(keys)}: {id} needs a number of seconds.")
        timings[str(id).casefold()] = value
    return timings
