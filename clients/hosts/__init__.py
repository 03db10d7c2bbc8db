"""Drivers for agent hosts, one folder each. They run turns in a private profile."""

from .base import Host, HostOptions, PluginSettings, Route, TurnOutput
from .deepseek import DeepSeek
from .hermes import Hermes
from .install import Install, Unusable
from .openclaw import OpenClaw1, OpenClaw2
from .plugin import Plugin, find_plugin
from .probe import ProbePlugin
from .raven import Raven

HOSTS = {host.name: host for host in (OpenClaw1, OpenClaw2, Hermes, DeepSeek, Raven)}
"""The drivers, by the names that scenario IDs use."""

__all__ = [
    "HOSTS",
    "Host",
    "HostOptions",
    "Install",
    "Plugin",
    "PluginSettings",
    "ProbePlugin",
    "Route",
    "TurnOutput",
    "Unusable",
    "find_plugin",
]
