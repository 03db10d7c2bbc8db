"""What a successful onboarding must have made, compared across every record of it."""

from .....clients.nemoclaw.host.registry import OnboardSession
from .....clients.targets import DockerEngine
from .....engine import Context, check
from ...boundaries import CLI, DOCKER, GATEWAY, STATE
from ...support.instance import choices_of, clients, sandbox_containers, without_other_sandboxes
from ..run import last_result

_PUBLISHED_IMAGES = "ghcr.io/"


def saved_session(ctx: Context) -> OnboardSession:
    """The saved onboarding session. Fails if there is none."""
    session = clients(ctx).state.session()
    if session is None:
        ctx.fail("onboarding saved no session", expected="onboard-session.json", observed="no file")
    return session


@check("onboarding.preflight.passed", read_only=True, boundaries=[STATE])
def preflight_passed(ctx: Context) -> None:
    """The saved session records preflight as complete."""
    ctx.expect(saved_session(ctx).steps.get("preflight"), "the preflight step").equals("complete")


@check("onboarding.session.complete", read_only=True, boundaries=[STATE])
def session_complete(ctx: Context) -> None:
    """The saved session is this sandbox's and agent's, is complete, and has no step left open."""
    session = saved_session(ctx)
    ctx.expect(session.status, "the session's status").equals("complete")
    ctx.expect(session.sandbox, "the session's sandbox").equals(clients(ctx).instance.sandbox)
    ctx.expect(session.agent, "the session's agent").equals(choices_of(ctx).agent)
    still_open = {k: v for k, v in session.steps.items() if v not in ("complete", "skipped")}
    if still_open.get("sandbox") == "pending" and "Skipping sandbox (" in last_result(ctx).output:
        del still_open["sandbox"]  # for a sandbox that it reuses, the step is never begun
    ctx.expect(still_open, "the steps left open").is_empty()


@check("onboarding.gateway.created", read_only=True, boundaries=[GATEWAY])
def gateway_created(ctx: Context) -> None:
    """OpenShell is connected to the run's gateway, on the port that was asked for."""
    stack = clients(ctx)
    status = stack.gateway.status()
    ctx.expect(status.status, "the gateway's status").equals("connected")
    ctx.expect(status.name, "the gateway's name").equals(stack.instance.gateway)
    ctx.expect(status.port, "the gateway's port").equals(stack.instance.gateway_port)


@check("onboarding.sandbox.created", timeout=180, boundaries=[GATEWAY, STATE, CLI, DOCKER])
def sandbox_created(ctx: Context) -> None:
    """The gateway has the sandbox as Ready, and the registry and `nemoclaw list` have it too."""
    stack = clients(ctx)
    name = stack.instance.sandbox
    phases = stack.gateway.sandboxes()
    own = {other: phases[other] for other in without_other_sandboxes(ctx, phases)}
    ctx.expect(own, "the gateway's sandboxes").equals({name: "Ready"})
    # The file first, because `list` puts back an entry that is missing.
    registered = without_other_sandboxes(ctx, stack.state.entries())
    ctx.expect(registered, "the registry's sandboxes").equals([name])
    listed = without_other_sandboxes(ctx, stack.cli.sandboxes())
    ctx.expect(listed, "the sandboxes in `nemoclaw list`").equals([name])
    _record_image(ctx)


def _record_image(ctx: Context) -> None:
    for container in sandbox_containers(ctx):
        digests = DockerEngine(ctx.target).image_digests(container.image_id)
        published = [digest for digest in digests if digest.startswith(_PUBLISHED_IMAGES)]
        ctx.record_build(image=published[0] if published else container.image_id)
        if published and ctx.facts.get("E2E_INSTALL_METHOD") == "repo-checkout":
            ctx.remark(
                "The sandbox runs a published image, so the checkout's changes to the image's "
                "files were not tested."
            )


@check("onboarding.provider.configured", read_only=True, timeout=150, boundaries=[GATEWAY, STATE])
def provider_configured(ctx: Context) -> None:
    """The registry, the saved session and the live route name one provider and model."""
    stack, choices = clients(ctx), choices_of(ctx)
    entry, session, route = stack.state.entry(), saved_session(ctx), stack.route()
    model = choices.model or entry.model
    ctx.expect(model, "the model").is_not_empty()
    for place, record in (("registry", entry), ("saved session", session), ("live route", route)):
        found = record and [record.provider, record.model]
        ctx.expect(found, f"the {place}'s provider and model").equals(
            [choices.gateway_provider, model]
        )


@check("onboarding.credentials.gateway-managed", timeout=180, boundaries=[GATEWAY, CLI, STATE])
def credentials_in_gateway(ctx: Context) -> None:
    """The gateway holds each key, the CLI lists the provider, and there is no credentials.json."""
    stack, choices = clients(ctx), choices_of(ctx)
    providers = stack.gateway.providers()
    inference = stack.inference()
    holder = inference.key_holder() or f"one for {choices.gateway_provider}"
    ctx.expect(list(providers), "the gateway's providers").contains(holder)
    held = {key for keys in providers.values() for key in keys}
    missing = [item.name for item in choices.credentials if not held & set(item.pass_as)]
    ctx.expect(missing, "the keys that no provider holds").is_empty()
    expect_provider_listed(ctx, stack.cli.credentials().providers)
    ctx.expect(stack.state.files_named("credentials.json"), "plaintext key files").is_empty()


def expect_provider_listed(ctx: Context, listed: list[str]) -> None:
    """Expect the sandbox's inference provider among the names in `credentials list`."""
    names = sorted(clients(ctx).inference().listed_names()) or [choices_of(ctx).gateway_provider]
    shown = next((name for name in names if name in listed), names[0])
    ctx.expect(listed, "the providers in `credentials list`").contains(shown)
