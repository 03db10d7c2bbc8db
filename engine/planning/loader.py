"""Imports packs: the installed ones, and those that `--pack` names."""

import sys
import traceback
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import partial
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from ..authoring.pack import Pack
from ..errors import InputError, PlanError, UsageError
from .assert_rewriting import RewritingLoader, pack_source_files, rewrite_imports

_ENTRY_POINTS = "seatrial.packs"


def load_installed_packs() -> list[Pack]:
    """Load the packs that entry points name. Packs that can be rehearsed come first."""
    installed = sorted(entry_points(group=_ENTRY_POINTS), key=lambda entry: entry.name)
    for entry in installed:
        rewrite_imports(package=entry.module.partition(".")[0])
    packs = [_load(f"{entry.name} ({entry.value})", entry.load) for entry in installed]
    return sorted(packs, key=lambda pack: not pack.rehearsal)


def installed_pack_names() -> list[str]:
    """The names of the entry points, which is quicker than loading them."""
    return [entry.name for entry in entry_points(group=_ENTRY_POINTS)]


def is_installed_pack_imported() -> bool:
    """Whether some code, such as a pack in a file, has imported an installed pack."""
    return any(entry.module in sys.modules for entry in entry_points(group=_ENTRY_POINTS))


def load_pack_files(paths: Sequence[Path]) -> list[Pack]:
    """Load the packs that `--pack` names."""
    files = {_source_file(path): path for path in paths}
    return [_load(str(path), partial(_import, file), file.parent) for file, path in files.items()]


@contextmanager
def calling_pack(activity: str) -> Generator[None]:
    """Turn a crash in a pack's own code into a `PlanError`."""
    try:
        yield
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        files = {str(file) for file in pack_source_files().values()}
        own = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in files]
        place = f" at {Path(own[-1].filename).name}:{own[-1].lineno}" if own else ""
        raise PlanError(f"{activity} crashed{place}: {error!r}") from error


def _source_file(path: Path) -> Path:
    file = path / "__init__.py" if path.is_dir() else path
    if not file.is_file():
        raise InputError(f"--pack {path}: {file} does not exist.")
    if file.suffix != ".py":
        raise InputError(f"--pack {path}: a pack is a .py file, or a folder with __init__.py.")
    return file.resolve()


def _import(file: Path) -> object:
    home = file.parent if file.name == "__init__.py" else file
    # The name has a prefix, so that a pack called json.py or engine.py shadows nothing.
    name = f"pack_{home.stem.replace('.', '_')}"
    while name in sys.modules and getattr(sys.modules[name], "__file__", "") != str(file):
        name += "_"
    rewrite_imports(folder=home.parent)
    spec = spec_from_file_location(name, file, loader=RewritingLoader(name, str(file)))
    assert spec is not None and spec.loader is not None
    sys.modules[name] = module = module_from_spec(spec)
    if str(home.parent) not in sys.path:
        sys.path.append(str(home.parent))  # for the helper modules beside it
    spec.loader.exec_module(module)
    return getattr(module, "pack", None)


def _load(label: str, load: Callable[[], object], folder: Path | None = None) -> Pack:
    try:
        with redirect_stdout(sys.stderr):  # stdout may have to hold JSON alone
            pack = load()
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
        raise PlanError(f"The pack {label} did not load: {_locate(error, folder)}{cause}") from None
    if not isinstance(pack, Pack):
        raise PlanError(f"The pack {label} must define `pack = Pack(name, scenarios)`.")
    return pack


def _locate(error: BaseException, folder: Path | None) -> str:
    """The innermost `file:line: ` of the traceback that is in the pack's own code."""
    own = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if (Path(frame.filename).is_relative_to(folder) if folder else frame.name == "<module>")
        and not Path(frame.filename).is_relative_to(Path(__file__).parents[1])
    ]
    return f"{Path(own[-1].filename).name}:{own[-1].lineno}: " if own else ""
