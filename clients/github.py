"""Reads workflow runs from GitHub's REST API. It sends nothing but GET requests."""

from datetime import timedelta
from itertools import count
from typing import TypeVar

import httpx
from pydantic import AwareDatetime, BaseModel, ValidationError

PUBLIC_API = "https://api.github.com"
MAX_JOBS = 5000
"""For one attempt. GitHub allows 256 jobs in one matrix."""

_M = TypeVar("_M", bound=BaseModel)
_HINTS = {
    401: "GitHub refused the token.",
    403: "The token needs the permission actions: read, or its rate limit is used up.",
    404: "Check the repository and the numbers. A private repository needs GITHUB_TOKEN.",
    429: "The rate limit is used up. Try again later.",
}


class GitHubError(Exception):
    """A request failed. The message holds neither the token nor the answer's content."""


class WorkflowRun(BaseModel):
    """A workflow run, or one attempt of it."""

    id: int
    workflow_id: int
    run_attempt: int
    event: str
    status: str | None
    conclusion: str | None
    head_branch: str | None
    head_sha: str
    html_url: str


class Job(BaseModel, frozen=True):
    """One job of one attempt."""

    name: str
    conclusion: str | None
    started_at: AwareDatetime | None = None
    completed_at: AwareDatetime | None = None

    @property
    def duration(self) -> timedelta:
        """How long it ran. GitHub can date the end of a cancelled job before its start."""
        if not (self.started_at and self.completed_at):
            return timedelta()
        return max(timedelta(), self.completed_at - self.started_at)


class _Jobs(BaseModel):
    total_count: int
    jobs: list[Job]


class _Runs(BaseModel):
    workflow_runs: list[WorkflowRun]


class WorkflowClient:
    """The workflow runs of one repository, which is given as OWNER/NAME."""

    def __init__(self, api: str, repository: str, token: str = "") -> None:
        self._url = f"{api.rstrip('/')}/repos/{repository}/actions"
        self._headers = {"Accept": "application/vnd.github+json"}
        self._headers |= {"Authorization": f"Bearer {token}"} if token else {}
        self._http = httpx.Client(timeout=30, follow_redirects=True)

    def close(self) -> None:
        """Close its connections."""
        self._http.close()

    def run(self, run_id: int, attempt: int | None = None) -> WorkflowRun:
        """One attempt of a run. By default it is the newest."""
        return self._get(WorkflowRun, f"runs/{run_id}{f'/attempts/{attempt}' if attempt else ''}")

    def jobs(self, run_id: int, attempt: int) -> list[Job]:
        """Every job of an attempt."""
        path, jobs = f"runs/{run_id}/attempts/{attempt}/jobs", list[Job]()
        for page in count(1):
            answer = self._get(_Jobs, path, per_page=100, page=page)
            jobs += answer.jobs
            if answer.total_count > MAX_JOBS:
                raise GitHubError(f"Attempt {attempt} has more than {MAX_JOBS:,} jobs.")
            if len(jobs) >= answer.total_count:
                break
            if not answer.jobs:
                raise GitHubError(
                    f"GitHub listed only {len(jobs)} of the {answer.total_count} jobs of "
                    f"attempt {attempt}."
                )
        return jobs

    def newest_push(self, workflow_id: int, branch: str) -> WorkflowRun | None:
        """The run of a workflow for the newest push to a branch."""
        path = f"workflows/{workflow_id}/runs"
        runs = self._get(_Runs, path, branch=branch, event="push", per_page=1).workflow_runs
        return next(iter(runs), None)

    def _get(self, model: type[_M], path: str, **query: str | int) -> _M:
        url = f"{self._url}/{path}"
        try:
            response = self._http.get(url, params=query, headers=self._headers)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise GitHubError(f"GET {url} got no answer: {error}") from None
        if (status := response.status_code) != 200:
            raise GitHubError(f"GET {url} gave HTTP {status}. {_HINTS.get(status, '')}".strip())
        try:
            return model.model_validate_json(response.content)
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"])) or "the body"
            raise GitHubError(
                f"GET {url} gave an answer that cannot be read: {place}: {problem['msg']}."
            ) from None
