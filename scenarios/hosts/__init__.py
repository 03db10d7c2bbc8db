"""The `hosts` pack: did a real agent host load the plugin, and did the skill reach the model?"""

from ...engine import Pack
from . import corpus, matrix, release_report, settings, workbuddy
from .faults import FAULTS
from .identity import IDENTIFYING

__all__ = ["pack"]

pack = Pack(
    "hosts",
    [*matrix.SCENARIOS, *workbuddy.SCENARIOS],
    rows=["host", "mode"],
    columns=["case"],
    rules=[matrix.suites_are_its_own],
    settings=[*settings.SETTINGS, *corpus.SETTINGS, *release_report.SETTINGS],
    build_facts=dict.fromkeys(IDENTIFYING, "host"),
    rehearsed=False,
    faults=FAULTS,
    release_report=release_report.release_report,
)
