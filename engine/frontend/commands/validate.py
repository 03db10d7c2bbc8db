"""`validate`: finds the pack whose loader a manifest is written for."""

from collections.abc import Callable
from pathlib import Path

from ...authoring.parts import Onboarding, Profile
from ...errors import InputError, UsageError
from ...planning.catalog import Catalog
from ...planning.loader import calling_pack

Loader = Callable[[Path], Profile]


def own_onboardings(catalog: Catalog) -> list[Onboarding]:
    """Those that read a manifest with a loader which is not a bundled pack's."""
    return [
        part
        for part in catalog.parts()
        if isinstance(part, Onboarding) and part.loader
        if not getattr(part.loader, "__module__", "").startswith("seatrial.")
    ]


def own_loader(catalog: Catalog, file: Path, *, only_if_named: bool) -> Loader | None:
    """The loader of the onboarding that names this file, or else the only one that there is."""
    parts = own_onboardings(catalog)
    naming = [p for p in parts if p.manifest and Path(p.manifest).resolve() == file.resolve()]
    loaders = {part.loader: part.id for part in (naming if naming or only_if_named else parts)}
    if len(loaders) > 1:
        names = " or ".join(loaders.values())
        raise UsageError(f"{file} could be for {names}. Name one with --onboarding.")
    return next(iter(loaders), None)


def named_loader(catalog: Catalog, onboarding: str) -> Loader:
    """The loader of the onboarding with this ID."""
    part = catalog.part(Onboarding, onboarding, next(iter(catalog.packs.values())), "--onboarding")
    if part.loader is None:
        raise UsageError(f"The onboarding {part.id} reads no manifest.")
    return part.loader


def read_profile(loader: Loader, file: Path) -> Profile:
    """Read a manifest as a plan would. Raises `UsageError` if it is invalid."""
    if not file.is_file():
        raise InputError(f"{file}: there is no such file.")
    with calling_pack(f"Reading {file}"):
        return loader(file)
