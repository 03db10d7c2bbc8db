"""Suites that check that models answer through the chosen route."""

from .cloud import CLOUD_INFERENCE
from .compatible import COMPATIBLE_INFERENCE
from .kimi import KIMI_COMPATIBILITY
from .ollama import LOCAL_OLLAMA, OLLAMA_PROXY
from .routing import INFERENCE_ROUTING
from .switch import INFERENCE_SWITCH

SUITES = [
    *(CLOUD_INFERENCE, COMPATIBLE_INFERENCE, INFERENCE_ROUTING, INFERENCE_SWITCH),
    *(KIMI_COMPATIBILITY, LOCAL_OLLAMA, OLLAMA_PROXY),
]
