"""The packs' source files: loading them again after a change, and finding a step's code."""

import importlib
import inspect
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...clients.targets import user_path
from ..errors import UsageError
from ..planning.assert_rewriting import pack_source_files
from ..planning.catalog import Catalog
from .request import Request

_BUNDLED = "seatrial.scenarios."


class PackWatcher:
    """Tells when a loaded pack's code has changed, so that a shown plan is never stale."""

    def __init__(self) -> None:
        self._files = _source_files()
        self._seen = self._loaded = self._stamps()

    def has_changed(self) -> bool:
        """Whether a file has changed since the last `reload`, even one that failed."""
        return self._stamps() != self._seen

    def reload(self, request: Request) -> Request:
        """A copy of the request, with its packs and settings loaded again. Raises `UsageError`."""
        self._seen = self._stamps()
        changed = [name for name, stamp in self._seen.items() if stamp != self._loaded.get(name)]
        # A user's pack may import a bundled one, but never the other way round.
        all_changed = any(name.startswith(_BUNDLED) for name in changed)
        for name in self._files if changed else ():
            if all_changed or not name.startswith(_BUNDLED):
                sys.modules.pop(name, None)
        importlib.invalidate_caches()
        fresh = replace(request)
        try:
            _ = fresh.catalog, fresh.settings
        finally:
            self._files |= _source_files()
            self._seen = self._stamps() | self._seen
        self._loaded = self._seen
        return fresh

    def _stamps(self) -> dict[str, tuple[int, int] | None]:
        return {name: _stamp(file) for name, file in self._files.items()}


def _source_files() -> dict[str, Path]:
    """Without Python's own modules, which may be installed below a pack's folder."""
    files = pack_source_files().items()
    return {n: file for n, file in files if n.partition(".")[0] not in sys.stdlib_module_names}


def _stamp(file: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return (found := file.stat()).st_mtime_ns, found.st_size
    return None


def source_of_step(
    catalog: Catalog, scenario: str, step_id: str, failed_at: str = ""
) -> tuple[Path, int]:
    """The file and line of a step's code. Raises `UsageError` if no loaded pack has it.

    `failed_at` is the `path:line` that a run recorded, perhaps on another machine. It counts only
    if it names a file of a loaded pack.
    """
    path, _, line = failed_at.rpartition(":")
    if line.isdecimal():
        recorded = user_path(path).parts[::-1]

        def shared_ending(file: Path) -> int:
            pairs = zip(file.parts[::-1], recorded, strict=False)
            return next((n for n, (a, b) in enumerate(pairs) if a != b), len(recorded))

        best = max(_source_files().values(), key=shared_ending, default=None)
        if best and shared_ending(best) >= min(2, len(recorded)) > 0:
            return best.absolute(), int(line)
    entry = catalog.named(scenario)
    others = (
        (check for suite in catalog.suites_for([entry]) for check in suite.checks) if entry else ()
    )
    for step in (*(entry.steps if entry else ()), *others, *catalog.cleanups.values()):
        code = getattr(inspect.unwrap(step.function), "__code__", None)
        if step.id == step_id and step.source and code:
            return Path(code.co_filename).absolute(), code.co_firstlineno
    raise UsageError(f"No loaded pack has the code of {step_id}.")
