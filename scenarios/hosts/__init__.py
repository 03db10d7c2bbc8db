"""The `hosts` pack: did a real agent host load the plugin, and did the skill reach the model?"""

from ...engine import Pack
from . import corpus, matrix, settings
from .faults import FAULTS

__all__ = ["pack"]

pack = Pack(
    "hosts",
    matrix.SCENARIOS,
    rows=["host", "mode"],
    columns=["case"],
    rules=[matrix.suites_are_its_own],
    settings=[*settings.SETTINGS, *corpus.SETTINGS],
    rehearsed=False,
    faults=FAULTS,
)
