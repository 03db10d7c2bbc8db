"""What the user's settings say about how steps run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """The settings that reach a scenario's steps."""

    settings: Mapping[str, object] = field(default_factory=dict[str, object])
    unknown_settings: frozenset[str] = frozenset()
    """The keys whose values an earlier run did not record. A step that asks for one ends."""
    pass_env: Sequence[str] = ()
    secret_variables: Mapping[str, str] = field(default_factory=dict[str, str])
    cleanup_deadline: float = 900
