"""Faults that the inference suites must catch."""

from .....engine import Alteration
from .places import KEY_FREE, altered, on, played

FAULTS = [
    *played(
        on(),
        "suite.cloud-inference",
        """
        models-list-empty: inference.local lists no models.
        model-echoes-prompt: The model repeats the prompt instead of answering it.
        """,
    ),
    *played(
        on(KEY_FREE),
        "suite.openai-compatible-inference",
        """
        route-skips-endpoint: Another provider answers in place of the chosen endpoint.
        """,
    ),
    altered(
        "registry-has-other-endpoint",
        "The registry names another endpoint.",
        on(KEY_FREE),
        "suite.openai-compatible-inference",
        Alteration("sandboxes.json", "/v1", "/v2"),
    ),
]
