"""What OpenClaw's config says for a particular model."""

from .world import Json, World

KIMI = "moonshotai/kimi-k2.6"
KIMI_PLUGIN = "nemoclaw-kimi-inference-compat"


def tune_for_model(world: World, config: Json, model: str) -> None:
    """Changes `config`."""
    if model != KIMI:
        return
    if not world.fault("kimi-compat-missing"):
        config["models"]["providers"]["inference"]["models"][0]["compat"] = {
            "supportsStore": False,
            "requiresStringContent": True,
            "maxTokensField": "max_tokens",
            "requiresToolResultName": True,
        }
    config.setdefault("tools", {})["toolSearch"] = False
    entries = config.setdefault("plugins", {}).setdefault("entries", {})
    entries[KIMI_PLUGIN] = {"enabled": not world.fault("kimi-plugin-disabled")}
