"""Mocks of outside services and a proxy for models, which record the requests that reach them."""

from .conversation import Conversation
from .forwarder import Forwarder
from .messages import Answer, Message, Prompt, Tool, ToolCall
from .proxy import ModelProxy
from .recorder import Exchange, Recorder, Request, Response
from .scripted_agent import QuotingModel
from .scripted_models import ScriptedModel

__all__ = [
    "Answer",
    "Conversation",
    "Exchange",
    "Forwarder",
    "Message",
    "ModelProxy",
    "Prompt",
    "QuotingModel",
    "Recorder",
    "Request",
    "Response",
    "ScriptedModel",
    "Tool",
    "ToolCall",
]
