"""Settings: the user's file, then `seatrial.toml`, then the environment, then `--set`."""

import math
import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, cast

from platformdirs import user_config_path

from ...clients.targets import user_path
from ..authoring.pack import Setting
from ..authoring.retry import MAX_ATTEMPTS
from ..errors import InputError, suggest
from ..files.atomic import replace_file
from ..files.text import peek_text, read_text
from ..journal.known_failures import KnownFailure
from ..machine.run_settings import RunSettings
from ..planning.catalog import Catalog
from . import known_failures

SCHEMA_VERSION = 1
PROJECT_FILE = Path("seatrial.toml")
COMMAND_LINE = "the command line"
_SHRINK = "explore.shrink_seconds"
INCLUDE_KNOWN = "include_known_failures"
SIZE_LIMIT, MOST_ENTRIES = 65_536, 500

GENERAL = (
    Setting("target", "The default for --target.", default="local"),
    Setting("out", "The folder for runs and reports.", kind="path", default=".e2e"),
    Setting("packs", "Pack files to load. --pack adds to them.", kind="list", default=()),
    Setting("disabled_packs", "Packs whose scenarios cannot be selected.", kind="list", default=()),
    Setting("install", "The default for --install."),
    Setting("allow_blocked", "Gaps to accept, as for --allow-blocked.", kind="list", default=()),
    Setting(INCLUDE_KNOWN, "Packs whose lists of known failures apply.", kind="list", default=()),
    Setting("require_tier", "The weakest tier at which a pass exits 0."),
    Setting("pass_env", "More of your variables to give the product.", kind="list", default=()),
    Setting("parity_map", "The parity map that reports count.", kind="path"),
    Setting("theme", "The console's colours.", default="dark"),
    Setting(
        _SHRINK,
        "Seconds to spend on shortening a walk's failing sequence. With 0 it is not shortened.",
        kind="number",
        default=300,
    ),
    Setting(
        "deadlines.environment", "Seconds for the environment phase.", kind="number", default=3600
    ),
    Setting(
        "deadlines.onboarding", "Seconds for the onboarding phase.", kind="number", default=3600
    ),
    Setting(
        "deadlines.runtime",
        "Seconds for the runtime phase. A walk gets longer by default.",
        kind="number",
        default=3600,
    ),
    Setting("deadlines.cleanup", "Seconds for cleanup.", kind="number", default=900),
)
CHOICES = {
    "install": ("existing",),
    "require_tier": ("live", "manual", "wiring", "rehearsal"),
    "theme": ("dark", "light"),
}
_CONTEXT_DIR = "E2E_CONTEXT_DIR"
"""The default for `--out`. A wrapped script gets the folder of its `context.env` in it."""
_VERSION_KEY = ("schema_version",)
_TABLES = {
    "targets": "The target that `--target NAME` stands for.",
    "keys": "The keys for the console's action of that name, with commas between them.",
    "secrets": "The only variable from which the secret of that name is read.",
}
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]{0,63}|[a-z_][a-z_]{0,31}")
_TOML_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
_TOML_ADVICE = {
    "Invalid value": "Put text in quotes. A switch is true or false.",
    "Cannot overwrite": "That key is set twice.",
    "Cannot declare": "That table is there twice.",
    "Invalid hex": "Write a path with backslashes in 'single quotes'.",
    "Unescaped": "Write a path with backslashes in 'single quotes'.",
}
# tomllib's time and memory grow with the square of a key's depth, and it recurses into brackets.
_TOO_DEEP = re.compile(
    r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){32}|(?:[\[{]\s*+){32}"""
)
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def user_file() -> Path:
    """The user's own settings file."""
    return user_config_path("seatrial") / "settings.toml"


@dataclass(frozen=True)
class _Entry:
    key: str
    value: object
    place: str
    folder: Path | None = None
    """What a relative path is relative to. Only entries from files have one."""
    text: str = ""
    """The whole of its file."""

    @property
    def source(self) -> str:
        if self.folder:
            return f"the file {self.place}"
        return COMMAND_LINE if self.place == "--set" else f"the variable {self.place}"


@dataclass
class Settings:
    """The value of every setting, and where each came from."""

    values: dict[str, Any]
    targets: dict[str, str] = field(default_factory=dict[str, str])
    secrets: dict[str, str] = field(default_factory=dict[str, str])
    """The variable that holds each secret."""
    keys: dict[str, str] = field(default_factory=dict[str, str])
    """The console's keys, by the name of what they do."""
    known_failures: list[KnownFailure] = field(default_factory=list[KnownFailure])
    warnings: list[str] = field(default_factory=list[str])
    sources: dict[str, str] = field(default_factory=dict[str, str])
    """Where each value that is not a default was set, such as "the variable SEATRIAL_TARGET"."""


def load_settings(from_packs: Sequence[Setting], overrides: Sequence[str] = ()) -> Settings:
    """Read every source in order. Raises `InputError`, which names the file and line."""
    known = {setting.key: setting for setting in (*GENERAL, *from_packs)}
    settings = Settings({key: setting.default for key, setting in known.items()})
    for entry in (
        *_from_file(user_file()),
        *_from_file(PROJECT_FILE),
        *_from_environment(known),
        *map(_from_flag, overrides),
    ):
        _apply(settings, known, entry)
    if (target := settings.values["target"]) not in settings.targets:
        alike = (name for name in settings.targets if name.casefold() == target.casefold())
        settings.values["target"] = next(alike, target)
    return settings


def out_folder_despite_errors(overrides: Sequence[str]) -> Path:
    """The `out` setting, from whichever of its sources can be read."""
    return Path(settings_despite_errors(["out"], overrides).values["out"])


def settings_despite_errors(keys: Sequence[str], overrides: Sequence[str]) -> Settings:
    """Some general settings, before the packs are loaded. `load_settings` reports any errors."""
    known = {setting.key: setting for setting in GENERAL if setting.key in keys}
    settings = Settings({key: setting.default for key, setting in known.items()})
    files = (_from_file(user_file()), _from_file(PROJECT_FILE))
    for source in (*files, _from_environment(known), map(_from_flag, overrides)):
        with suppress(InputError):
            for entry in source:
                if fold_key(entry.key) in keys:
                    _apply(settings, known, entry)
    return settings


def read_overrides(catalog: Catalog, overrides: Sequence[str]) -> RunSettings:
    """Just what these `--set` options say, with no default, file or variable."""
    known = {setting.key: setting for setting in (*GENERAL, *catalog.settings)}
    given = Settings({})
    for entry in map(_from_flag, overrides):
        _apply(given, known, entry)
    pass_env = given.values.get("pass_env", ())
    return RunSettings(settings=given.values, pass_env=pass_env, secret_variables=given.secrets)


def user_entries() -> dict[str, object]:
    """What the user's own file says, by dotted key, as it is written there."""
    return {entry.key: entry.value for entry in _from_file(user_file())}


def check_entries(from_packs: Sequence[Setting], entries: Mapping[str, object]) -> None:
    """Raise the `InputError` that loading a user's file with these entries would."""
    known = {setting.key: setting for setting in (*GENERAL, *from_packs)}
    for key, value in entries.items():
        _apply(Settings({}), known, _Entry(key, value, "Not saved", user_file().parent))


def known_failures_in(path: Path) -> list[KnownFailure]:
    """The `known_failures` entries of one file."""
    found = Settings({})
    for entry in _from_file(path):
        if fold_key(entry.key.partition(".")[0]) == known_failures.KEY:
            _apply(found, {}, entry)
    return found.known_failures


def add_known_failure(entry: KnownFailure, path: Path = PROJECT_FILE) -> None:
    """Add an entry to a settings file, which keeps its comments and its line ends.

    The file is created if need be. Raises `InputError`, and writes nothing, if the entry is bad.
    """
    if entry in known_failures_in(path):
        return
    old = read_text(path, limit=SIZE_LIMIT) if os.path.lexists(path) else ""
    text = known_failures.with_entry(old, entry, path)
    if "\r\n" in peek_text(path, SIZE_LIMIT):
        text = text.replace("\n", "\r\n")
    if len(text.encode()) > SIZE_LIMIT:
        raise InputError(f"Not saved: {path} would have over {SIZE_LIMIT:,} bytes.")
    try:
        replace_file(path, text)
    except OSError as error:
        raise InputError(f"Not saved: cannot write {path}: {error.strerror}.") from None


def _from_file(path: Path) -> Iterator[_Entry]:
    if not os.path.lexists(path):
        return
    text = read_text(path, limit=SIZE_LIMIT)
    entries = _parse(text, path)
    if str(entries.pop(_VERSION_KEY, SCHEMA_VERSION)) != str(SCHEMA_VERSION):
        raise InputError(
            f"{path}:{_line_of(text, _VERSION_KEY)}: this seatrial reads settings of "
            f"schema_version {SCHEMA_VERSION}, and this file is of another. Upgrade seatrial."
        )
    if past_limit := list(entries)[MOST_ENTRIES:]:
        line = _line_of(text, past_limit[0])
        raise InputError(f"{path}:{line}: a file can hold at most {MOST_ENTRIES} settings.")
    seen: set[str] = set()
    for keys, value in entries.items():
        place = f"{path}:{_line_of(text, keys)}"
        if (folded := fold_key(".".join(keys))) in seen:
            raise InputError(f"{place}: {folded} is set twice, in different spellings.")
        seen.add(folded)
        yield _Entry(".".join(keys), value, place, path.parent, text)


def _parse(text: str, path: Path) -> dict[tuple[str, ...], object]:
    if deep := _TOO_DEEP.search(text):
        line = text.count("\n", 0, deep.start()) + 1
        raise InputError(f"{path}:{line}: this is nested too deeply.")
    try:
        return dict(_flatten(tomllib.loads(text)))
    except RecursionError:
        raise InputError(f"{path}: this is nested too deeply.") from None
    except ValueError as error:
        cause, place = _TOML_PLACE.sub("", str(error)), _TOML_PLACE.search(str(error))
        line = (place and place[1]) or text.rstrip().count("\n") + 1
        advice = next((f" {v}" for k, v in _TOML_ADVICE.items() if cause.startswith(k)), "")
        raise InputError(f"{path}:{line}: this is not TOML: {cause}.{advice}") from None


def _flatten(table: Mapping[str, object]) -> Iterator[tuple[tuple[str, ...], object]]:
    for key, value in table.items():
        if isinstance(value, dict):
            for keys, inner in _flatten(cast(dict[str, object], value)):
                yield (key, *keys), inner
        else:
            yield (key,), value


def _line_of(text: str, keys: Sequence[str]) -> int:
    """tomllib keeps no positions, so each part of the key is looked for after the one before."""
    at = 0
    for key in keys:
        pattern = re.compile(rf"(?m)^[^#\n]*?(?<![\w-]){re.escape(key)}[\"']?\s*[=.\]]")
        if found := pattern.search(text, text.rfind("\n", 0, at) + 1):
            at = found.end() - 1
    return text.count("\n", 0, at) + 1


def _from_environment(known: Mapping[str, Setting]) -> Iterator[_Entry]:
    names = {f"SEATRIAL_{re.sub(r'[.-]', '_', key).upper()}": key for key in known}
    for name, key in (names | {_CONTEXT_DIR: "out"}).items():
        if value := os.environ.get(name):
            yield _Entry(key, value, name)


def _from_flag(text: str) -> _Entry:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError("--set takes KEY=VALUE, such as nemoclaw.checkout=DIR.")
    return _Entry(key.strip(), value, "--set")


def fold_key(key: str) -> str:
    """A key in the form by which keys are compared."""
    return key.casefold().replace("-", "_")


def _apply(settings: Settings, known: Mapping[str, Setting], entry: _Entry) -> None:
    if "\0" in str(entry.value):
        raise InputError(f"{entry.place}: {entry.key} holds a NUL character.")
    section, _, name = entry.key.partition(".")
    section = fold_key(section)
    if section == known_failures.KEY:
        value = None if name else entry.value
        settings.known_failures += known_failures.read_entries(value, entry.place, entry.text)
        return
    if section in _TABLES and name:
        if not isinstance(entry.value, str):
            raise InputError(f"{entry.place}: {entry.key} must be text in quotes.")
        if section == "targets":
            settings.targets[name] = entry.value.strip()
        elif section == "keys":
            settings.keys[fold_key(name)] = _key_names(entry.value)
        elif _VARIABLE.fullmatch(entry.value.strip()):
            settings.secrets[name] = entry.value.strip()
        else:
            raise InputError(
                f"{entry.place}: {entry.key} must name the variable that holds the secret, such "
                "as MY_TEST_KEY. Settings never hold the value."
            )
        return
    setting = next((known[key] for key in known if fold_key(key) == fold_key(entry.key)), None)
    if setting is not None:
        value = _convert(setting, entry)
        if setting.key == "packs":
            paths = cast(tuple[str, ...], value)
            value = tuple(_path(path, entry.folder, on_target=False) for path in paths)
        settings.values[setting.key] = value
        settings.sources[setting.key] = entry.source
        return
    sections = [*_TABLES, known_failures.KEY, *(fold_key(key.partition(".")[0]) for key in known)]
    if entry.folder and name and not get_close_matches(section, sections, cutoff=0.75):
        # A file may hold the settings of a pack that this command has not loaded.
        settings.warnings.append(f"{entry.place}: no loaded pack has the setting {entry.key}.")
        return
    hint = suggest(
        entry.key, [*known, known_failures.KEY, *(f"{table}.{name or 'NAME'}" for table in _TABLES)]
    )
    raise InputError(f"{entry.place}: there is no setting {entry.key}. {hint}")


def _key_names(text: str) -> str:
    """`Ctrl+G` is `ctrl+g`, but `N` and `n` are two keys."""
    keys = (key.strip() for key in text.split(","))
    return ",".join(key if len(key) == 1 else key.lower() for key in keys)


def _convert(setting: Setting, entry: _Entry) -> object:
    value = entry.value.strip() if isinstance(entry.value, str) else entry.value

    def refuse(wanted: str) -> InputError:
        return InputError(f"{entry.place}: {setting.key} must be {wanted}.")

    match setting.kind, value:
        case "flag", bool() | str() if str(value).casefold() in _FLAGS:
            return _FLAGS[str(value).casefold()]
        case "flag", _:
            raise refuse("true or false")
        case "number", 0 | "0" if setting.key == _SHRINK:
            return 0
        case "number", _ if number := _positive_number(value):
            return number
        case "number", _:
            raise refuse("a number above 0")
        case "attempts", _:
            if (number := _positive_number(value)) not in range(1, MAX_ATTEMPTS + 1):
                raise refuse(f"a whole number from 1 to {MAX_ATTEMPTS}")
            return number
        case "list", str():
            return tuple(filter(None, (word.strip() for word in value.split(","))))
        case "list", list() if all(isinstance(item, str) for item in cast(list[object], value)):
            return tuple(cast(list[str], value))
        case "list", _:
            raise refuse('a list of texts, such as ["a", "b"]')
        case _, "":
            return setting.default
        case "path" | "program", str() if setting.kind == "path" or "/" in value:
            return _path(value, entry.folder, on_target=setting not in GENERAL)
        case _, str() if choices := CHOICES.get(setting.key, setting.choices):
            if value.casefold() not in choices:
                raise refuse(" or ".join(choices))
            return value.casefold()
        case _, str():
            return value
        case _:
            raise refuse("text in quotes")


def _positive_number(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    if not (0 < number < math.inf):
        return None
    return int(number) if number.is_integer() else number


def _path(text: str, folder: Path | None, *, on_target: bool) -> str:
    if on_target and text.startswith("~"):
        return text  # whose home that is depends on the target
    path = (folder or Path()) / user_path(text)
    return str(path.absolute() if on_target else path)
