"""What a pack writes a manual checklist with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import PurePosixPath
from typing import Any, ClassVar

from ..enums import Kind
from ..errors import PlanError
from .parts import Frozen, Suite
from .steps import Step, valid_id


@dataclass(frozen=True)
class Field(Frozen):
    """One line of the environment record. Its value goes into the result's `build`."""

    key: str
    label: str
    hint: str = ""
    _: KW_ONLY
    choices: Sequence[str] = ()
    pattern: str = ""
    """A regular expression for the whole value, which `hint` should put into words."""
    described: bool = False
    """It is about an endpoint, whose address must not be given."""


@dataclass(frozen=True)
class Question:
    """Answered yes or no beside a PASS or a FAIL. It is recorded as a fact, and not judged."""

    key: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Instructions(Frozen):
    """What a manual step tells the tester. See `manual_step`."""

    do: str
    look_for: str
    copy: str = ""
    must_show: Sequence[str] = ()
    must_lack: Sequence[str] = ()
    question: Question | None = None
    proves: Mapping[str, str] = field(default_factory=dict[str, str])


@dataclass(frozen=True, kw_only=True)
class ManualStep(Step):
    """A check that a tester makes. `manual_step` declares one."""

    instructions: Instructions


def manual_step(
    id: str,
    title: str,
    *,
    do: str,
    look_for: str,
    copy: str = "",
    must_show: Sequence[str] = (),
    must_lack: Sequence[str] = (),
    question: Question | None = None,
    proves: Mapping[str, str] | None = None,
) -> Step:
    """Declare a check that a tester makes. `copy` is a prompt or a command to be used as it is.

    A PASS is taken only if what was observed holds all of `must_show` and none of `must_lack`.
    It then records the facts in `proves`.
    """
    valid_id("a manual step", id)
    if not (title.strip() and do.strip() and look_for.strip()):
        raise PlanError(f"{id} must have a title, and say what to do and what to look for.")
    instructions = Instructions(
        do=do,
        look_for=look_for,
        copy=copy,
        must_show=must_show,
        must_lack=must_lack,
        question=question,
        proves=dict(proves or {}),
    )
    return ManualStep(
        id=id,
        kind=Kind.CHECK,
        function=_no_code,
        description=" ".join(title.split()),
        source="",
        boundaries=("tester",),
        manual=True,
        instructions=instructions,
    )


def _no_code(_: object) -> None:
    raise AssertionError("only a tester can answer a manual step")


@dataclass(frozen=True, kw_only=True)
class Materials(Frozen):
    """The files and words that a checklist's `prepare` makes from the settings."""

    files: Mapping[str, str] = field(default_factory=dict[str, str])
    """Written for the tester below `{{folder}}`, which a command has as `{{quoted_folder}}`."""
    words: Mapping[str, str | Sequence[str]] = field(default_factory=dict[str, str | Sequence[str]])
    """What each other `{{name}}` in the instructions stands for."""
    build: Mapping[str, str] = field(default_factory=dict[str, str])
    """Recorded with the environment, without asking."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.files:
            path = PurePosixPath(name)
            if path.is_absolute() or ".." in path.parts or not path.parts:
                raise PlanError(f"The checklist file {name!r} must be a path inside its folder.")


Settings = Mapping[str, Any]

# An exported form quotes these hints, and is refused if they have changed since.
TESTER = Field("tester", "Tester", "your name, as reports are to show it")
DATE = Field("date", "Test date", "as YYYY-MM-DD")
REVISION = "checklist"
"""The key in `build` of a digest of the instructions that were followed."""


@dataclass(frozen=True, eq=False)
class Checklist(Suite):
    """Manual steps, in order. They follow its scenario's automatic steps, and the tier is `manual`.

    In their texts, `{{NAME}}` may also stand for a fact that a step has given to `ctx.export`.
    """

    _: KW_ONLY
    fields: Sequence[Field] = ()
    """Asked before the first step, after the tester and the date."""
    prepare: Callable[[Settings], Materials] | None = None
    gather: Callable[[Settings], Mapping[str, str]] | None = None
    """Finds values for fields on this machine. They are offered, and the tester confirms them."""
    afterwards: str = ""
    """What the tester has to put back."""
    additions: Mapping[str, str] = field(default_factory=dict[str, str])
    """Text to add to a step's `do`, by its ID. Forms and runs from before it stay valid."""
    manual: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        fields = (TESTER, DATE, *self.fields)
        for noun, names in (
            ("steps", [getattr(step, "id", "") for step in self.checks]),
            ("fields", [REVISION, *(item.key for item in fields)]),
            ("fields", [item.label for item in fields]),
        ):
            folded = [name.casefold() for name in names if name]
            if twice := next((name for name in folded if folded.count(name) > 1), None):
                raise PlanError(f"Two {noun} of {self.id} are called {twice!r}. Rename one.")
