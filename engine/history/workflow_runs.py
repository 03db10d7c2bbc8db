"""The record of a completed workflow run on GitHub: each of its attempts, and how it ended."""

from collections.abc import Sequence
from datetime import timedelta

from ...clients.github import Job, WorkflowClient, WorkflowRun
from ..authoring.retry import RetryOutcome
from ..enums import Json
from ..errors import UsageError

IGNORED = "ignored"

_NOT_FAILED = ("success", "neutral", "skipped")


def observe_run(github: WorkflowClient, run_id: int, attempt: int | None = None) -> Json:
    """Record every attempt up to this one, or the newest. The format is NemoClaw's, version 1."""
    last = github.run(run_id, attempt)
    if last.status != "completed":
        raise UsageError(
            f"Attempt {last.run_attempt} of the run {run_id} has not completed. Wait for it, or "
            "name an earlier one with --attempt."
        )
    runs = [*(github.run(run_id, number) for number in range(1, last.run_attempt)), last]
    attempts: list[Json] = []
    earlier_jobs: set[Job] = set()
    for run in runs:
        jobs = [job for job in github.jobs(run_id, run.run_attempt) if job.conclusion != "skipped"]
        attempts.append(_attempt(run, jobs, earlier_jobs))
        earlier_jobs.update(jobs)
    action, reason = _outcome(last, _newer_push(github, last))
    has_failed = any(run.conclusion == "failure" for run in runs)
    return {
        "schemaVersion": 1,
        "sourceRunId": last.id,
        "sourceSha": last.head_sha,
        "sourceAttempt": last.run_attempt,
        "sourceConclusion": last.conclusion,
        "sourceUrl": last.html_url,
        "action": action,
        "reason": reason,
        "flaky": has_failed and last.conclusion == "success",
        "maxRetries": 0,
        "attempts": attempts,
        "totalRunnerMinutes": round(sum(each["runnerMinutes"] for each in attempts), 2),
    }


def _attempt(run: WorkflowRun, jobs: Sequence[Job], earlier_jobs: set[Job]) -> Json:
    # After "Re-run failed jobs", GitHub lists the other jobs again with their first times.
    spent = sum((job.duration for job in jobs if job not in earlier_jobs), timedelta())
    return {
        "attempt": run.run_attempt,
        "conclusion": run.conclusion,
        "sourceSha": run.head_sha,
        "failedJobs": sorted(job.name for job in jobs if job.conclusion not in _NOT_FAILED),
        "nonSkippedJobs": len(jobs),
        "runnerMinutes": round(spent / timedelta(minutes=1), 2),
    }


def _newer_push(github: WorkflowClient, run: WorkflowRun) -> int | None:
    """The run that a later push to the same branch started, if this one is of a push."""
    if run.event != "push" or not run.head_branch:
        return None
    newest = github.newest_push(run.workflow_id, run.head_branch)
    return newest.id if newest and newest.id > run.id else None


def _outcome(run: WorkflowRun, newer: int | None) -> tuple[str, str]:
    if run.conclusion not in ("success", "failure"):
        return IGNORED, f"The run neither passed nor failed. Its conclusion is {run.conclusion}."
    if newer:
        return IGNORED, f"The run ended in {run.conclusion}, but a newer push has the run {newer}."
    if run.conclusion == "failure":
        return RetryOutcome.FAILED_NO_RETRY, "The run failed, and is not run again automatically."
    if run.run_attempt == 1:
        return RetryOutcome.PASSED_FIRST_ATTEMPT, "The run passed at its first attempt."
    return RetryOutcome.PASSED_AFTER_RETRY, f"The run passed at attempt {run.run_attempt}."
