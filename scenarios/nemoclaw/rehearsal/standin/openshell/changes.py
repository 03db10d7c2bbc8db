"""The `openshell` commands that create, copy and connect things."""

import os
import shutil

from ..containers import Container
from ..containers.permissions import may_write, sandbox_path
from ..core import Flags, getenv, say, world, write
from ..core.daemon import listen
from ..gateway import Gateway
from ..gateway.policy import compose
from .errors import openshell_error, ready_container


def create_sandbox(gateway: Gateway, flags: Flags) -> None:
    """`openshell sandbox create`. The container is empty until NemoClaw has filled it."""
    name = flags.get("--name")
    if name in gateway.sandboxes:
        raise openshell_error(f"sandbox '{name}' already exists")
    gateway.add_sandbox(name, Container(), compose(flags.get("--from"), []))
    say(f"Created sandbox: {name}")


def create_provider(gateway: Gateway, flags: Flags) -> None:
    """`openshell provider create`, which also replaces one. The value comes from the variable."""
    variable = flags.get("--credential")
    gateway.add_provider(flags.get("--name"), flags.get("--type"), variable, getenv(variable))


def update_provider(gateway: Gateway, flags: Flags) -> None:
    """`openshell provider update`"""
    provider = gateway.state["providers"][flags.words[0]]
    write(world.path("vault", provider["id"]), getenv(flags.get("--credential")))


def delete_provider(gateway: Gateway, flags: Flags) -> None:
    """`openshell provider delete`"""
    if gateway.state["providers"].pop(flags.words[0], None) is None:
        raise openshell_error(f"provider '{flags.words[0]}' not found")
    gateway.save()


def set_route(gateway: Gateway, flags: Flags) -> None:
    """`openshell inference set`"""
    gateway.state["route"] = {"provider": flags.get("--provider"), "model": flags.get("--model")}
    gateway.save()


def start_forward(gateway: Gateway, flags: Flags) -> None:
    """`openshell forward start --background PORT NAME`"""
    port, name = flags.words
    ready_container(gateway, name).forward(int(port)).start(listen(int(port)), name)


def upload(gateway: Gateway, flags: Flags) -> None:
    """`openshell sandbox upload NAME SOURCE FOLDER`"""
    name, source, folder = flags.words
    container = ready_container(gateway, name)
    place = f"{sandbox_path(folder)}/{os.path.basename(source.rstrip('/'))}"
    if not may_write(container, place):
        raise openshell_error(f"tar: {place}: Cannot open: Permission denied")
    _copy(source, container.fs + place)


def download(gateway: Gateway, flags: Flags) -> None:
    """`openshell sandbox download NAME SOURCE FOLDER`"""
    name, source, folder = flags.words
    found = ready_container(gateway, name).fs + sandbox_path(source)
    _copy(found, f"{folder}/{os.path.basename(found)}")


def _copy(source: str, place: str) -> None:
    os.makedirs(os.path.dirname(place), exist_ok=True)
    if os.path.isdir(source):
        shutil.copytree(source, place, dirs_exist_ok=True)
    else:
        shutil.copy(source, place)
