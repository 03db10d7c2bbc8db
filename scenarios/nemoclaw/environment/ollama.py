"""What a scenario on a local Ollama needs, and keeps apart from the operator's."""

import secrets

from ....clients.nemoclaw.gateway.ollama import PORT_VARIABLE, OllamaClient
from ....engine import Context, Step, TargetError, requirement
from ..boundaries import DOCKER, HOST
from ..support.instance import clients
from .requirements import signs_of_an_install

TOKEN = "NEMOCLAW_OLLAMA_PROXY_TOKEN"


@requirement("requires.ollama.installed", boundaries=[HOST])
def ollama_installed(ctx: Context) -> None:
    """Ollama is installed. Onboarding starts it if need be, and pulls a model."""
    if ctx.target.which("ollama") is None:
        remedy = "Install Ollama, and put it on PATH."
        ctx.block("There is no ollama on the target.", remedy, code="no-ollama")


@requirement("requires.ollama.unshared", boundaries=[HOST, DOCKER])
def ollama_unshared(ctx: Context) -> None:
    """No NemoClaw of the operator's relies on the Ollama service, which onboarding reconfigures."""
    if ctx.disposable:
        return
    remedy = f"If this machine's own install may be disturbed, add --disposable {ctx.target_name}."
    try:
        found = signs_of_an_install(ctx)
    except TargetError as error:
        reason = f"Cannot tell whether NemoClaw is installed here: {error}."
        ctx.block(reason, remedy, code="operator-install")
    if found:
        reason = (
            "A machine has one Ollama service, and NemoClaw one proxy token for it, so a run "
            f"cannot be kept apart from this machine's own NemoClaw ({', '.join(found)})."
        )
        ctx.block(reason, remedy, code="operator-install")


REQUIREMENTS: tuple[Step, ...] = (ollama_installed, ollama_unshared)


def ollama(ctx: Context) -> OllamaClient:
    return OllamaClient(ctx.target, clients(ctx).instance)


def ollama_env(ctx: Context) -> dict[str, str]:
    """Variables for onboarding. The first call also chooses the proxy's port and its token."""
    if not ctx.is_planted(TOKEN):
        # Every later command needs the port too: the product refuses one that names another.
        ctx.set_env(**{PORT_VARIABLE: str(ctx.target.free_ports(1)[0])})
        # The product keeps a token that it finds. One of its own making could be printed before
        # we knew it. The mode is loose so that tightening it is the product's work.
        ctx.plant_secret(TOKEN, token := secrets.token_hex(24))
        ctx.target.write_file(ollama(ctx).token_file, f"{token}\n".encode(), mode=0o640)
    return {PORT_VARIABLE: ctx.target.environment[PORT_VARIABLE]}


def proxy_token(ctx: Context) -> str:
    """The planted token. Had the product replaced it, searches would seek the wrong one."""
    ctx.conceal(stored := ollama(ctx).token())
    kept = stored == ctx.secret(TOKEN)
    ctx.expect(kept, "whether the product kept the proxy token that it found").is_true()
    return stored
