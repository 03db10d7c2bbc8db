"""What every fake program needs: its rehearsal, files, flags, output and daemons."""

from .files import Json, link, list_folder, new_id, now, read, read_json, write, write_json
from .flags import Flags, split_command
from .process import (
    Exit,
    NotSimulated,
    getenv,
    getenv_port,
    home,
    load_function,
    locale_variables,
    run_captured,
    say,
    say_json,
    succeeds,
    warn,
)
from .product import AGENT_VERSIONS, AGENTS, KIMI_PLUGIN, NEMOCLAW_VERSION, OPENSHELL_VERSION
from .world import fault, fault_once

__all__ = [
    "AGENTS",
    "AGENT_VERSIONS",
    "KIMI_PLUGIN",
    "NEMOCLAW_VERSION",
    "OPENSHELL_VERSION",
    "Exit",
    "Flags",
    "Json",
    "NotSimulated",
    "fault",
    "fault_once",
    "getenv",
    "getenv_port",
    "home",
    "link",
    "list_folder",
    "load_function",
    "locale_variables",
    "new_id",
    "now",
    "read",
    "read_json",
    "run_captured",
    "say",
    "say_json",
    "split_command",
    "succeeds",
    "warn",
    "write",
    "write_json",
]
