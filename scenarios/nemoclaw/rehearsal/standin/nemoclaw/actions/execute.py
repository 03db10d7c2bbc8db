"""Runs a command, the agent or a shell in a sandbox."""

import os
import shlex

from ...containers.execute import execute
from ...containers.permissions import sandbox_path
from ...core import Exit, fault, split_command
from ..sandbox import Sandbox
from ..usage import parse_flags


def run_in_sandbox(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> exec`"""
    args, command = split_command(args)
    flags = parse_flags(args, "--workdir= --timeout= --stdin --no-tty")
    if not (sandbox.live and sandbox.live["summary"]["phase"] == "Ready"):
        raise Exit(f"  Sandbox '{sandbox.name}' is not ready.")
    container = sandbox.container
    if fault("config-folder-closed-to-group"):  # the real command repairs the config's modes
        container.update({"repaired": True})
    if fault("exec-arguments-reach-shell"):
        command = ["sh", "-c", " ".join([*command[:2], f"'{command[2]}'", *command[3:]])]
    if (folder := flags.get("--workdir")) and not fault("exec-ignores-workdir"):
        if not os.path.isdir(container.fs + sandbox_path(folder)):
            raise Exit(f"error: --workdir: {folder} does not exist inside the sandbox")
        command = ["sh", "-c", 'cd "$0" && exec "$@"', folder, *command]
    if "--stdin" not in flags or fault("exec-drops-stdin"):
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    timeout = flags.number("--timeout", 0)
    if timeout and fault("exec-timeout-waits"):
        execute(container, command, 0)
        raise Exit(status=124)
    raise Exit(status=execute(container, command, timeout))


def message_agent(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> agent`"""
    if sandbox.agent != "openclaw":
        raise Exit("  Hermes has no such command. Use its API inside the sandbox.")
    command = ["openclaw", "agent", *args]
    if fault("agent-action-skips-gateway"):
        command.insert(2, "--local")
    if fault("message-text-reaches-shell"):
        command = ["sh", "-c", f'{shlex.join(command[:-1])} "{command[-1]}"']
    run_in_sandbox(sandbox, ["--", *command])


def connect(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> connect`"""
    parse_flags(args, "")
    sandbox.ensure_gateway()
    container = sandbox.container
    if container.status != "running":
        raise Exit(f"  Sandbox '{sandbox.name}' is not running.")
    if container.record.get("handshake") == "stale":
        container.log("SSH:OPEN [MED] DENIED handshake verification failed")
        raise Exit("kex_exchange_identification: Connection closed by remote host", 255)
    sandbox.ensure_agent()
    if fault("connect-input-reaches-shell"):
        raise Exit(status=execute(container, ["sh", "-c", 'eval "echo \\"$(cat)\\"" | sh'], 0))
    # With -v the shell repeats what is typed, as a terminal does.
    raise Exit(status=execute(container, ["sh", "-v"], 0))
