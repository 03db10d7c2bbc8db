"""The requirements, proxy port and proxy token of a scenario that uses a local Ollama."""

import secrets

from ....clients.nemoclaw.gateway.ollama import PORT_VARIABLE
from ....engine import Context, requirement
from ..boundaries import DOCKER, HOST
from .instance import clients
from .user_install import protected_installs

TOKEN = "NEMOCLAW_OLLAMA_PROXY_TOKEN"


@requirement("requires.ollama.installed", boundaries=[HOST])
def ollama_installed(ctx: Context) -> None:
    """Ollama is installed. Onboarding starts it if need be, and pulls a model."""
    if ctx.target.which("ollama") is None:
        remedy = "Install Ollama, and put it on PATH."
        ctx.block("There is no ollama on the target.", remedy, code="no-ollama")


@requirement("requires.ollama.unshared", boundaries=[HOST, DOCKER])
def ollama_unshared(ctx: Context) -> None:
    """The user has no NemoClaw that relies on Ollama, which onboarding reconfigures."""
    remedy = f"If this machine's own install may be disturbed, add --disposable {ctx.target_name}."
    if found := protected_installs(ctx, remedy):
        reason = (
            "A machine has one Ollama service, and NemoClaw one proxy token for it, so a run "
            f"cannot be kept apart from this machine's own NemoClaw ({found})."
        )
        ctx.block(reason, remedy, code="operator-install")


def ollama_env(ctx: Context) -> dict[str, str]:
    """Variables for onboarding. The first call also chooses the proxy's port and its token."""
    if not ctx.is_planted(TOKEN):
        # Every later command needs the port too: the product refuses one that names another.
        ctx.set_env(**{PORT_VARIABLE: str(ctx.target.free_ports(1)[0])})
        # The product keeps a token that it finds. One that it generated could be printed before
        # we can redact it. The mode is loose so that a check can see the product tighten it.
        ctx.plant_secret(TOKEN, token := secrets.token_hex(24))
        ctx.target.write_file(clients(ctx).ollama.token_file, f"{token}\n".encode(), mode=0o640)
    return {PORT_VARIABLE: ctx.target.environment[PORT_VARIABLE]}


def proxy_token(ctx: Context) -> str:
    """The planted token. Fails if NemoClaw replaced it, since leak searches rely on it."""
    ctx.conceal(stored := clients(ctx).ollama.token())
    kept = stored == ctx.secret(TOKEN)
    ctx.expect(kept, "whether the product kept the existing proxy token").is_true()
    return stored
