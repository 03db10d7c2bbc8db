"""Endpoints of ours that stand in for outside services, and record what really reaches them."""

from .model import ScriptedModel
from .recorder import Exchange, Recorder, Request, Response

__all__ = ["Exchange", "Recorder", "Request", "Response", "ScriptedModel"]
