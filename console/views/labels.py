"""Short labels for verdicts and times. A verdict always has a sign or a word, not only a colour."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from ...engine.enums import Tier, Verdict
from ...engine.history.runs import LastResult
from ...engine.journal.results import ScenarioResult
from .text import Span

SIGNS = {Verdict.PASS: "✓", Verdict.FAIL: "✗", Verdict.BLOCKED: "⊘", Verdict.NOT_EXECUTED: "○"}
RUNNING, WAITING, ALTERED = "▸", "·", "*"
IN_PROGRESS = f"{RUNNING} running", "accent"
BRIEF_TIERS = {Tier.LIVE: "live", Tier.WIRING: "wire", Tier.MANUAL: "man", Tier.REHEARSAL: "reh"}

REHEARSAL = (
    "A rehearsal runs every check against a small stand-in for the product. It needs no Docker or "
    "key, takes seconds, and says nothing about the real product."
)


def sign(verdict: Verdict) -> Span:
    """A verdict's sign, in its colour."""
    return SIGNS[verdict], verdict


def badge(verdict: Verdict) -> Span:
    """A verdict's sign and name, in its colour."""
    return f"{SIGNS[verdict]} {verdict}", verdict


BADGES = [part for verdict in Verdict for part in (badge(verdict), ("   ", ""))]


def verdict_counts(verdicts: Iterable[Verdict]) -> str:
    """Such as "3 PASS, 1 FAIL"."""
    counts = Counter(verdicts)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])


def last_result(last: LastResult | None, brief: bool = False) -> Span:
    """A scenario's cell in the matrix: its last verdict and tier."""
    if last is None:
        return WAITING if brief else f"{WAITING} not run yet", "muted"
    scenario, sign, mark = last.scenario, SIGNS[last.verdict], ALTERED if last.altered else ""
    if not brief:
        return f"{sign} {short_tier_label(scenario)}{mark}", last.verdict
    # With room for one word, the qualifier matters more than the tier.
    word = scenario.qualifier.partition(" ")[0][:5] or f" {BRIEF_TIERS[scenario.tier]}"
    return f"{sign}{word}{mark}", last.verdict


def short_tier_label(scenario: ScenarioResult) -> str:
    """The tier, with the first word of its qualifier."""
    return " ".join([scenario.tier, *scenario.qualifier.split()[:1]])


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
