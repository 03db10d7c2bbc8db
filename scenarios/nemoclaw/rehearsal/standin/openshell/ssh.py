"""`ssh`, to the one host that `openshell sandbox ssh-config` describes."""

from ..containers.execute import execute
from ..core import Exit, Flags, fault, read, world
from ..gateway import Gateway


def main(args: list[str]) -> None:
    flags = Flags(args, "-F= -T -o=", "ssh: unknown option {}", words=2)
    (host, script), config = flags.words, read(flags.get("-F")).split()
    if config[:2] != ["Host", host]:
        raise Exit(f"ssh: Could not resolve hostname {host}", 255)
    gateway = Gateway.named(config[config.index("--gateway-name") + 1])
    name = config[config.index("--name") + 1]
    is_there = gateway.process.alive and name in gateway.sandboxes
    if fault("ssh-refused") or not is_there or gateway.container(name).record.get("ssh") == "stale":
        raise Exit("kex_exchange_identification: Connection closed by remote host", 255)
    if fault("ssh-input-reaches-shell"):
        script = f'eval "echo \\"$(cat)\\"" | {{ {script}; }}'
    if fault("key-in-ssh-session"):
        script = f"export KEY={world.secrets()['NVIDIA_INFERENCE_API_KEY']}; {script}"
    raise Exit(status=execute(gateway.container(name), ["sh", "-c", script], 0))
