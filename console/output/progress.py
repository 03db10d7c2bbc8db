"""Headless progress: a line for each check, and a heartbeat when nothing else is printed."""

import time
from collections import deque
from collections.abc import Generator
from contextlib import contextmanager
from enum import IntEnum
from threading import Event, Lock, Thread

from ...engine.enums import STAGES_OF, Kind, Stage, Tier, Verdict
from ...engine.frontend import Cancellation
from ...engine.history.causes import signature_of
from ...engine.journal import events
from ...engine.journal.results import RunResult, ScenarioResult, StepResult
from ...engine.journal.writer import Listener, shorten
from ...engine.redaction.escaping import one_line
from ...engine.reports.layer_table import TIER_MEANINGS
from .terminal import Terminal

LONGEST_SILENCE = 15.0
_TICK = 0.05

_PHASE_OF = {stage: phase for phase, stages in STAGES_OF.items() for stage in stages}


class Verbosity(IntEnum):
    """How much a headless run prints."""

    QUIET = -1
    """No progress: only the causes of failures, what was blocked, and the result."""
    NORMAL = 0
    VERBOSE = 1
    """Nothing is folded, and what steps print is shown."""


class Progress:
    """A journal listener that prints a run's progress.

    Inside `heartbeat`, a thread does the writing, so a slow reader never holds up the run.
    """

    def __init__(
        self,
        terminal: Terminal,
        stop: Cancellation,
        silence: float = LONGEST_SILENCE,
        verbosity: Verbosity = Verbosity.NORMAL,
    ) -> None:
        self._terminal = terminal
        self._stop = stop
        self._silence = silence
        self._verbosity = verbosity
        self._first_with_cause: dict[str, str] = {}
        self._is_halted = False
        self._lock = Lock()
        self._place = "starting"
        self._last_line_at = time.monotonic()
        # Checks overlap, but their lines keep the plan's order.
        self._unreported: deque[StepResult] = deque()
        self._running: dict[int, StepResult] = {}
        self._unwritten: list[tuple[str, bool, str]] = []
        self._reported: set[tuple[str, int, Verdict]] = set()
        self._is_beating = False
        self._is_debugging = False

    def __call__(self, event: events.Event, run: RunResult) -> None:
        with self._lock:
            if isinstance(event, events.RunStarted):
                self._run_started(run)
            elif isinstance(event, events.ScenarioEvent):
                self._scenario_event(event, run.scenarios[event.scenario])
        if not self._is_beating:
            self._flush()

    @contextmanager
    def heartbeat(self) -> Generator[None]:
        """Write from a thread, which also names the running steps after a long silence."""
        done = Event()
        thread = Thread(target=self._beat, args=[done], daemon=True)
        self._is_beating = True
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            self._is_beating = False
            self._flush()

    def _run_started(self, run: RunResult) -> None:
        self._say(f"seatrial {run.seatrial}, run {run.id}, target {run.target}")
        if Tier.REHEARSAL in run.tiers:
            self._say(f"REHEARSAL: {TIER_MEANINGS[Tier.REHEARSAL]}.", bold=True)
        if run.faults:
            self._say(f"Broken on purpose with {', '.join(run.faults)}.")

    def _scenario_event(self, event: events.ScenarioEvent, scenario: ScenarioResult) -> None:
        match event:
            case events.ScenarioStarted():
                self._place, self._is_halted = scenario.id, False
                self._say("")
                self._say(f"== {scenario.id}", bold=True)
            case events.StageStarted():
                phase = _PHASE_OF.get(Stage(event.stage))
                self._place = f"phase {phase}, stage {event.stage}" if phase else event.stage
                has_steps = any(step.stage == event.stage for step in scenario.steps.values())
                is_idle = phase and (self._is_halted or not has_steps)
                if not is_idle or self._verbosity is Verbosity.VERBOSE:
                    self._say(f"-- {self._place}", bold=True)
            case events.StepStarted():
                step = self._running[event.number] = scenario.steps[event.number]
                self._unreported.append(step)
                if step.kind is Kind.ACTION:
                    self._say(f"   {step.id}: {step.description}".rstrip(": "))
                elif step.kind is Kind.CLEANUP:
                    self._say(f"   {one_line(step.description)}")
            case events.StepPrinted():
                for line in event.text.splitlines() or [""]:
                    self._say(f"   {scenario.steps[event.number].id} | {line}")
            case events.StepPaused():
                self._is_debugging, self._last_line_at = event.is_paused, time.monotonic()
            case events.RetryScheduled():
                self._say(
                    f"   {scenario.steps[event.number].id} had a transient failure; attempt "
                    f"{event.attempt} of {event.attempts} in {event.delay:g} s ({event.operation})"
                )
            case events.StepFinished():
                if self._running.pop(event.number, None) is None:
                    self._unreported.append(scenario.steps[event.number])
                while self._unreported and self._unreported[0].finished is not None:
                    self._say_result(scenario, self._unreported.popleft())
            case _:
                pass

    def _say_result(self, scenario: ScenarioResult, step: StepResult) -> None:
        """A step ends twice if a thread of its own fails later, or if its cleanup is replayed."""
        if (said := (scenario.id, step.number, step.verdict)) in self._reported:
            return
        self._reported.add(said)
        if step.reported:
            folded = "" if self._verbosity is Verbosity.VERBOSE else self._folded(scenario, step)
            self._say(check_line(step, scenario.tier_label, folded), verdict=step.verdict)
        for verdict, text in step.markers:
            self._say(f"   - {verdict} {shorten(one_line(text), 300)}", verdict=verdict)

    def _folded(self, scenario: ScenarioResult, step: StepResult) -> str:
        """What stands in place of a message that would only repeat an earlier failure."""
        if step.verdict is Verdict.NOT_EXECUTED and step.outcome.follows:
            self._is_halted = True
            return f"after {step.outcome.follows}"
        if step.verdict is not Verdict.FAIL or step.known:
            return ""
        signature = signature_of(scenario.id, step.id, step.outcome, step.last_error)
        if first := self._first_with_cause.get(signature.cause):
            return f"same cause as {first}" if first != step.id else "same cause as above"
        self._first_with_cause[signature.cause] = step.id
        return f"{signature.summary}: {step.outcome.message}" if signature.is_outage else ""

    def _beat(self, done: Event) -> None:
        announced = False
        while not done.wait(min(_TICK, self._silence / 2)):
            self._flush()
            with self._lock:
                if self._stop.status and not announced:
                    announced = True
                    self._say(
                        f"   {self._stop.status}; cleaning up first (Ctrl-C again skips that)",
                        always=True,
                    )
                is_silent = time.monotonic() - self._last_line_at >= self._silence
                if is_silent and not self._is_debugging:
                    now = time.time()
                    steps = [
                        f"{step.id} ({now - (step.started or now):.0f} s)"
                        for step in self._running.values()
                    ]
                    self._say(f"   still in {self._place}: {', '.join(steps)}".rstrip(": "))

    def _say(
        self, text: str, *, bold: bool = False, verdict: str = "", always: bool = False
    ) -> None:
        if always or self._verbosity is not Verbosity.QUIET:
            self._unwritten.append((text, bold, verdict))
        self._last_line_at = time.monotonic()

    def _flush(self) -> None:
        with self._lock:
            lines, self._unwritten = self._unwritten, []
        self._terminal.say_all(lines)


def check_line(step: StepResult, tier_label: str, message: str = "") -> str:
    """A step's result as one line that starts with its verdict. `message` replaces its own."""
    outcome = step.outcome
    line = f"{step.verdict}: {step.id} [{tier_label}]{' (inherited)' if step.inherited else ''}"
    if step.verdict is Verdict.PASS:
        return f"{line} passed-after-retry" if step.passed_on_retry else line
    if step.verdict is Verdict.BLOCKED and outcome.follows:
        return f"{line} {outcome.reason}"
    known = f" (known: {step.known.issue})" if step.known else ""
    return f"{line} {shorten(one_line(message or outcome.message), 300)}{one_line(known)}"


class OneScenarioAtATime:
    """A journal listener that passes on parallel scenarios as if they ran one after another."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._held: dict[str, list[events.Event]] = {}

    def __call__(self, event: events.Event, run: RunResult) -> None:
        if not isinstance(event, events.ScenarioEvent):
            self._listener(event, run)
            return
        self._held.setdefault(event.scenario, []).append(event)
        for name, held in list(self._held.items()):
            while held:
                self._listener(held.pop(0), run)
            if run.scenarios[name].finished is None:
                break
            del self._held[name]
