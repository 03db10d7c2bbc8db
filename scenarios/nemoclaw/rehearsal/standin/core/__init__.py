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
from .product import AGENTS, KIMI_PLUGIN
from .world import fault, fault_once, since, version_of

__all__ = [
    "AGENTS",
    "KIMI_PLUGIN",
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
    "since",
    "split_command",
    "succeeds",
    "version_of",
    "warn",
    "write",
    "write_json",
]
