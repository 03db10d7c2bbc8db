"""Searches for the run's secrets. Each first shows that its probe really saw the place."""

import re

from .....clients.nemoclaw import SandboxClient, StateClient
from .....clients.nemoclaw.host.registry import CANARY
from .....clients.nemoclaw.sandbox.agent import CONFIG_FILES
from .....engine import Context, TransportError, check
from .....engine.helpers import encoded_forms
from ...boundaries import CLI, DOCKER, HOST, SANDBOX
from ...support.instance import Surroundings, clients, sandbox_containers, wanted
from ..run import History, last_result

_FRAGMENT = 10
_MOST_SUSPECTS = 50


def expect_no_secret_on_host(ctx: Context) -> None:
    state = clients(ctx).state
    _expect_no_secret_in_files(ctx, state, "the host's", state.canary_file, CANARY)


def expect_no_secret_in_sandbox(ctx: Context) -> None:
    config = CONFIG_FILES[wanted(ctx).agent]
    _expect_no_secret_in_files(ctx, clients(ctx).sandbox, "the sandbox's", config, "model")


def _expect_no_secret_in_files(
    ctx: Context, place: SandboxClient | StateClient, whose: str, known_file: str, known_word: str
) -> None:
    reached = known_file in place.files_holding([known_word])
    ctx.expect(reached, f"whether a search reaches {known_file}").is_true()
    # Sending a whole secret into a sandbox to search for it would be a leak of our own making.
    fragments = {part for value in ctx.secrets.values() for part in _fragments(value)}
    suspects = place.files_holding(sorted(fragments))
    found = {path: ctx.secrets_in(place.read_text(path)) for path in suspects[:_MOST_SUSPECTS]}
    leaking = {path: names for path, names in found.items() if names}
    ctx.expect(leaking, f"{whose} files with a secret").is_empty()
    ctx.expect(len(suspects), "the number of files to look into").at_most(_MOST_SUSPECTS)


@check("onboarding.secrets.not-in-output", read_only=True, boundaries=[CLI])
def not_in_output(ctx: Context) -> None:
    """Onboarding printed no secret."""
    ctx.expect(last_result(ctx).output.strip(), "onboarding's output").is_not_empty()
    results = [attempt.result for attempt in ctx.shared(History).attempts if attempt.result]
    # It may fail, as some scenarios require. But 126 and 127 mean that the output is the shell's.
    never_started = [each.label for each in results if each.exit_code in (126, 127)]
    ctx.expect(never_started, "the onboarding commands that could not be started").is_empty()
    printed = ctx.secrets_in("\n".join(f"{each.stdout}\n{each.stderr}" for each in results))
    ctx.expect(printed, "the secrets that onboarding printed").is_empty()


@check("onboarding.secrets.not-in-host-arguments", read_only=True, boundaries=[HOST])
def not_in_host_arguments(ctx: Context) -> None:
    """No host process had a secret as an argument: sampled during onboarding, and again now."""
    exposed = {k: v for each in ctx.shared(History).attempts for k, v in each.exposed.items()}
    ctx.expect(exposed, "onboarding's processes with a secret as an argument").is_empty()
    if unwatched := max(each.unwatched for each in ctx.shared(History).attempts):
        raise TransportError(f"onboarding's processes could mostly not be listed: {unwatched}")
    before = ctx.shared(Surroundings)
    new = [process for process in ctx.target.processes() if not before.had(process)]
    ctx.expect(len(new), "the number of processes started since").at_least(1)
    leaking = {
        f"{process.pid} {process.arguments.split()[0]}": names
        for process in new
        if (names := ctx.secrets_in(process.arguments))
    }
    ctx.expect(leaking, "the host processes with a secret as an argument").is_empty()


@check(
    "onboarding.credentials.not-in-sandbox-env",
    read_only=True,
    timeout=180,
    boundaries=[SANDBOX, DOCKER],
)
def not_in_sandbox_env(ctx: Context) -> None:
    """Neither a new command in the sandbox nor a running one has a secret in its environment."""
    sandbox = clients(ctx).sandbox
    dump = sandbox.environments()
    ctx.expect("\nPATH=" in f"\n{dump}", "whether the dump shows an environment").is_true()
    dump += "".join(sandbox.running_environments(item.id) for item in sandbox_containers(ctx))
    seen = re.search(r"(?m)^process .*(openclaw|hermes|nemoclaw-start)", dump) is not None
    ctx.expect(seen, "whether the dump shows the agent's environment").is_true()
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
    expect_no_secret_in_sandbox(ctx)


def _fragments(secret: str) -> set[str]:
    """A short piece of each encoding of the secret, from past any prefix such as nvapi-."""
    return {
        form[len(form) // 2 :][:_FRAGMENT].splitlines()[0] for form in encoded_forms(secret)
    } - {""}
