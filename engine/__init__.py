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
from .authoring.checklist import Checklist, Field, Materials, Question, manual_step
from .authoring.faults import Fault
from .authoring.legacy import Area, Legacy, Replaces
from .authoring.pack import Pack, Secret, Setting, StandIn
from .authoring.parts import (
    OPTIONAL,
    Base,
    ExpectedFailure,
    ExpectedState,
    Group,
    Onboarding,
    Profile,
    Suite,
)
from .authoring.plan import ScenarioPlan
from .authoring.polling import PollPolicy
from .authoring.retry import Attempts, FailureClass, Idempotence, NoRetry, RetryPolicy
from .authoring.scenario import Scenario
from .authoring.steps import Probe, Step, action, check, cleanup, collector, probe, requirement
from .enums import Cause, Layer, Phase, Tier, Verdict
from .errors import InputError, PlanError, UsageError
from .execution.context import Context
from .execution.expectations import Expectation
from .shell_scripts.shell_check import shell_check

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
