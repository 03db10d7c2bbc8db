"""Finds a second model to switch to."""

import re
from typing import NoReturn

from ....engine import Context
from .endpoints import OTHER_MODEL, ModelEndpoint
from .instance import choices_of
from .prompts import list_models

_NOT_FOR_CHAT = re.compile(r"(?i)embed|rerank|retriev|guard|reward|safety|whisper|tts|image")


def another_model(ctx: Context, current: str) -> str | None:
    """None if the provider has no other. The step must declare INFERENCE_PROBE."""
    if ctx.shared_if_any(ModelEndpoint):
        offered = [OTHER_MODEL, choices_of(ctx).model or OTHER_MODEL]
    else:
        offered = [model for model in list_models(ctx) if not _NOT_FOR_CHAT.search(model)]
        # A long list has retired models. The current one's maker is the likeliest to work.
        maker = current.partition("/")[0]
        offered.sort(key=lambda model: (not model.startswith(maker), "instruct" not in model))
    for model in offered:
        if model.removesuffix(":latest") != current.removesuffix(":latest"):
            return model
    return None


def block_for_one_model(ctx: Context) -> NoReturn:
    """Block a step that needs a second model."""
    ctx.block(
        "The provider lists no other chat model to switch to.",
        "Give it a second model, or use a scenario with seatrial's own endpoint.",
        code="no-second-model",
    )
