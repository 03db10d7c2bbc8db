"""Which assertions of NemoClaw's older shell scripts the checks replace.

A claim is made only where the check sees the same fact. Assertions about wording, about a
script's own set-up, or about more than the check observes stay gaps.
"""

from ....engine import Legacy
from .areas import AREAS
from .claims import CLAIMS

LEGACY = Legacy(CLAIMS, areas=AREAS, labelled="model-labelled")
