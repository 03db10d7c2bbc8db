"""Which assertions of NemoClaw's older shell scripts the checks replace.

A claim is made only where the check would fail whenever the assertion would, in a scenario with the
same agent, channel and sequence. The provider is the same too, wherever the model has a part.
Assertions about the script's machine, or about more than the check observes, stay gaps.
"""

from ....engine import Legacy
from .areas import AREAS
from .claims import CLAIMS

LEGACY = Legacy(CLAIMS, areas=AREAS, labelled="model-labelled")
