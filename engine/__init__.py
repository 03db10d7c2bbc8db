"""The authoring API: everything that a pack imports."""

from ..clients.targets import (
    Alteration,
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
from .faults import Fault
from .manual.authoring import Checklist, Field, Materials, Question, manual_step
from .pack import Pack, Secret, Setting, StandIn
from .parity.legacy import Area, Legacy, Replaces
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
from .retry import Attempts, FailureClass, Idempotence, NoRetry, RetryPolicy
from .scenario import Scenario
from .shell_checks import shell_check
from .steps import Probe, Step, action, check, cleanup, collector, probe, requirement
from .vocabulary import Cause, Layer, Phase, Tier, Verdict

__all__ = [
    "OPTIONAL",
    "Alteration",
    "Area",
    "Attempts",
    "Base",
    "Cause",
    "Checklist",
    "CommandResult",
    "Context",
    "Expectation",
    "ExpectedFailure",
    "ExpectedState",
    "FailureClass",
    "Fault",
    "Field",
    "Group",
    "Idempotence",
    "InputError",
    "Layer",
    "Legacy",
    "Materials",
    "NoRetry",
    "Onboarding",
    "Pack",
    "Phase",
    "PlanError",
    "PollPolicy",
    "Probe",
    "ProbeError",
    "Profile",
    "Question",
    "Replaces",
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
    "manual_step",
    "mutates",
    "probe",
    "provisions",
    "requirement",
    "shell_check",
]
