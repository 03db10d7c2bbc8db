"""Searches for the run's secrets. Each first shows that its probe really saw the place."""

from ....clients.nemoclaw.agent import CONFIG_FILES
from ....engine import Context, check
from ....engine.secrets import encodings
from ..boundaries import CLI, HOST, SANDBOX
from ..instance import Surroundings, clients, wanted
from ..onboard import onboarding_result

_FRAGMENT = 8
_IN_EVERY_CONFIG = "model"
_MOST_SUSPECTS = 50


def secrets_in_host_files(ctx: Context) -> dict[str, list[str]]:
    """Which of NemoClaw's own files on the host hold which secrets."""
    files = clients(ctx).state.files()
    ctx.expect(files, "NemoClaw's files on the host").is_not_empty()
    found = {path: ctx.secrets_in(ctx.target.read_text(path) or "") for path in files}
    return {path: names for path, names in found.items() if names}


@check("onboarding.secrets.not-in-output", read_only=True, boundaries=[CLI])
def not_in_output(ctx: Context) -> None:
    """Onboarding printed no secret."""
    output = onboarding_result(ctx).output
    ctx.expect(output.strip(), "onboarding's output").is_not_empty()
    ctx.expect(ctx.secrets_in(output), "the secrets that onboarding printed").is_empty()


@check("onboarding.secrets.not-in-host-arguments", read_only=True, boundaries=[HOST])
def not_in_host_arguments(ctx: Context) -> None:
    """No process that has started on the host since the run began has a secret as an argument."""
    before = ctx.shared(Surroundings).processes
    new = [p for p in ctx.target.processes() if (p.pid, p.arguments) not in before]
    ctx.expect(len(new), "the number of processes started since").at_least(1)
    leaking = {
        f"{process.pid} {process.arguments.split()[0]}": names
        for process in new
        if (names := ctx.secrets_in(process.arguments))
    }
    ctx.expect(leaking, "the host processes with a secret as an argument").is_empty()


@check(
    "onboarding.credentials.not-in-sandbox-env", read_only=True, timeout=90, boundaries=[SANDBOX]
)
def not_in_sandbox_env(ctx: Context) -> None:
    """No environment in the sandbox holds a secret."""
    dump = clients(ctx).sandbox.environments()
    ctx.expect("\nPATH=" in f"\n{dump}", "whether the dump shows an environment").is_true()
    ctx.expect(ctx.secrets_in(dump), "the secrets in the sandbox's environment").is_empty()


@check(
    "onboarding.secrets.not-in-sandbox-arguments", read_only=True, timeout=90, boundaries=[SANDBOX]
)
def not_in_sandbox_arguments(ctx: Context) -> None:
    """No process in the sandbox has a secret as an argument."""
    dump = clients(ctx).sandbox.process_arguments()
    seen = any(word in dump for word in ("openclaw", "hermes", "nemoclaw-start"))
    ctx.expect(seen, "whether the dump shows the agent's processes").is_true()
    ctx.expect(ctx.secrets_in(dump), "the secrets in the sandbox's process arguments").is_empty()


@check("onboarding.secrets.not-in-sandbox-files", read_only=True, timeout=600, boundaries=[SANDBOX])
def not_in_sandbox_files(ctx: Context) -> None:
    """No file that the agent can read under /sandbox or /tmp holds a secret."""
    sandbox = clients(ctx).sandbox
    config = CONFIG_FILES[wanted(ctx).agent]
    ctx.expect(
        config in sandbox.files_holding([_IN_EVERY_CONFIG]),
        "whether a search reaches the agent's config",
    ).is_true()
    # Sending a whole secret in to search for it would be a leak of our own making.
    fragments = {part for value in ctx.secrets.values() for part in _fragments(value)}
    suspects = sandbox.files_holding(sorted(fragments))
    found = {path: ctx.secrets_in(sandbox.read_text(path)) for path in suspects[:_MOST_SUSPECTS]}
    leaking = {path: names for path, names in found.items() if names}
    ctx.expect(leaking, "the sandbox's files with a secret").is_empty()
    ctx.expect(len(suspects), "the number of files to look into").at_most(_MOST_SUSPECTS)


def _fragments(secret: str) -> set[str]:
    """A short piece of each encoding of the secret, from past any prefix such as nvapi-."""
    return {form[len(form) // 2 :][:_FRAGMENT].splitlines()[0] for form in encodings(secret)} - {""}
