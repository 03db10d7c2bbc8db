"""Serves our recording endpoints where the product and its sandboxes can reach them."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ....clients.nemoclaw import HOST_ALIAS
from ....clients.targets import DockerEngine
from ....clients.wire import Recorder, Request, Response, ScriptedModel
from ....clients.wire.scripted_models import KIMI, THOUGHT, ScriptedKimi
from ....engine import Context, Json, ProbeError, TransportError, action
from ..boundaries import HOST
from .instance import HostBaseline, clients, sandbox_containers

if TYPE_CHECKING:
    from ....onboarding import Translation

PLACEHOLDER_URL = "http://recording-endpoint.invalid/v1"
"""Appears in a plan instead of the address that only a run can choose."""
DEFAULT_MODEL = "seatrial/scripted"
OTHER_MODEL = "seatrial/scripted-other"
KEY = "COMPATIBLE_API_KEY"
REASON_CUE, FAIL_CUE = "Think before you answer.", "The provider is asked to fail."
ERROR_DETAIL = "worker-17 of the provider raised an internal exception"


class _CuedModel(ScriptedModel):
    """If the prompt has a cue, it returns its private reasoning too, or fails."""

    def __call__(self, request: Request) -> Response:
        if FAIL_CUE in str(request.json.get("messages")):
            return Response.of(400, {"error": {"type": "invalid_request", "message": ERROR_DETAIL}})
        return super().__call__(request)

    def reply(self, request: Request) -> Json:
        reasons = REASON_CUE in str(request.json.get("messages"))
        return super().reply(request) | ({"reasoning_content": THOUGHT} if reasons else {})


@dataclass(frozen=True)
class Address:
    """Where a recording endpoint listens, and the secret token that starts its paths."""

    listens_on: str
    port: int
    token: str

    @property
    def host(self) -> str:
        """The host's name inside a container."""
        return HOST_ALIAS if self.listens_on == "localhost" else self.listens_on

    @property
    def url(self) -> str:
        """The endpoint's URL as a container reaches it."""
        return f"http://{self.host}:{self.port}/{self.token}"


@dataclass(frozen=True)
class Endpoint:
    """A running server that records its requests."""

    address: Address
    recorder: Recorder


@dataclass(frozen=True)
class ModelAddress:
    """Where a kept instance expects the scripted model."""

    address: Address
    model: str


@dataclass(frozen=True)
class ModelEndpoint(Endpoint):
    """The recording endpoint that serves the scripted model."""

    model: ScriptedModel

    @property
    def base_url(self) -> str:
        """The URL that onboarding is given."""
        return f"{self.address.url}/v1"


def serve(
    ctx: Context, answer: Callable[[Request], Response], at: Address | None = None
) -> Endpoint:
    """Start a recording endpoint on Docker's bridge, or else on loopback for Docker's VM."""
    recorder, failure = Recorder(answer, at and at.token), ""
    for address in [at.listens_on] if at else [*bridge_addresses(ctx), "localhost"]:
        try:
            listener = ctx.target.listen(address, recorder.serve, port=at.port if at else 0)
        except TransportError as error:
            failure = str(error)
            continue
        ctx.conceal(recorder.token)
        ctx.target.http(f"http://{address}:{listener.port}/")  # raises if nothing answers
        return Endpoint(Address(address, listener.port, recorder.token), recorder)
    ctx.target.processes()  # raises if the target itself is lost
    remedy = "A remote target needs python3. Or give the manifest an endpointUrl of your own."
    ctx.block(f"No recording endpoint can be served: {failure}.", remedy, code="no-endpoint")


def model_endpoint(ctx: Context, choices: "Translation") -> ModelEndpoint | None:
    """The scripted model, started if necessary. None if these choices name a real endpoint."""
    if choices.endpoint_url != PLACEHOLDER_URL:
        return None
    if running := ctx.shared_if_any(ModelEndpoint):
        return running
    ctx.plant_secret(KEY, f"sk-{secrets.token_hex(20)}")
    return _serve_model(ctx, choices.model or DEFAULT_MODEL)


@action("onboarding.endpoint.serve", boundaries=[HOST])
def serve_model_again(ctx: Context) -> None:
    """Serve the scripted model at the address that the kept instance knows, if it has one."""
    if earlier := ctx.shared_if_any(ModelAddress):
        _serve_model(ctx, earlier.model, earlier.address)


def require_reachable(ctx: Context, address: Address) -> None:
    """Block if the sandbox's container cannot reach the endpoint, even outside its policy."""
    for container in sandbox_containers(ctx):
        if not clients(ctx).sandbox.connect_directly(container.id, address.host, address.port):
            ctx.block(
                "Containers on this machine cannot reach seatrial's recording endpoint.",
                "Let Docker's networks through the host's firewall.",
                code="no-endpoint",
            )


def _serve_model(ctx: Context, model: str, at: Address | None = None) -> ModelEndpoint:
    kind = ScriptedKimi if model == KIMI else _CuedModel
    served = serve(ctx, scripted := kind(ctx.secret(KEY), [model, OTHER_MODEL]), at)
    ctx.share(endpoint := ModelEndpoint(served.address, served.recorder, scripted))
    ctx.share(ModelAddress(served.address, model), lasting=True)
    return endpoint


def bridge_addresses(ctx: Context) -> list[str]:
    """The host's address on Docker's bridge, if the engine names one."""
    if host := ctx.shared(HostBaseline).docker_host:
        with suppress(ProbeError):
            return [DockerEngine(ctx.target, host).bridge_address()]
    return []
