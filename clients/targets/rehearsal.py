"""This machine, dressed as another: a private home, stand-in programs and stand-in system files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from .local.target import LocalTarget


class RehearsalTarget(LocalTarget):
    def __init__(self, environment: Mapping[str, str], overlays: Sequence[Path]) -> None:
        super().__init__(environment)
        self._overlays = overlays

    def read_file(self, path: str) -> bytes | None:
        places = [*(f"{overlay}/{path}" for overlay in self._overlays), path]
        return next((c for c in map(super().read_file, places) if c is not None), None)
