"""The protocols in which agents talk to models. Each reads and writes the neutral messages."""

from ..recorder import Request
from .anthropic import AnthropicMessages
from .base import Protocol
from .chat import ChatCompletions
from .gemini import Gemini
from .responses import Responses

__all__ = ["CHAT_COMPLETIONS", "PROTOCOLS", "Protocol", "protocol_of"]

CHAT_COMPLETIONS = ChatCompletions()
PROTOCOLS = (CHAT_COMPLETIONS, Responses(), AnthropicMessages(), Gemini())


def protocol_of(request: Request) -> Protocol:
    """Return the protocol that a request speaks. One of the `PROTOCOLS` must serve it."""
    return next(protocol for protocol in PROTOCOLS if protocol.serves(request))
