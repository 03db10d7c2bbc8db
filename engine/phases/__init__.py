"""The three orchestrators. Each owns the actions and assertions of its phase."""

from ..vocabulary import Phase
from .environment import EnvironmentOrchestrator
from .onboarding import OnboardingOrchestrator
from .orchestrator import Orchestrator
from .runtime import RuntimeOrchestrator

ORCHESTRATORS: dict[Phase, type[Orchestrator]] = {
    Phase.ENVIRONMENT: EnvironmentOrchestrator,
    Phase.ONBOARDING: OnboardingOrchestrator,
    Phase.RUNTIME: RuntimeOrchestrator,
}
