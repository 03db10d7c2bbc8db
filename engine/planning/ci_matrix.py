"""Lays scenarios out as GitHub Actions jobs, by the runner and the secrets that each needs."""

from collections.abc import Mapping, Sequence

from ..authoring.plan import ScenarioPlan
from ..enums import Json
from ..errors import UsageError
from ..iterables import group_by
from .catalog import Entry
from .sharding import split_plans

_MAX_JOBS = 256
"""GitHub's limit for one matrix."""
_DEFAULT_RUNNER = "ubuntu-latest"
_HOSTED = {_DEFAULT_RUNNER: {"linux", "debian-family-linux", "docker"}, "macos-latest": {"macos"}}
"""What GitHub's own runners offer. Their Macs have no Docker."""


def why_no_job(entry: Entry, plan: ScenarioPlan, rehearsal: bool, lacking: Sequence[str]) -> str:
    """Why no job can run a scenario, or empty. `lacking` lists the needs that no runner meets."""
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
    """The value of `strategy.matrix`.

    `labels` gives the runner labels for each need. Scenarios that need the same runner and secrets
    are spread over at most `jobs` jobs.
    """

    def requirements(scenario: ScenarioPlan) -> tuple[tuple[str, ...], tuple[str, ...]]:
        needs, secrets = ((), ()) if rehearsal else (scenario.runner, scenario.secrets)
        return _runner(needs, labels), tuple(sorted(secrets))

    rows = [
        {
            "name": share[0].id + (f"-and-{len(share) - 1}-more" if share[1:] else ""),
            "runner": list(runner),
            "needs": [] if rehearsal else sorted({need for s in share for need in s.runner}),
            "secrets": list(secrets),
            "scenarios": " ".join(scenario.id for scenario in share),
        }
        for (runner, secrets), group in group_by(scenarios, requirements).items()
        for share in split_plans(group, min(jobs or len(group), len(group)), seconds)
    ]
    if len(rows) > _MAX_JOBS:
        raise UsageError(f"This needs {len(rows)} jobs, but GitHub allows {_MAX_JOBS}. Use --jobs.")
    return {"include": rows}


def _runner(needs: Sequence[str], labels: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    if named := [label for need in needs for label in labels.get(need, ())]:
        return tuple(dict.fromkeys(named))
    for runner, offers in _HOSTED.items():
        if offers.issuperset(needs):
            return (runner,)
    return ("self-hosted", *(need for need in needs if need not in _HOSTED[_DEFAULT_RUNNER]))
