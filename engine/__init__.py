"""The authoring API: everything that a pack imports."""

from ..clients.targets import (
    CommandResult,
    ProbeError,
    Target,
    TargetError,
    TimedOut,
    TransportError,
    Unreachable,
    mutates,
    provisions,
)
from .context import Context
from .errors import InputError, PlanError, UsageError
from .expectations import Expectation
from .pack import Fault, Pack, Secret, Setting, StandIn
from .parts import (
    OPTIONAL,
    Base,
    ExpectedFailure,
    ExpectedState,
    Group,
    Onboarding,
    Profile,
    Suite,
)
from .plan import ScenarioPlan
from .polling import PollPolicy
from .retry import FailureClass, Idempotence, RetryPolicy
from .scenario import Scenario
from .steps import Probe, Step, action, check, cleanup, collector, probe, requirement
from .vocabulary import Cause, Phase, Tier, Verdict

__all__ = [
    "OPTIONAL",
    "Base",
    "Cause",
    "CommandResult",
    "Context",
    "Expectation",
    "ExpectedFailure",
    "ExpectedState",
    "FailureClass",
    "Fault",
    "Group",
    "Idempotence",
    "InputError",
    "Onboarding",
    "Pack",
    "Phase",
    "PlanError",
    "PollPolicy",
    "Probe",
    "ProbeError",
    "Profile",
    "RetryPolicy",
    "Scenario",
    "ScenarioPlan",
    "Secret",
    "Setting",
    "StandIn",
    "Step",
    "Suite",
    "Target",
    "TargetError",
    "Tier",
    "TimedOut",
    "TransportError",
    "Unreachable",
    "UsageError",
    "Verdict",
    "action",
    "check",
    "cleanup",
    "collector",
    "mutates",
    "probe",
    "provisions",
    "requirement",
]
