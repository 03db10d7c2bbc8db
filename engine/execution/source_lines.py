"""Finds the line of a pack's own code at which a step has failed."""

import inspect
import os
import sys
from collections.abc import Iterable, Sequence
from types import FrameType

from ..authoring.steps import Step

Place = tuple[FrameType, int]

_OURS = ("seatrial.engine.", "seatrial.clients.")


def pack_frames(step: Step, stack: Iterable[Place]) -> list[Place]:
    """Those that are neither seatrial's, nor Python's, nor a library's."""
    own_package = step.source.partition("/")[0]

    def is_own(frame: FrameType) -> bool:
        module: str = frame.f_globals.get("__name__", "")
        package = module.partition(".")[0]
        if module.startswith(_OURS) or package in sys.stdlib_module_names:
            return False
        return package == own_package or "site-packages" not in frame.f_code.co_filename

    return [place for place in stack if is_own(place[0])]


def source_of(step: Step, places: Sequence[Place] = ()) -> str:
    """The `path:line` of the first place, or else of the step's function."""
    if places:
        file, line = places[0][0].f_code.co_filename, places[0][1]
    elif step.source and (code := getattr(inspect.unwrap(step.function), "__code__", None)):
        file, line = code.co_filename, code.co_firstlineno
    else:
        return step.source
    return f"{file.removeprefix(os.getcwd() + os.sep)}:{line}"  # noqa: PTH109
