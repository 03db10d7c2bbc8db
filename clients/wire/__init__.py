"""Mocks of outside services and a proxy for models, which record the requests that reach them."""

from .conversation import Conversation
from .forwarder import Forwarder
from .proxy import ModelProxy
from .recorder import Exchange, Recorder, Request, Response
from .scripted_models import QuotingModel, ScriptedModel

__all__ = [
    "Conversation",
    "Exchange",
    "Forwarder",
    "ModelProxy",
    "QuotingModel",
    "Recorder",
    "Request",
    "Response",
    "ScriptedModel",
]
