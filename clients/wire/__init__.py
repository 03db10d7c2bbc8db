"""Endpoints of ours that stand in for outside services, and record what really reaches them."""

from .conversation import Conversation
from .forwarder import Forwarder
from .model import ScriptedModel
from .proxy import ModelProxy
from .quoting import QuotingModel
from .recorder import Exchange, Recorder, Request, Response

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
