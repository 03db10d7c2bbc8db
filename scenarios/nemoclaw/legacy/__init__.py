"""Which assertions of NemoClaw's older shell scripts the checks replace.

A claim is made only where the check sees the same fact. Assertions about wording, about a
script's own set-up, or about more than the check looks at stay gaps.
"""

from ....engine import Legacy
from . import baseline, inference, lifecycle, messaging, onboarding, routing, security
from .areas import AREAS

LEGACY = Legacy(
    [
        claim
        for domain in (baseline, onboarding, lifecycle, messaging, security, routing, inference)
        for claim in domain.CLAIMS
    ],
    areas=AREAS,
    labelled="model-labelled",
)
