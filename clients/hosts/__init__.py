"""Drivers for agent hosts, one folder each. They run turns in a private profile."""

from .base import PLACEHOLDER_KEY, Host, McpServer, Route, Setup, TurnOutput
from .codex import Codex
from .deepseek import DeepSeek
from .gemini import GeminiCli
from .hermes import Hermes
from .install import Install, Unusable
from .openclaw import OpenClaw1, OpenClaw2
from .opencode import OpenCode
from .plugin import Plugin, find_plugin
from .plugin_host import PluginHost, PluginOptions, PluginSettings
from .probe import ProbePlugin
from .raven import Raven

HOSTS: dict[str, type[Host]] = {
    host.name: host
    for host in (OpenClaw1, OpenClaw2, Hermes, DeepSeek, Raven, OpenCode, Codex, GeminiCli)
}
"""The bundled drivers, by the names that scenario IDs use."""

PLUGIN_HOSTS = {name: host for name, host in HOSTS.items() if issubclass(host, PluginHost)}

__all__ = [
    "HOSTS",
    "PLACEHOLDER_KEY",
    "PLUGIN_HOSTS",
    "Host",
    "Install",
    "McpServer",
    "Plugin",
    "PluginHost",
    "PluginOptions",
    "PluginSettings",
    "ProbePlugin",
    "Route",
    "Setup",
    "TurnOutput",
    "Unusable",
    "find_plugin",
]
