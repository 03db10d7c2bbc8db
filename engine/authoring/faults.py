"""Faults: ways to break a product on purpose, to show that the checks notice."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from ...clients.targets import Alteration
from ..enums import Layer
from .parts import Frozen
from .steps import valid_id

NOT_ALTERED = (
    "The fault changed nothing: its patterns matched no command, file or URL of `ctx.target`, "
    "or nothing in the answer."
)


@dataclass(frozen=True)
class Fault(Frozen):
    """A named change to what the product or its stand-in does. It never changes a check.

    Give `alters`, or have the pack's own set-up break the product if the name is in `ctx.faults`.
    """

    name: str
    description: str
    scenario: str
    """The scenario whose checks must catch it."""
    _: KW_ONLY
    layer: Layer | None = None
    suite: str | None = None
    """With `layer`, where it must be caught. A failure elsewhere does not count."""
    check: str = ""
    """A glob for the checks that `prove` tries first, which saves time in a long walk."""
    tolerated: bool = False
    """It is a short outage, which a retry must get past."""
    alters: Sequence[Alteration] = ()
    """Changes to commands, files or answers, for a fault that the stand-in does not implement."""
    begins: str = ""
    """The stage or the step from which `alters` applies. By default it always does."""

    def __post_init__(self) -> None:
        super().__post_init__()
        valid_id("a fault", self.name)
