"""How verdicts and times are put. A verdict always has a sign or a word, not only a colour."""

from collections.abc import Iterable
from datetime import datetime

from ...engine.enums import Tier, Verdict
from ...engine.history.runs import LastResult
from ...engine.journal.results import ScenarioResult
from .text import Span

SIGNS = {Verdict.PASS: "✓", Verdict.FAIL: "✗", Verdict.BLOCKED: "⊘", Verdict.NOT_EXECUTED: "○"}
RUNNING, WAITING, NO_SCENARIO, ALTERED = "▸", "·", "-", "*"
BRIEF_TIERS = {Tier.LIVE: "live", Tier.WIRING: "wire", Tier.MANUAL: "man", Tier.REHEARSAL: "reh"}

REHEARSAL = (
    "A rehearsal runs every check against a small stand-in for the product. It needs no Docker or "
    "key, takes seconds, and says nothing about the real product."
)


def sign(verdict: Verdict) -> Span:
    return SIGNS[verdict], verdict


def badge(verdict: Verdict) -> Span:
    return f"{SIGNS[verdict]} {verdict}", verdict


BADGES = [part for verdict in Verdict for part in (badge(verdict), ("   ", ""))]


def last_result(last: LastResult | None, brief: bool = False) -> Span:
    if last is None:
        return "never" if brief else f"{WAITING} never run", "muted"
    scenario, sign, mark = last.scenario, SIGNS[last.verdict], ALTERED if last.altered else ""
    if not brief:
        return f"{sign} {short_standing(scenario)}{mark}", last.verdict
    # With room for one word, the qualifier's first matters more than the tier.
    word = scenario.qualifier.partition(" ")[0][:5] or f" {BRIEF_TIERS[scenario.tier]}"
    return f"{sign}{word}{mark}", last.verdict


def short_standing(scenario: ScenarioResult) -> str:
    return " ".join([scenario.tier, *scenario.qualifier.split()[:1]])


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(max(0, seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    parts = ((hours, "h"), (minutes, "min"), (0 if hours else rest, "s"))
    return " ".join(f"{amount} {unit}" for amount, unit in parts if amount) or "0 s"


def moment(seconds: float | None) -> str:
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M") if seconds else ""


def listed(names: Iterable[str]) -> str:
    return ", ".join(names)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
