"""Loads a `Manifest` from a file and the files that it extends."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..engine import InputError
from ..engine.helpers import suggest
from ..engine.yaml_files import KeyPath, Value, YamlDocument, read_yaml
from .forbidden import find_forbidden, mask_secret
from .manifest import Manifest, Section
from .names import PROFILE_ALIASES, SETUP_NAMES

PROFILES = Path(__file__).parent / "profiles"
SIZE_LIMIT = 262_144
MAX_CHAIN = 16

_EXTENDS = ("extends",)
_BAD_PORT = ("int_type", "int_parsing", "int_from_float", "greater_than_equal", "less_than_equal")
_CAUSES = {
    "missing": "this key is required.",
    "model_type": "must be a map of keys and values.",
    "tuple_type": "must be a list, such as [first, second].",
    **dict.fromkeys(_BAD_PORT, "must be a whole number from 1024 to 65535."),
}


class _Problem(NamedTuple):
    file: YamlDocument
    keys: KeyPath
    cause: str

    @property
    def line(self) -> int:
        return self.file.line(self.keys)

    def __str__(self) -> str:
        parts = (
            f"[{key}]" if isinstance(key, int) else f".{mask_secret(key)}" for key in self.keys
        )
        place = "".join(parts).removeprefix(".") or "manifest"
        return f"{self.file.path}:{self.line}: {place}: {self.cause}"


def load_manifest(path: Path) -> Manifest:
    """Read a manifest. `InputError` lists each problem as `FILE:LINE: key.path: cause`."""
    chain = [read_yaml(path, limit=SIZE_LIMIT)]
    while isinstance(parent := _read_parent(chain), YamlDocument):
        chain.append(parent)
    # Each file is searched alone: a secret that another file overrides is still on disk.
    forbidden = [_Problem(file, *found) for file in chain for found in find_forbidden(file.data)]
    if parent is not None:
        raise _report(chain, forbidden, [parent])
    data: Value = None
    for file in reversed(chain):
        for change in _with_names_expanded(file.data):
            data = _merge(data, change)
    if isinstance(data, dict):
        data.pop("extends", None)
    try:
        manifest = Manifest.model_validate(data)
    except ValidationError as error:
        invalid = (_explain(details, chain) for details in error.errors(include_input=False))
        raise _report(chain, forbidden, invalid) from None
    if forbidden:
        raise _report(chain, forbidden, ())
    return manifest


def _read_parent(chain: list[YamlDocument]) -> YamlDocument | _Problem | None:
    """The file that the last one extends, or why it cannot be read."""
    file = chain[-1]
    if not isinstance(file.data, dict):
        found = "is empty" if file.data is None else "is not a map"
        return _Problem(file, (), f"the file {found}. It needs apiVersion, kind, metadata, spec.")
    if (name := file.data.get("extends")) is None:
        return None
    try:
        parent = read_yaml(_locate(name, beside=file.path), limit=SIZE_LIMIT)
    except InputError as error:
        return _Problem(file, _EXTENDS, str(error))
    if any(parent.path.samefile(earlier.path) for earlier in chain):
        loop = " -> ".join(str(link.path) for link in (*chain, parent))
        return _Problem(file, _EXTENDS, f"these files form a loop: {loop}")
    if len(chain) == MAX_CHAIN:
        return _Problem(file, _EXTENDS, f"more than {MAX_CHAIN} files extend one another.")
    return parent


def _locate(name: Value, *, beside: Path) -> Path:
    if not isinstance(name, str) or not name.isprintable() or any(find_forbidden(name)):
        raise InputError("must be one path, or the name of one bundled profile.")
    name = name.strip().replace("\\", "/")
    if "/" in name or "." in name:
        return beside.parent / name
    profiles = {profile.stem: profile for profile in PROFILES.glob("*.yaml")}
    plain = name.lower().removeprefix("onboard-")
    if profile := profiles.get(PROFILE_ALIASES.get(plain, plain)):
        return profile
    raise InputError(
        f"no bundled profile is named {mask_secret(name)}. {suggest(name[:64], profiles)} "
        "For a file, write its path, such as ./base.yaml."
    )


def _with_names_expanded(data: Value) -> Iterator[Value]:
    """A file as changes to merge: what each name in `spec.setup` means, and then the rest."""
    match data:
        case {"spec": {"setup": dict(setup)} as spec}:
            rest = dict(setup)
            for key, meanings in SETUP_NAMES.items():
                name = setup.get(key)
                if isinstance(name, str) and (meaning := meanings.get(name.strip().lower())):
                    del rest[key]
                    yield {"spec": {"setup": meaning}}
            yield {**data, "spec": {**spec, "setup": rest}}
        case _:
            yield data


def _merge(base: Value, change: Value) -> Value:
    """Maps merge, a key with no value is removed, and anything else replaces."""
    if not isinstance(change, dict):
        return change
    merged = dict(base) if isinstance(base, dict) else {}
    for key, value in change.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = _merge(merged.get(key), value)
    return merged


def _explain(error: ErrorDetails, chain: list[YamlDocument]) -> _Problem:
    keys = error["loc"]
    if error["type"] == "extra_forbidden":
        cause = f"unknown key. {suggest(str(keys[-1])[:64], _keys_allowed_in(keys[:-1]))}"
    elif keys[:-1] == ("spec", "setup") and error["type"] == "model_type":
        cause = (
            f"must be a map of keys and values, or one of {', '.join(SETUP_NAMES[str(keys[-1])])}."
        )
    else:
        cause = _CAUSES.get(error["type"], error["msg"].removeprefix("Value error, "))
    return _Problem(_origin(keys, chain), keys, cause)


def _keys_allowed_in(keys: KeyPath) -> list[str]:
    section: type[Section] = Manifest
    for key in keys:
        kinds: dict[Any, Any] = {f.alias: f.annotation for f in section.model_fields.values()}
        section = next(iter(get_args(kinds[key])), kinds[key])  # unwraps `Section | None`
    return section.known_keys() if keys else [*section.known_keys(), *_EXTENDS]


def _origin(keys: KeyPath, chain: list[YamlDocument]) -> YamlDocument:
    """The file that last set this key or, if none has it, its nearest parent key."""
    for length in range(len(keys), 0, -1):
        for file in chain:
            if keys[:length] in file.lines:
                return file
    return chain[0]


def _report(
    chain: list[YamlDocument], forbidden: list[_Problem], others: Iterable[_Problem]
) -> InputError:
    """List the problems in file order. A forbidden value gets no second complaint."""
    refused = {(problem.file.path, problem.keys) for problem in forbidden}
    problems = [*forbidden, *(new for new in others if (new.file.path, new.keys) not in refused)]
    order = [file.path for file in chain]
    problems.sort(key=lambda problem: (order.index(problem.file.path), problem.line))
    return InputError("\n".join(map(str, problems)))
