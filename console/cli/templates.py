"""The files that `seatrial new` writes. NAME is replaced by the user's name for them."""

PACK = '''\
"""A seatrial pack. It tests Python's own web server: put your product in its place."""

from seatrial.engine import (
    Alteration,
    Base,
    Context,
    Fault,
    HttpResponse,
    Onboarding,
    Pack,
    Scenario,
    Suite,
    action,
    check,
    requirement,
)


# The base: what must be there, and what is installed.
@requirement("NAME.python")
def has_python(ctx: Context) -> None:
    """The target has Python."""
    if not ctx.target.which("python3"):
        ctx.block("python3 is not installed.", "Install Python 3.")


@action("NAME.install")
def install(ctx: Context) -> None:
    """Write the site's files."""
    site = f"/tmp/NAME-{ctx.token}"
    # Record the cleanup first, so that `seatrial clean` can do it even if this run is killed.
    ctx.defer("remove the site", ["rm", "-rf", site])
    is_ready = "false" if "NAME-not-ready" in ctx.faults else "true"
    ctx.target.write_file(f"{site}/health.json", f'{{"ready": {is_ready}}}'.encode())
    ctx.export(SITE=site)


# The onboarding: how the product is configured and started.
@action("NAME.start")
def start(ctx: Context) -> None:
    """Start the server. It is stopped when the scenario ends."""
    port = ctx.free_port()
    command = ["python3", "-m", "http.server", "--bind", "127.0.0.1", port]
    ctx.start(command, ready=port, cwd=ctx.facts["SITE"])
    ctx.export(URL=f"http://127.0.0.1:{port}")


# The suite: what a user of the product would notice.
def get(ctx: Context, path: str) -> HttpResponse:
    return ctx.target.http(f"{ctx.facts['URL']}/{path}")


@check("NAME.healthy", read_only=True)
def is_healthy(ctx: Context) -> None:
    """The server says that it is ready."""
    assert get(ctx, "health.json").json() == {"ready": True}


@check("NAME.not-found", each=["missing", "missing.json"], read_only=True)
def is_not_found(ctx: Context, path: str) -> None:
    """A page that does not exist is refused."""
    assert get(ctx, path).status == 404


SMOKE = (
    Scenario("NAME__smoke", "The server starts and serves its site.")
    .base(Base("NAME-files", requirements=[has_python], actions=[install]))
    .onboarding(Onboarding("NAME-server", actions=[start]))
    .suites(Suite("suite.NAME.smoke", [is_healthy, is_not_found]))
)

# `seatrial prove` runs each fault, to show that every check can fail.
FAULTS = [
    Fault("NAME-not-ready", "The site is installed as not ready.", SMOKE.id),
    Fault(
        "NAME-finds-anything",
        "A missing page answers 200.",
        SMOKE.id,
        alters=[Alteration("/missing", status=200)],
    ),
]

pack = Pack("NAME", [SMOKE], faults=FAULTS)
'''

MANIFEST = """\
# For help in an editor, run `seatrial schema > manifest.schema.json`, and remove one # below:
# # yaml-language-server: $schema=manifest.schema.json
apiVersion: nemoclaw.io/v1
kind: NemoClawInstance
metadata:
  name: "NAME"
spec:
  onboarding:
    agent: openclaw  # or hermes
    provider: nvidia  # or ollama, or openai-compatible with an endpointUrl
    model: nvidia/nemotron-3-super-120b-a12b
    policyTier: balanced  # or restricted, open, personal
    # policyPresets: [npm, github, telegram, brave]  # replaces the tier's presets
    # messaging: [telegram]  # and discord, slack
    # features: {webSearch: brave}
    # gateway: {port: 8180}  # its own gateway, so it can have its own model
  # The variables that hold its secrets. Without this list, the needed ones are implied.
  # state: {credentialRefs: [NVIDIA_INFERENCE_API_KEY, TELEGRAM_BOT_TOKEN, BRAVE_API_KEY]}
"""
