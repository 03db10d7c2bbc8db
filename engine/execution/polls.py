"""Runs one poll, and keeps what each of its probes saw."""

import itertools
import re
from collections.abc import Callable
from typing import TypeVar

from ...clients.targets import clock
from ..authoring.polling import Polled, PollOutcome, PollPolicy
from .expecting.values import show_observed
from .step_state import StepState

T = TypeVar("T")


def run_poll(
    state: StepState,
    policy: PollPolicy,
    probe: Callable[[], T],
    judge: Callable[[T], PollOutcome | None],
    wait_scale: float,
) -> Polled[T]:
    """Probe until `judge` gives an outcome, or the policy allows no more.

    A rehearsal shortens each delay by `wait_scale`, but the deadline counts the whole delay.
    """
    began, skipped = clock.now(), 0.0
    attempts = itertools.count(1)
    while True:
        attempt = next(attempts)
        with state.only_reading():
            value = probe()
            outcome = judge(value)
        seconds = clock.now() - began + skipped
        left = float("inf") if policy.deadline is None else policy.deadline - seconds
        if outcome is None and (attempt == policy.attempts or left <= 0):
            outcome = PollOutcome.EXHAUSTED
        files = _keep(state, policy, attempt, outcome, value)
        if outcome is None:
            delay = min(policy.delay_after(attempt), left)
            skipped += delay * (1 - wait_scale)
            if not state.revoked.wait(delay * wait_scale):
                continue
            outcome = PollOutcome.ABORTED
        state.evidence.note(f"{policy.id}: {outcome} at attempt {attempt}")
        state.require_access()
        if outcome is not PollOutcome.READY:
            state.cited += files
        return Polled(outcome, value, attempt, seconds)


def _keep(
    state: StepState, policy: PollPolicy, attempt: int, outcome: PollOutcome | None, value: object
) -> list[str]:
    name = re.sub(r"[^\w.-]", "-", policy.id)
    text = f"{outcome or 'not ready'}\n{show_observed(state, value)}"
    return state.evidence.write_beside(f"{state.number:03}-{name}-attempt-{attempt:02}.txt", text)
