"""The enumerations of a plan and a result."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

Json = dict[str, Any]


class Verdict(StrEnum):
    """How a step, a scenario or a run has ended, from worst to best."""

    FAIL = "FAIL"
    """An expectation was not met, or the check could not observe what it needed."""
    BLOCKED = "BLOCKED"
    """This target cannot run the step. The result has a reason code and a remedy."""
    NOT_EXECUTED = "NOT_EXECUTED"
    """The step was not started, or did not finish. The result says why."""
    PASS = "PASS"
    """Every expectation was met."""

    @classmethod
    def of(cls, parts: Iterable["Verdict"]) -> "Verdict":
        """The worst of these verdicts, or NOT_EXECUTED if there are none."""
        present = set(parts)
        return next((verdict for verdict in cls if verdict in present), cls.NOT_EXECUTED)


JUDGED = (Verdict.PASS, Verdict.FAIL)
"""The verdicts of a step that was actually tested."""


class Cause(StrEnum):
    """What was responsible for a failure."""

    PRODUCT = "product"
    """An expectation failed, a command timed out, or an answer could not be read."""
    EXTERNAL = "external"
    """An outside service stayed unavailable, or a real model did not do its part."""
    TRANSPORT = "transport"
    """seatrial could not reach the target, or lost its connection."""
    HARNESS = "harness"
    """The check itself crashed, hung, broke a rule of the engine or ran out of time."""


class Tier(StrEnum):
    """How much of what was tested was real, from the weakest tier to the strongest."""

    REHEARSAL = "rehearsal"
    """The product was a stand-in, so the result says nothing about the real one."""
    WIRING = "wiring"
    """The product was real, and its model or other services were scripted."""
    MANUAL = "manual"
    """Everything was real, and a person judged the result."""
    LIVE = "live"
    """The product was real, and so was any model or service that it used."""

    def weaker_than(self, other: "Tier") -> bool:
        order = list(Tier)
        return order.index(self) < order.index(other)


class Phase(StrEnum):
    """The three phases of a scenario, in order."""

    ENVIRONMENT = "environment"
    """Checks the machine, and installs the product."""
    ONBOARDING = "onboarding"
    """Sets the product up, and checks the result."""
    RUNTIME = "runtime"
    """Runs the suites."""


class Stage(StrEnum):
    """The parts of the phases, in order."""

    BASE_SETUP = "base-setup"
    """The requirements, the install and the checks of the base."""
    ONBOARDING = "onboarding"
    """The actions that onboard the product."""
    CONTEXT = "context.env"
    """Writes the facts that the suites are given."""
    ASSERTIONS = "onboarding-assertions"
    """The checks of the onboarding itself."""
    STATE = "expected-state"
    """The probes of the expected state."""
    SUITES = "suites"
    """The checks of the product's features."""
    CLEANUP = "cleanup"
    """Collects logs, and removes what the scenario made."""


STAGES_OF = {
    Phase.ENVIRONMENT: (Stage.BASE_SETUP,),
    Phase.ONBOARDING: (Stage.ONBOARDING, Stage.CONTEXT, Stage.ASSERTIONS, Stage.STATE),
    Phase.RUNTIME: (Stage.SUITES,),
}


class Layer(StrEnum):
    """The part of the stack in which a step's failure is reported."""

    BASE = "base-environment"
    """The machine or the install."""
    ONBOARDING = "onboarding-flow"
    """Onboarding, or a check of it."""
    NEGATIVE = "negative-failure-mode"
    """An onboarding that was meant to be refused."""
    STATE = "expected-state"
    """The state that onboarding left."""
    SUITE = "post-onboard-suite"
    """A feature of the onboarded product."""
    CLEANUP = "cleanup"
    """The removal of what the scenario made."""


class Kind(StrEnum):
    """What a step is for. Only a check counts as having tested something."""

    REQUIREMENT = "requirement"
    """Decides whether the target can run the scenario, and changes nothing."""
    ACTION = "action"
    """Installs, onboards or prepares something."""
    CHECK = "check"
    """Tests one thing."""
    COLLECTOR = "collector"
    """Saves logs before cleanup."""
    CLEANUP = "cleanup"
    """Removes something that the scenario made."""


class RunStatus(StrEnum):
    """Whether a run has ended, and how. Only a finished run can pass."""

    UNFINISHED = "unfinished"
    """It is still going, or it was killed and has not been cleaned up yet."""
    FINISHED = "finished"
    """It ran to its end."""
    INTERRUPTED = "interrupted"
    """Ctrl-C stopped it."""
    TERMINATED = "terminated"
    """SIGTERM or SIGHUP stopped it."""
    KILLED = "killed"
    """It was killed, and `seatrial clean` has since closed it."""
    PAUSED = "paused"
    """It is a checklist that still has unanswered steps."""
