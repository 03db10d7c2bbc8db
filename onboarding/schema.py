"""The JSON Schema of manifests, for editors. It is made from the models."""

from typing import Any

from .loader import PROFILES
from .manifest import Manifest
from .names import SETUP_NAMES

Json = dict[str, Any]

_NULL = {"type": "null"}


def manifest_schema() -> Json:
    """Build the schema. A file may inherit any key, and remove one by giving it no value."""
    generated = Manifest.model_json_schema(by_alias=True)
    sections: Json = generated.pop("$defs")
    required = _required(generated, sections)
    for section in (generated, *sections.values()):
        section.pop("required", None)
        section["properties"] = {k: _removable(v) for k, v in section["properties"].items()}
    for key, meanings in SETUP_NAMES.items():
        sections["Setup"]["properties"][key]["anyOf"].append({"enum": list(meanings)})
    extends = {
        "type": "string",
        "description": "A path, relative to this file, or the name of a bundled profile.",
        "examples": sorted(profile.stem for profile in PROFILES.glob("*.yaml")),
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **generated,
        "title": "NemoClawInstance",
        "properties": {"extends": _removable(extends), **generated["properties"]},
        "if": {"required": ["extends"], "properties": {"extends": {"type": "string"}}},
        "else": required,
        "$defs": sections,
    }


def _required(section: Json, sections: Json) -> Json:
    """What a file must say if it extends none."""
    if "$ref" in section:
        section = sections[section["$ref"].rpartition("/")[2]]
    rule: Json = {"not": _NULL}
    if keys := section.get("required"):
        inner = {key: _required(section["properties"][key], sections) for key in keys}
        rule |= {"required": keys, "properties": inner}
    return rule


def _removable(key: Json) -> Json:
    notes = {"description": key["description"]} if "description" in key else {}
    if isinstance(key.get("default"), str):
        notes["default"] = key["default"]
    own = {k: v for k, v in key.items() if k not in ("description", "default", "title")}
    kinds = [kind for kind in own.get("anyOf", [own]) if kind != _NULL]
    return {**notes, "anyOf": [*kinds, _NULL]}
