"""The public YAML reader, for packs with manifests. It is apart because PyYAML is slow to load."""

from .files.yaml_document import KeyPath, Value, YamlDocument, read_yaml

__all__ = ["KeyPath", "Value", "YamlDocument", "read_yaml"]
