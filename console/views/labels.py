"""Short labels for verdicts and times. A verdict always has a sign or a word, not only a colour."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from ...engine.enums import Verdict
from ...engine.history.runs import LastResult
from ...engine.journal.results import RunResult, ScenarioResult
from .text import Span

SIGNS = {Verdict.PASS: "✓", Verdict.FAIL: "✗", Verdict.BLOCKED: "⊘", Verdict.NOT_EXECUTED: "○"}
RUNNING, WAITING, PARTIAL = "●", "·", "◐"
IN_PROGRESS = f"{RUNNING} running", "accent"
PARTIAL_BADGE = f"{PARTIAL} PARTIAL", Verdict.BLOCKED

REHEARSAL = (
    "A rehearsal runs every check against a small stand-in for the product. It needs no Docker or "
    "key, takes seconds, and says nothing about the real product."
)
READING = "Reading the earlier runs…"


def sign(verdict: Verdict) -> Span:
    """A verdict's sign, in its colour."""
    return SIGNS[verdict], verdict


def badge(verdict: Verdict) -> Span:
    """A verdict's sign and name, in its colour."""
    return f"{SIGNS[verdict]} {verdict}", verdict


def chip(verdict: Verdict) -> Span:
    """A verdict's sign and name, on its colour."""
    return f" {SIGNS[verdict]} {verdict} ", f"{verdict} chip"


BADGES = [part for verdict in Verdict for part in (badge(verdict), ("   ", ""))]


def verdict_counts(verdicts: Iterable[Verdict]) -> str:
    """Such as "3 PASS, 1 FAIL"."""
    counts = Counter(verdicts)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])


def last_badge(last: LastResult) -> Span:
    """A scenario's last verdict."""
    return scenario_badge(last.verdict, last.scenario)


def scenario_badge(verdict: Verdict, scenario: ScenarioResult | None) -> Span:
    """A scenario's verdict. A pass of only some of its steps is not shown as a pass."""
    is_partial = verdict is Verdict.PASS and scenario and scenario.plan.get("altered")
    return PARTIAL_BADGE if is_partial else badge(verdict)


def last_sign(last: LastResult | None) -> Span:
    """The sign of `last_badge`, or that of a scenario which has not been run."""
    text, role = last_badge(last) if last else (WAITING, "muted")
    return text[0], role


def commits(run: RunResult) -> list[str]:
    """The product's commits, shortened, or else that of the repository where the run began."""
    built = [
        str(each.build["commit"]) for each in run.scenarios.values() if each.build.get("commit")
    ]
    return list(dict.fromkeys(each[:7] for each in built or [run.origin.get("commit", "")] if each))


def age(then: float | None, now: float) -> str:
    """Such as "5 min ago" or "2 days ago"."""
    minutes = int(now - (then or now)) // 60
    if minutes < 60:
        return f"{minutes} min ago" if minutes > 0 else "just now"
    return (
        f"{minutes // 60} h ago" if minutes < 24 * 60 else f"{plural(minutes // 1440, 'day')} ago"
    )


def duration(seconds: float) -> str:
    """Such as "2 min 5 s"."""
    minutes, rest = divmod(round(max(0, seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    parts = ((hours, "h"), (minutes, "min"), (0 if hours else rest, "s"))
    return " ".join(f"{amount} {unit}" for amount, unit in parts if amount) or "0 s"


def format_time(seconds: float | None) -> str:
    """The local date and time, or nothing."""
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M") if seconds else ""


def pool_label(names: Iterable[str]) -> str:
    """How the console names a target or a pool of them."""
    return ", ".join(names)


def plural(number: int, noun: str) -> str:
    """Such as "1 run" or "2 runs"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"
