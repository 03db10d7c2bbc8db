"""The authoring API: what a pack is written with.

`disturbances`, `helpers` and `yaml_files` are public too.
"""

from ..clients.targets import (
    Alteration,
    CommandResult,
    HttpResponse,
    ProbeError,
    Target,
    TargetError,
    TimedOut,
    TransportError,
    Unreachable,
    mutates,
    provisions,
)
from .authoring.checklist import Checklist, Field, ManualStep, Materials, Question, manual_step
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
from .authoring.polling import Polled, PollOutcome, PollPolicy
from .authoring.retry import Attempts, FailureClass, Idempotence, NoRetry, RetryPolicy
from .authoring.scenario import Scenario
from .authoring.shell_retry import ShellRetry
from .authoring.steps import (
    Policy,
    Probe,
    Step,
    StepFunction,
    action,
    check,
    cleanup,
    collector,
    probe,
    requirement,
)
from .enums import Cause, Json, Layer, Phase, Tier, Verdict
from .errors import InputError, PlanError, UsageError
from .execution.context import Context
from .execution.expecting.expectations import Expectation
from .execution.fixtures import fixture
from .execution.scripts.shell_check import shell_check
from .execution.services import Service
from .exploration.model import (
    CHANGED,
    Call,
    Disturbance,
    Model,
    Operation,
    Transition,
    disturbance,
    operation,
)
from .exploration.walk import Walk
from .journal.results import RunResult, ScenarioResult, StepResult

__all__ = [
    "CHANGED",
    "OPTIONAL",
    "Alteration",
    "Area",
    "Attempts",
    "Base",
    "Call",
    "Cause",
    "Checklist",
    "CommandResult",
    "Context",
    "Disturbance",
    "Expectation",
    "ExpectedFailure",
    "ExpectedState",
    "FailureClass",
    "Fault",
    "Field",
    "Group",
    "HttpResponse",
    "Idempotence",
    "InputError",
    "Json",
    "Layer",
    "Legacy",
    "ManualStep",
    "Materials",
    "Model",
    "NoRetry",
    "Onboarding",
    "Operation",
    "Pack",
    "Phase",
    "PlanError",
    "Policy",
    "PollOutcome",
    "PollPolicy",
    "Polled",
    "Probe",
    "ProbeError",
    "Profile",
    "Question",
    "Replaces",
    "RetryPolicy",
    "RunResult",
    "Scenario",
    "ScenarioPlan",
    "ScenarioResult",
    "Secret",
    "Service",
    "Setting",
    "ShellRetry",
    "StandIn",
    "Step",
    "StepFunction",
    "StepResult",
    "Suite",
    "Target",
    "TargetError",
    "Tier",
    "TimedOut",
    "Transition",
    "TransportError",
    "Unreachable",
    "UsageError",
    "Verdict",
    "Walk",
    "action",
    "check",
    "cleanup",
    "collector",
    "disturbance",
    "fixture",
    "manual_step",
    "mutates",
    "operation",
    "probe",
    "provisions",
    "requirement",
    "shell_check",
]
