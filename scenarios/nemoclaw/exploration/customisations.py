"""A user's own changes to a sandbox, which NemoClaw promises to keep when it remakes one."""

import json
import re
from collections.abc import Collection

from ....clients.nemoclaw import CONFIG_FILES
from ....clients.nemoclaw.host.presets import CustomPreset
from ....clients.nemoclaw.instance import HOST_ALIAS
from ....engine import Context, fixture, operation
from ..support.instance import choices_of, clients
from .commands import UP

_TIER_PRESET, _MAX_TOKENS = "pypi", 3001
_OWN_PRESET = CustomPreset("walk-own", HOST_ALIAS, {9: "/usr/bin/curl"})
_CHANGEABLE = {**UP, "shields": "unused"}


@fixture
def has_tier_preset(ctx: Context) -> bool:
    """Whether the first sandbox has the preset that a user removes. Some tiers lack it."""
    is_preset = choices_of(ctx).agent == "openclaw"  # Hermes has that rule in its own policy
    return is_preset and _TIER_PRESET in clients(ctx).gateway.network_rules()


def is_customised_rule(name: str) -> bool:
    """Whether the rule of this name comes and goes with the user's changes."""
    return name == _TIER_PRESET or _OWN_PRESET.name in name


def customised(ctx: Context, rules: Collection[str], config: str | None) -> str:
    """Whether the changes are in place. Without the agent's `config`, its tuning is left out."""
    found = {"the user's own preset": any(_OWN_PRESET.name in name for name in rules)}
    if has_tier_preset(ctx):
        found[f"the removal of {_TIER_PRESET}"] = _TIER_PRESET not in rules
    if config is not None and choices_of(ctx).agent == "openclaw":
        found["the model's tuning"] = bool(re.search(rf'"maxTokens": *{_MAX_TOKENS}\b', config))
    missing = [change for change, is_there in found.items() if not is_there]
    if len(missing) == len(found):
        return "no"
    return f"in part, without {' and '.join(missing)}" if missing else "yes"


@operation(
    "customise",
    needs={**_CHANGEABLE, "customised": "no"},
    effect={"customised": "yes"},
    seconds=25,
    is_set_up=True,
)
def user_customises(ctx: Context) -> None:
    """The user adds a preset from a file, removes one of the tier's, and tunes the model."""
    presets = clients(ctx).presets
    presets.add_custom(_OWN_PRESET, ctx.scratch()).succeeded()
    if has_tier_preset(ctx):
        presets.remove(_TIER_PRESET).succeeded()
    _set_max_tokens(ctx, _MAX_TOKENS)


@operation(
    "undo-customising",
    needs={**_CHANGEABLE, "customised": "yes"},
    effect={"customised": "no"},
    seconds=25,
    is_set_up=True,
)
def user_undoes_it(ctx: Context) -> None:
    """The user takes those changes back."""
    presets = clients(ctx).presets
    presets.remove(_OWN_PRESET.name).succeeded()
    if has_tier_preset(ctx):
        presets.add(_TIER_PRESET).succeeded()
    _set_max_tokens(ctx, 4096)  # NemoClaw's default


def _set_max_tokens(ctx: Context, tokens: int) -> None:
    if choices_of(ctx).agent == "openclaw":
        sandbox, file = clients(ctx).sandbox, CONFIG_FILES["openclaw"]
        config = json.loads(sandbox.read_texts([file])[file])
        for provider in config["models"]["providers"].values():
            for model in provider.get("models", []):
                model["maxTokens"] = tokens
        sandbox.write_text(file, json.dumps(config, indent=2))


OPERATIONS = [user_customises, user_undoes_it]
