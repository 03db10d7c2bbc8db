"""`--reuse`: a request takes whatever made an instance from the run that kept it."""

from dataclasses import replace
from pathlib import Path

from ..errors import UsageError
from ..history.runs import run_id_of
from ..runner.reuse import find_kept
from .request import Request


def with_kept_choices(given: Request) -> Request:
    """With the kept run's scenarios, packs, install, manifest and target. Others are refused."""
    if given.reuse is None:
        return given
    kept = find_kept(run_id_of(given.reuse))
    header, choices = kept.header, kept.header.choices
    manifest = Path(choices["manifest"]) if choices["manifest"] else None
    for option, now, earlier in (
        ("--install", given.install, choices["install"]),
        ("--manifest", given.manifest and given.manifest.resolve(), manifest),
    ):
        if now and now != earlier:
            raise UsageError(f"{option} cannot change the instance that --reuse names.")
    has_selection = given.selection or given.everything or given.where
    request = replace(
        given,
        reuse=header.run_id,
        selection=given.selection if has_selection else list(kept.scenarios),
        packs=given.packs or [Path(path) for path in header.packs],
        overrides=list(dict.fromkeys([*choices.get("overrides", ()), *given.overrides])),
        install=choices["install"],
        manifest=manifest,
    )
    if other := [entry.id for entry in request.entries() if entry.id not in kept.scenarios]:
        kept_ones = ", ".join(kept.scenarios)
        raise UsageError(f"The run {header.run_id} kept {kept_ones}, and not {other[0]}.")
    place, *others = dict.fromkeys(kept.scenarios[entry.id] for entry in request.entries())
    if others:
        raise UsageError(
            f"The instances are on {place} and {others[0]}. Name the scenarios of one target."
        )
    request = request.with_options(targets=request.targets or [place])
    if [target.address for target in request.pool] != [place]:
        raise UsageError(f"The instance of {header.run_id} is on {place}.")
    return request
