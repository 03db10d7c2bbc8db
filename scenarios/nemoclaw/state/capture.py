"""A capture of an instance's state, and its JSON file."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from ....engine import InputError, Json
from ....engine.helpers import read_text, require_version
from .normalisation import hidden

SCHEMA_VERSION = 1
KIND = "NemoClawState"
SIZE_LIMIT = 32 * 2**20

PARTS = (
    *("programs", "sandbox", "image", "inference", "route", "presets", "policy", "channels"),
    *("credentials", "config", "files"),
)

Facts = dict[str, str]


@dataclass(frozen=True)
class Capture:
    """The facts of one sandbox at one time, by part. `take_capture` makes one."""

    sandbox: str
    taken: str
    target: str
    parts: dict[str, Facts]
    """The parts that were read. One without facts was seen to be empty."""
    unread: dict[str, str]
    """Why each other part could not be read."""

    def why_unknown(self, part: str) -> str:
        """Why the part is missing, or an empty string if it was read."""
        return "" if part in self.parts else self.unread.get(part) or "it was not captured"

    @property
    def unknown(self) -> dict[str, str]:
        """Why each missing part is missing."""
        return {part: why for part in PARTS if (why := self.why_unknown(part))}

    def redacted(self, redact: Callable[[str], str]) -> "Capture":
        """A copy with fingerprints for private texts, so that different ones still differ."""

        def safe(text: str) -> str:
            return text if redact(text) == text else hidden(text)

        parts = {
            part: {safe(name): safe(value) for name, value in facts.items()}
            for part, facts in self.parts.items()
        }
        return replace(self, parts=parts, unread={k: redact(v) for k, v in self.unread.items()})

    def document(self) -> Json:
        """A capture is saved as JSON with a `schema_version`, and with the sandbox's `parts`.

        Each part has its `facts`, or else `unknown` with the reason why it could not be read.

        - `programs` has the versions of `nemoclaw` and `openshell`.
        - `sandbox`, `inference` and `channels` have what NemoClaw's registry records.
        - `image` has the ID and the tag of the sandbox's image.
        - `route`, `policy` and `credentials` have what the gateway uses, without any key's value.
        - `presets` has the policy presets, from the registry or else from the gateway.
        - `config` has each setting of the agent, and the names in its `.env`.
        - `files` has the SHA-256 of each file in `workspace`, `workspace-*`, `memories`, `skills`
          and `hooks`, outside `.git`, `node_modules` and `__pycache__`.

        A part with more than 50,000 files or settings is unknown. Values that change by themselves
        are left out, such as times, container IDs, and OpenClaw's `meta`, `wizard` and
        `workspace-attestations`.

        Text from the agent's configuration is shown only under a few keys, such as `model` and
        `baseUrl`. Other text becomes a fingerprint, so that a change still shows. A value of under
        24 characters under a key such as `password` gets no fingerprint, because it could be
        guessed from one.
        """
        return {
            "schema_version": SCHEMA_VERSION,
            "kind": KIND,
            "sandbox": self.sandbox,
            "taken": self.taken,
            "target": self.target,
            "parts": {
                part: {"facts": self.parts[part]}
                if part in self.parts
                else {"unknown": self.why_unknown(part)}
                for part in PARTS
            },
        }


def read_capture(path: Path) -> Capture:
    """Read and validate a capture file. Raises `InputError`."""

    def without_repeats(pairs: list[tuple[str, object]]) -> Json:
        if len(members := dict(pairs)) != len(pairs):
            raise InputError(f"{path}: a key is there twice, so this capture has been damaged.")
        return members

    advice = "`seatrial state capture -o FILE` makes one."
    text = read_text(path, limit=SIZE_LIMIT)
    try:
        data = json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        cause = f"this is not JSON ({error.msg}), so it is no capture."
        raise InputError(f"{path}:{error.lineno}: {cause} {advice}") from None
    except (ValueError, RecursionError):
        data = None
    document = cast(Json, data) if isinstance(data, dict) else {}
    if str(document.get("kind")).casefold() != KIND.casefold():
        raise InputError(f"{path}:1: its kind is not {KIND}, so it is no capture. {advice}")
    require_version(path, document.get("schema_version"), SCHEMA_VERSION)
    return _capture(document, path)


def _capture(document: Json, path: Path) -> Capture:
    def members(value: object, place: str) -> Json:
        if not isinstance(value, dict):
            raise InputError(f"{path}: {place}: must be an object.")
        return cast(Json, value)

    def text(value: object, place: str) -> str:
        if not isinstance(value, str):
            raise InputError(f"{path}: {place}: must be text.")
        return value

    sandbox, taken, target = (text(document.get(k), k) for k in ("sandbox", "taken", "target"))
    capture = Capture(sandbox, taken, target, {}, {})
    for part, content in members(document.get("parts"), "parts").items():
        place = f"parts.{part[:40]}"
        if part not in PARTS:
            raise InputError(f"{path}: {place}: there is no such part.")
        if "unknown" in members(content, place):
            capture.unread[part] = text(content["unknown"], f"{place}.unknown")
        else:
            facts = members(content.get("facts"), f"{place}.facts")
            capture.parts[part] = {k: text(v, f"each of {place}.facts") for k, v in facts.items()}
    return capture
