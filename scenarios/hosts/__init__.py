"""The `hosts` pack: did a real agent host load the plugin, and did the skill reach the model?"""

from ...engine import Pack
from . import corpus

__all__ = ["pack"]

pack = Pack(
    "hosts",
    [],
    rows=["host", "mode"],
    columns=["case"],
    settings=corpus.SETTINGS,
)
