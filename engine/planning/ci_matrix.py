"""Lays scenarios out as GitHub Actions jobs, by the runner and the secrets that each needs."""

from collections.abc import Iterator, Mapping, Sequence

from ..authoring.plan import ScenarioPlan
from ..enums import Json
from ..errors import UsageError
from .catalog import Entry
from .sharding import split

MOST_JOBS = 256
"""GitHub's limit for one matrix."""
USUAL_RUNNER = "ubuntu-latest"
_HOSTED = {USUAL_RUNNER: {"linux", "debian-family-linux", "docker"}, "macos-latest": {"macos"}}
"""What GitHub's own runners offer. Their Macs have no Docker."""


def why_no_job(entry: Entry, plan: ScenarioPlan, rehearsal: bool, lacking: Sequence[str]) -> str:
    """Empty if a job can run the scenario. `lacking` lists the needs that no runner meets."""
    if entry.manual:
        return "a checklist needs a tester"
    if rehearsal:
        return "" if entry.pack.rehearsed else "the pack has no stand-in to rehearse with"
    return next((f"no runner offers {need}" for need in plan.runner if need in lacking), "")


def ci_matrix(
    scenarios: Sequence[ScenarioPlan],
    *,
    rehearsal: bool,
    labels: Mapping[str, Sequence[str]],
    jobs: int | None,
    seconds: Mapping[str, float],
) -> Json:
    """`labels` names the runner for a need. `jobs` is the most for each runner and its secrets."""
    groups: dict[tuple[tuple[str, ...], tuple[str, ...]], list[ScenarioPlan]] = {}
    for scenario in scenarios:
        needs, secrets = ((), ()) if rehearsal else (scenario.runner, scenario.secrets)
        groups.setdefault((_runner(needs, labels), tuple(sorted(secrets))), []).append(scenario)
    rows = [
        {
            "name": share[0].id + (f"-and-{len(share) - 1}-more" if share[1:] else ""),
            "runner": list(runner),
            "needs": [] if rehearsal else sorted({need for s in share for need in s.runner}),
            "secrets": list(secrets),
            "scenarios": " ".join(scenario.id for scenario in share),
        }
        for (runner, secrets), group in groups.items()
        for share in _shares(group, jobs, seconds)
    ]
    if len(rows) > MOST_JOBS:
        raise UsageError(f"That is {len(rows)} jobs, and GitHub allows {MOST_JOBS}. Give --jobs.")
    return {"include": rows}


def _runner(needs: Sequence[str], labels: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    if named := [label for need in needs for label in labels.get(need, ())]:
        return tuple(dict.fromkeys(named))
    for runner, offers in _HOSTED.items():
        if offers.issuperset(needs):
            return (runner,)
    return ("self-hosted", *(need for need in needs if need not in _HOSTED[USUAL_RUNNER]))


def _shares(
    group: Sequence[ScenarioPlan], jobs: int | None, seconds: Mapping[str, float]
) -> Iterator[list[ScenarioPlan]]:
    for ids in split(
        (scenario.id for scenario in group), min(jobs or len(group), len(group)), seconds
    ):
        yield [scenario for scenario in group if scenario.id in ids]
