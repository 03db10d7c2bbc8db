"""The enumerations of a plan and a result."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

Json = dict[str, Any]


class Verdict(StrEnum):
    """How a step, a scenario or a run has ended, from worst to best."""

    FAIL = "FAIL"
    BLOCKED = "BLOCKED"
    NOT_EXECUTED = "NOT_EXECUTED"
    PASS = "PASS"

    @classmethod
    def of(cls, parts: Iterable["Verdict"]) -> "Verdict":
        """The worst of these verdicts, or NOT_EXECUTED if there are none."""
        present = set(parts)
        return next((verdict for verdict in cls if verdict in present), cls.NOT_EXECUTED)


JUDGED = (Verdict.PASS, Verdict.FAIL)
"""The verdicts of a step that was actually tested."""


class Cause(StrEnum):
    """What a failure is charged to."""

    PRODUCT = "product"
    EXTERNAL = "external"
    TRANSPORT = "transport"
    HARNESS = "harness"


class Tier(StrEnum):
    """How real a result is, weakest first."""

    REHEARSAL = "rehearsal"
    WIRING = "wiring"
    MANUAL = "manual"
    LIVE = "live"

    def weaker_than(self, other: "Tier") -> bool:
        order = list(Tier)
        return order.index(self) < order.index(other)


class Phase(StrEnum):
    """The three phases of a scenario, in order."""

    ENVIRONMENT = "environment"
    ONBOARDING = "onboarding"
    RUNTIME = "runtime"


class Stage(StrEnum):
    """The parts of the phases, in order."""

    BASE_SETUP = "base-setup"
    ONBOARDING = "onboarding"
    CONTEXT = "context.env"
    ASSERTIONS = "onboarding-assertions"
    STATE = "expected-state"
    SUITES = "suites"
    CLEANUP = "cleanup"


STAGES_OF = {
    Phase.ENVIRONMENT: (Stage.BASE_SETUP,),
    Phase.ONBOARDING: (Stage.ONBOARDING, Stage.CONTEXT, Stage.ASSERTIONS, Stage.STATE),
    Phase.RUNTIME: (Stage.SUITES,),
}


class Layer(StrEnum):
    """The part of the stack in which a step's failure is reported."""

    BASE = "base-environment"
    ONBOARDING = "onboarding-flow"
    NEGATIVE = "negative-failure-mode"
    STATE = "expected-state"
    SUITE = "post-onboard-suite"
    CLEANUP = "cleanup"


class Kind(StrEnum):
    """What a step is for. Only a check counts as having tested something."""

    REQUIREMENT = "requirement"
    ACTION = "action"
    CHECK = "check"
    COLLECTOR = "collector"
    CLEANUP = "cleanup"


class RunStatus(StrEnum):
    """Whether a run has ended, and how."""

    UNFINISHED = "unfinished"
    FINISHED = "finished"
    INTERRUPTED = "interrupted"
    TERMINATED = "terminated"
    KILLED = "killed"
    PAUSED = "paused"
