"""The actions that copy files and skills, and that manage OpenClaw's agents and sessions."""

import os
import shutil

from ...containers.permissions import is_locked
from ...core import Exit, NotSimulated, read_json, say, write_json
from ..calls import openshell
from ..sandbox import Sandbox


def upload(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> upload SOURCE FOLDER`"""
    openshell("sandbox", "upload", sandbox.name, *args)
    say("  ✓ Upload complete")


def download(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> download SOURCE FOLDER`"""
    openshell("sandbox", "download", sandbox.name, *args)
    say("  ✓ Download complete")


def skill(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> skill`"""
    folder = _unlocked_folder(sandbox)
    match args:
        case ["install"]:
            raise Exit("  Missing 1 required arg:\nskillPath", 2)
        case ["install", source]:
            openshell(
                "sandbox", "upload", sandbox.name, source, f"/sandbox/.{sandbox.agent}/skills"
            )
        case ["remove", name] if os.path.isdir(f"{folder}/skills/{os.path.basename(name)}"):
            shutil.rmtree(f"{folder}/skills/{os.path.basename(name)}")
        case _:
            raise Exit(f"  Skill '{args[-1]}' is not installed in sandbox '{sandbox.name}'.")
    say(f"  ✓ Skill {args[0]} done")


def agents(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> agents`"""
    if args == ["list"]:
        sandbox.require_ready()
        added = read_json(f"{sandbox.state_folder}/openclaw.json")["agents"].get("list", [])
        return say("\n- ".join(["Agents:", "main (default)", *(each["id"] for each in added)]))
    if args[:1] not in (["add"], ["delete"]):
        raise NotSimulated("`agents` except `list`, `add` and `delete`")
    config = read_json(file := f"{_unlocked_folder(sandbox)}/openclaw.json")
    names = [each["id"] for each in config["agents"].get("list", [])]
    if (args[1] in names) == (args[0] == "add"):
        raise Exit(f'Agent "{args[1]}" {"already exists" if args[1] in names else "not found"}.')
    config["agents"]["list"] = [{"id": name} for name in sorted({*names} ^ {args[1]})]
    write_json(file, config)
    say(f"Agent: {args[1]}")


def sessions(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> sessions`. Only the main session exists."""
    sandbox.require_ready()
    if args != ["reset", "main"]:
        raise Exit("  Cannot delete the main session (agent:main:main).")
    say("  Reset session 'agent:main:main'.")


def _unlocked_folder(sandbox: Sandbox) -> str:
    sandbox.require_ready()
    if is_locked(sandbox.container, f"/sandbox/.{sandbox.agent}/skills"):
        raise Exit("  Permission denied. Lower the shields first.")
    return sandbox.state_folder
