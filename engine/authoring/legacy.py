"""What a pack says about the scripts that it replaces."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from fnmatch import translate
from functools import cache

from ..enums import Layer
from ..errors import PlanError
from .parts import Frozen
from .steps import Step

_ASCII_WORD = re.compile("[a-z0-9]+")


def assertion_id(text: str) -> str:
    """A legacy message's ID: its words in lower case, with dots between them.

    A message with no word, such as an emoji, goes by the code points that are not ASCII.
    """
    if text.isascii():
        return ".".join(_ASCII_WORD.findall(text.lower())) or "assertion"
    text = unicodedata.normalize("NFC", text.lower())
    return ".".join(_words(text) or [f"u{ord(each):x}" for each in text if not each.isascii()])


def _words(text: str) -> list[str]:
    """In any script. A combining mark, such as a Hindi vowel, belongs to the letter before it."""
    kept = [" "]
    for each in text:
        is_mark = unicodedata.category(each).startswith("M") and kept[-1] != " "
        kept.append(each if each.isalnum() or is_mark else " ")
    return "".join(kept).split()


def _is_glob(glob: str) -> bool:
    pieces = re.findall(r"[^.*?]+", glob)
    return bool(pieces) and all(_words(piece.lower()) == [piece] for piece in pieces)


def matches_any(name: str, globs: Sequence[str]) -> bool:
    """Whether the name matches one of the globs, ignoring case."""
    return _any_of(tuple(globs)).match(name) is not None


@cache
def _any_of(globs: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs)) or "(?!)", re.IGNORECASE)


@dataclass(frozen=True)
class Replaces(Frozen):
    """A claim that this check observes everything that these assertions of a script do."""

    check: Step
    script: str
    assertions: Sequence[str]
    """Their IDs, in which `*` stands for any text."""
    _: KW_ONLY
    scenario: str = "*"
    """A glob of the scenarios in which the check observes that."""
    after: Step | None = None
    """A step without which it does not, such as an install that `--install existing` leaves out."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.check, Step):  # pyright: ignore[reportUnnecessaryIsInstance]
            raise PlanError(f"Replaces(...) takes the check itself first, not {self.check!r}.")
        for glob in self.assertions or [""]:
            if not _is_glob(glob):
                raise PlanError(
                    f"{self.check.id} claims {glob!r}, which is not an assertion ID. An ID is a "
                    f"message's words in lower case with dots between, as in {assertion_id(glob)}."
                )


@dataclass(frozen=True, kw_only=True)
class Area(Frozen):
    """Gives a layer and a domain to the assertions that match all of its globs."""

    layer: Layer | None = None
    domain: str = ""
    scripts: Sequence[str] = ("*",)
    buckets: Sequence[str] = ("*",)
    assertions: Sequence[str] = ("*",)
    includes: Sequence[str] = ()
    """Globs of a map's own domains that count as this one, in whichever script they are."""


@dataclass(frozen=True)
class Legacy(Frozen):
    """The legacy assertions that a pack's checks replace, and the layers of the others."""

    claims: Sequence[Replaces] = ()
    _: KW_ONLY
    areas: Sequence[Area] = ()
    """The first that fits and has a layer gives the layer, and likewise the domain."""
    labelled: str = ""
    """Who judged the claims, such as `model-labelled`. It is shown with the effective counts."""
