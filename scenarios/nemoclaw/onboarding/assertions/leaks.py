"""Searches for the run's secrets. Each search first proves that it can see the place."""

import re

from .....clients.nemoclaw import CONFIG_FILES
from .....clients.nemoclaw.host.registry import CANARY, StateClient
from .....clients.nemoclaw.sandbox.client import SandboxClient
from .....clients.targets import DockerEngine
from .....engine import Context, TransportError, check
from .....engine.helpers import encoded_forms
from ...boundaries import CLI, DOCKER, HOST, SANDBOX
from ...support.instance import HostBaseline, choices_of, clients, sandbox_containers
from ..run import OnboardingHistory, last_result

_FRAGMENT = 10
_BARE_KEY = 24
_MAX_SUSPECTS = 50
_KEY_START = 15


def expect_no_secret_on_host(ctx: Context) -> None:
    """Search the files in NemoClaw's home."""
    state = clients(ctx).state
    # Only one file has the canary, so the same search can look for both.
    suspects = state.files_holding([CANARY, *_secret_fragments(ctx)])
    _expect_reached(ctx, state.canary_file, suspects)
    _expect_no_secret_in_files(ctx, state, "the host's", suspects)


def expect_no_secret_in_sandbox(ctx: Context) -> None:
    """Search the files that the agent can read."""
    stack, agent = clients(ctx), choices_of(ctx).agent
    model, sandbox = stack.agent.route(agent).model, stack.sandbox
    _expect_reached(ctx, CONFIG_FILES[agent], sandbox.files_holding([model]))
    suspects = sandbox.files_holding(_secret_fragments(ctx))
    _expect_no_secret_in_files(ctx, sandbox, "the sandbox's", suspects)


def _expect_reached(ctx: Context, known_file: str, found: list[str]) -> None:
    ctx.expect(known_file in found, f"whether a search reaches {known_file}").is_true()


def _secret_fragments(ctx: Context) -> list[str]:
    """Sending a whole secret into a sandbox to search for it would be a leak in itself."""
    return sorted({part for value in ctx.secrets.values() for part in _fragments(value)})


def _expect_no_secret_in_files(
    ctx: Context, place: SandboxClient | StateClient, whose: str, suspects: list[str]
) -> None:
    found = {path: ctx.secrets_in(place.read_text(path)) for path in suspects[:_MAX_SUSPECTS]}
    leaking = {path: names for path, names in found.items() if names}
    ctx.expect(leaking, f"{whose} files with a secret").is_empty()
    ctx.expect(len(suspects), "the number of files to inspect").at_most(_MAX_SUSPECTS)


@check("onboarding.secrets.not-in-output", read_only=True, boundaries=[CLI])
def not_in_output(ctx: Context) -> None:
    """Onboarding printed no secret."""
    ctx.expect(last_result(ctx).output.strip(), "onboarding's output").is_not_empty()
    results = [run.result for run in ctx.shared(OnboardingHistory).runs if run.result]
    # Some scenarios expect a failure, but 126 and 127 mean that the output is the shell's.
    never_started = [each.label for each in results if each.exit_code in (126, 127)]
    ctx.expect(never_started, "the onboarding commands that could not be started").is_empty()
    printed = ctx.secrets_in("\n".join(f"{each.stdout}\n{each.stderr}" for each in results))
    ctx.expect(printed, "the secrets that onboarding printed").is_empty()
    # Masking only a key's prefix hides nothing.
    tails = {name: re.sub(r"\A[a-z]+-", "", value) for name, value in ctx.secrets.items()}
    output = "\n".join(each.output for each in results)
    bare = [name for name, tail in tails.items() if len(tail) >= _BARE_KEY and tail in output]
    ctx.expect(bare, "the secrets printed without their prefix").is_empty()


@check("onboarding.secrets.not-in-host-arguments", read_only=True, boundaries=[HOST])
def not_in_host_arguments(ctx: Context) -> None:
    """No host process had a secret as an argument, during onboarding or now."""
    exposed = {k: v for each in ctx.shared(OnboardingHistory).runs for k, v in each.exposed.items()}
    ctx.expect(exposed, "onboarding's processes with a secret as an argument").is_empty()
    if monitor_error := max(each.monitor_error for each in ctx.shared(OnboardingHistory).runs):
        raise TransportError(
            f"most attempts to list onboarding's processes failed: {monitor_error}"
        )
    before = ctx.shared(HostBaseline)
    new = [process for process in ctx.target.processes() if not before.had(process)]
    ctx.expect(len(new), "the number of new processes").at_least(1)
    leaking = {
        f"{process.pid} {process.arguments.split()[0]}": names
        for process in new
        if (names := _secrets_in_arguments(ctx, process.arguments))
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
    found = _secrets_in_arguments(ctx, dump)
    ctx.expect(found, "the secrets in the sandbox's process arguments").is_empty()


@check("onboarding.secrets.not-in-sandbox-files", read_only=True, timeout=600, boundaries=[SANDBOX])
def not_in_sandbox_files(ctx: Context) -> None:
    """No file that the agent can read, outside the system's own packages, holds a secret."""
    expect_no_secret_in_sandbox(ctx)


@check("onboarding.secrets.not-in-image", read_only=True, timeout=150, boundaries=[DOCKER])
def not_in_image(ctx: Context) -> None:
    """The build history and the configuration of the sandbox's image hold no secret."""
    docker, images = DockerEngine(ctx.target), {item.image_id for item in sandbox_containers(ctx)}
    metadata = "\n".join(line for image in sorted(images) for line in docker.image_metadata(image))
    seen = re.search(r"(?m)^(?:RUN|COPY|ENV|/bin/sh -c) ", metadata) is not None
    ctx.expect(seen, "whether the history shows the image's build steps").is_true()
    ctx.expect(ctx.secrets_in(metadata), "the secrets in the image's metadata").is_empty()


def expect_no_secret_inside(ctx: Context) -> None:
    """Search the sandbox's environments, process arguments and files."""
    for step in (not_in_sandbox_env, not_in_sandbox_arguments, not_in_sandbox_files):
        step.function(ctx)


def _secrets_in_arguments(ctx: Context, text: str) -> list[str]:
    """A process's title can cut a key short, so the start of an NVIDIA key counts as well."""
    keys = {name: value for name, value in ctx.secrets.items() if value.startswith("nvapi-")}
    started = [name for name, value in keys.items() if value[:_KEY_START] in text]
    return sorted({*ctx.secrets_in(text), *started})


def _fragments(secret: str) -> set[str]:
    """A short piece of each encoding of the secret, taken after any prefix such as nvapi-."""
    return {
        form[len(form) // 2 :][:_FRAGMENT].splitlines()[0] for form in encoded_forms(secret)
    } - {""}
