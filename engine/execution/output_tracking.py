"""Follows what a step reads of its commands' results.

Two rules need this. Something is absent from an output only if the command worked and has finished
printing. And the output of a command with `keep_output=False` is never stored, even in a message.
Text loses its origin as soon as it is split or stripped, so a value counts as coming from the
output that the step read last.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...clients.targets import CommandResult
from ..enums import Cause
from ..outcome import Outcome

NOT_KEPT = "[output not kept]"
_OUTPUTS = frozenset({"stdout", "stderr", "output", "raw_stdout", "raw_stderr", "json"})
_NOT_STARTED = (126, 127)
_SIGNALLED = range(129, 160)
_LONG_WORD = re.compile(r"[\w+/=.-]{8,}")
_SHORTEST_QUOTE = 4


@dataclass(eq=False)
class OutputReading:
    """What steps have looked at in one result."""

    result: CommandResult
    use: Callable[[], "OutputUse"]
    """Of the step that is reading now, which need not be the one that ran the command."""
    status_was_read: bool = False
    status_was_expected: bool = False
    text_was_expected: bool = False

    def watched(self) -> CommandResult:
        """The result as a step gets it."""
        watched = _WatchedResult(self.result.argv, self.result.exit_code)
        vars(watched).update(vars(self.result), reading=self)
        return watched

    @property
    def failed_unnoticed(self) -> bool:
        """The command failed, and the step has not shown that it was meant to."""
        code = self.result.exit_code
        if code == 0 or self.status_was_expected:
            return False
        if code in _SIGNALLED:
            return True
        return not (self.text_was_expected or (self.status_was_read and code not in _NOT_STARTED))


_FIELDS = tuple(CommandResult.__dataclass_fields__)


class _WatchedResult(CommandResult):
    def __getattribute__(self, name: str) -> Any:
        reading: OutputReading | None = object.__getattribute__(self, "__dict__").get("reading")
        if reading is None:  # a copy, as `dataclasses.replace` makes
            return object.__getattribute__(self, name)
        if name == "exit_code":
            reading.status_was_read = True
        elif name in _OUTPUTS:
            reading.use().add(reading)
            return getattr(reading.result, name)
        elif name == "succeeded":
            return reading.use().must_be_called(name, object.__getattribute__(self, name))
        elif name in ("summary", "unreadable"):
            return getattr(reading.result, name)
        return object.__getattribute__(self, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return CommandResult, tuple(getattr(self, name) for name in _FIELDS)


class OutputUse:
    """The results that one step has read, and the claims of absence that rest on them."""

    def __init__(self) -> None:
        self.latest: OutputReading | None = None
        """Whose output was read last, unless the step has observed something else since."""
        self._uncalled: list[str] = []
        self._doubtful: dict[OutputReading, None] = {}
        self._unkept: dict[OutputReading, None] = {}
        self._claims: dict[OutputReading, str] = {}
        self._claims_on_silence: dict[OutputReading, str] = {}

    def add(self, reading: OutputReading) -> None:
        """The step has read this result's output."""
        self.latest = reading
        if reading.result.exit_code or reading.result.still_open:
            self._doubtful[reading] = None
        if not reading.result.keep_output:
            self._unkept[reading] = None

    def ran(self, reading: OutputReading) -> None:
        """The step has run this command."""
        self.latest = None
        if reading.result.exit_code:
            self._doubtful.setdefault(reading)

    def must_be_called(self, name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap a method that proves nothing when its brackets are forgotten."""
        self._uncalled.append(name)

        def call(*arguments: object, **options: object) -> object:
            if name in self._uncalled:
                self._uncalled.remove(name)
            return method(*arguments, **options)

        return call

    def expected(self, value: object) -> None:
        """An expectation has held that this value is, or contains, something definite."""
        if type(value) is int:
            for reading in list(self._doubtful):
                reading.status_was_expected |= reading.result.exit_code == value
        elif self.latest:
            self.latest.text_was_expected = True

    def claim_absence(self, value: object, what: str) -> None:
        """An expectation has held because something is not in this value."""
        text = value if isinstance(value, str) else None
        for reading in list(self._doubtful):
            # `exit_code != 0` would hold for a program that is not installed.
            never_ran = type(value) is int and reading.result.exit_code == value in _NOT_STARTED
            may_hold = text is not None and _may_come_from(text, reading)
            if reading is self.latest or may_hold or never_ran:
                self._claims.setdefault(reading, what)

    def claim_absence_from_nothing(self, what: str) -> bool:
        """Whether empty text can count: only as a silent stream of a command that worked."""
        if self.latest and not self.latest.result.output.strip():
            self._claims_on_silence.setdefault(self.latest, what)
        return self.latest is not None

    def unproven(self) -> Outcome | None:
        """Why a step that has returned cannot pass. Until then it could still look at a status."""
        for name in self._uncalled:
            return Outcome.failed(Cause.HARNESS, f".{name} was written without its brackets")
        if not (self._claims or self._claims_on_silence):
            return None
        silent = {r: what for r, what in self._claims_on_silence.items() if not r.status_was_read}
        failed = {r: what for r, what in self._claims.items() if r.failed_unnoticed}
        for reading, what in (silent | failed).items():
            how = "failed" if reading in failed else "printed nothing"
            return Outcome.failed(
                Cause.PRODUCT,
                f"{what}: `{reading.result.label}` {how}, so its output "
                "cannot show that something is absent",
                "a command that worked, or an expectation on its exit code",
                reading.result.summary(),
            )
        for reading, what in self._claims.items():
            if reading.result.still_open:
                return Outcome.blocked(
                    "output-open",
                    f"{what}: a process that `{reading.result.label}` left may still print more.",
                    "Redirect that process's output, or wait for it within the command.",
                )
        return None

    @property
    def failed_command(self) -> str:
        """How the command whose output was read last has failed, if it has."""
        result = self.latest and self.latest.result
        return f"`{result.label}` gave {result.summary(2)}" if result and result.exit_code else ""

    @property
    def has_unkept(self) -> bool:
        """Whether the step has read an output that must not be stored."""
        return bool(self._unkept)

    def is_unkept(self, text: str) -> bool:
        """Whether this text is a part of such an output."""
        return len(text) >= _SHORTEST_QUOTE and any(text in r.result.output for r in self._unkept)

    def without_unkept(self, text: str) -> str:
        """A message, without what it quotes of such an output."""
        if not self._unkept:
            return text
        for reading in list(self._unkept):
            for stream in (reading.result.stdout.strip(), reading.result.stderr.strip()):
                if len(stream) >= _SHORTEST_QUOTE:
                    text = text.replace(stream, NOT_KEPT)
        return _LONG_WORD.sub(lambda word: NOT_KEPT if self.is_unkept(word[0]) else word[0], text)


def _may_come_from(text: str, reading: OutputReading) -> bool:
    seen = vars(reading.result)  # a stream is cached there once it has been read as text
    streams = (seen[name] for name in ("stdout", "stderr", "output") if name in seen)
    return any(stream in text if stream.strip() else not text.strip() for stream in streams)
