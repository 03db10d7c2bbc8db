"""The `hosts` pack: did a real agent host load the plugin, and did the skill reach the model?"""

from ...engine import Pack
from . import corpus, matrix, settings
from .faults import FAULTS
from .release_report.page import release_report
from .setup import IDENTIFYING_FACTS
from .workbuddy import cases as workbuddy

__all__ = ["pack"]

pack = Pack(
    "hosts",
    [*matrix.SCENARIOS, *workbuddy.SCENARIOS],
    rows=["host", "mode"],
    columns=["case"],
    rules=[matrix.check_suites],
    settings=[*settings.SETTINGS, *corpus.SETTINGS],
    build_facts=dict.fromkeys(IDENTIFYING_FACTS, "host"),
    rehearsed=False,
    faults=FAULTS,
    release_report=release_report,
)
