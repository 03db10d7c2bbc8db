"""Drivers for agent hosts. Each runs turns in a profile of its own, and never the operator's."""

from .base import Host, Options, Output, PluginSettings, Route
from .deepseek import DeepSeek
from .hermes import Hermes
from .install import Install, Unusable
from .openclaw import OpenClaw1, OpenClaw2
from .plugin import Plugin, find_plugin
from .probe import Probe
from .raven import Raven

HOSTS: dict[str, type[Host]] = {
    host.name: host for host in (OpenClaw1, OpenClaw2, Hermes, DeepSeek, Raven)
}

__all__ = [
    "HOSTS",
    "Host",
    "Install",
    "Options",
    "Output",
    "Plugin",
    "PluginSettings",
    "Probe",
    "Route",
    "Unusable",
    "find_plugin",
]
