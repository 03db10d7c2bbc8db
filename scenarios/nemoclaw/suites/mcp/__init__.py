"""The suite for MCP servers that NemoClaw connects to a sandbox, which it calls bridges."""

from .bridge import MCP

SUITES = [MCP]
