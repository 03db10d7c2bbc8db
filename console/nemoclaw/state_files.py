"""Finds the manifests and captures that the console's State page lists."""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import islice
from pathlib import Path
from typing import Literal

from ...engine.files.text import peek_text
from ...engine.journal.run_order import order_of
from ..output.files import APPLIED_RUNS

CAPTURES = "captures"
"""The subfolder of the output folder for captures that are taken in the console."""

_MOST_FILES, _MOST_RUNS, _HEAD = 500, 20, 8192
_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(frozen=True)
class StateFile:
    """A manifest or a capture, with its label in the list."""

    path: Path
    kind: Literal["manifest", "capture"]
    label: str

    @classmethod
    def named(cls, path: Path) -> "StateFile":
        """If the content is not recognised, go by the suffix, so its reader explains why."""
        usual = "capture" if path.suffix.lower() == ".json" else "manifest"
        return cls(path, _kind(path) or usual, str(path))


def find_state_files(out: Path) -> list[StateFile]:
    """The user's own files, then those of the newest runs, then the bundled profiles."""
    from ...onboarding.loader import PROFILES

    found = [StateFile(path, kind, str(path)) for path in _nearby(out) if (kind := _kind(path))]
    runs = [run for folder in (out, out / APPLIED_RUNS) for run in folder.glob("runs/*")]
    for run in nlargest(_MOST_RUNS, runs, key=order_of):
        for path in sorted(run.glob("*/captures/*.json")):
            found.append(StateFile(path, "capture", f"{path.stem}, run {run.name}"))
    bundled = sorted(PROFILES.glob("*.yaml"), key=lambda path: path.stem)
    return found + [StateFile(path, "manifest", f"{path.stem} (bundled)") for path in bundled]


def _nearby(out: Path) -> Iterator[Path]:
    """The candidates in the working folder, in its subfolders and among the captures."""
    below = (path for path in Path().glob("*/*") if not path.parts[0].startswith("."))
    seen: set[Path] = set()
    for paths in (Path().glob("*"), below, out.glob(f"{CAPTURES}/*")):
        candidates = (path for path in paths if path.suffix.lower() in _SUFFIXES)
        for path in sorted(islice(candidates, _MOST_FILES)):
            if path.absolute() not in seen:
                seen.add(path.absolute())
                yield path


def _kind(path: Path) -> Literal["manifest", "capture"] | None:
    head = peek_text(path, _HEAD).lower()
    if '"nemoclawstate"' in head:
        return "capture"
    names_kind = "nemoclawinstance" in head and '"$schema"' not in head
    inherits = "extends:" in head and ("spec:" in head or "metadata:" in head)
    return "manifest" if names_kind or inherits else None
