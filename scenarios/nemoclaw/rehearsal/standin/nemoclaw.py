"""The `nemoclaw` command. Its launcher passes its version first."""

from .world import NotPlayed, World, part, say

RESERVED = "list credentials status sandbox host inference debug update uninstall"


def main(world: World, args: list[str]) -> None:
    world.version, *args = args
    if world.fault("does-nothing"):
        return
    match args:
        case ["--version" | "-v"]:
            replaced = world.fault("cli-replaced") and not world.fault_once("cli-replaced")
            say(f"nemoclaw v{'0.0.9' if replaced else world.version}")
        case [] | ["--help" | "-h" | "help"]:
            from . import usage

            usage.show(world)
        case [word, *rest] if command := part("commands", word):
            command.main(world, rest)
        case [name, *rest] if name not in RESERVED.split():
            from .sandbox import Sandbox

            sandbox = Sandbox(world, name)
            if not (rest and (verb := part("verbs", rest[0]))):
                raise NotPlayed(f"`nemoclaw <name> {' '.join(rest)}`")
            verb.main(sandbox, rest[1:])
        case _:
            raise NotPlayed(f"`nemoclaw {' '.join(args)}`")
