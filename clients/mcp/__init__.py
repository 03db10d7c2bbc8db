"""Starts an MCP server under test, records what it and a client say, and asks it with the SDK."""

from .recording import HttpRecording, Recording, Rules, Server, StdioRecording
from .traffic import Call, Traffic

__all__ = ["Call", "HttpRecording", "Recording", "Rules", "Server", "StdioRecording", "Traffic"]
