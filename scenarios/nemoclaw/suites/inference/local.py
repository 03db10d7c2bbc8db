"""The machine's own Ollama answers the sandbox, on the GPU, and its token stays on the host."""

from .....clients.nemoclaw.gateway.ollama import PROVIDER as OLLAMA_PROVIDER
from .....engine import Context, Suite, check
from ...boundaries import DOCKER, GATEWAY, HOST, PROVIDER, SANDBOX, STATE
from ...environment.ollama import ollama, proxy_token
from ...onboarding.assertions import leaks
from ...onboarding.expected_states import ANSWERING
from ...support.instance import clients
from ...support.prompts import expect_route_answers, live_route
from ...support.retries import INFERENCE_PROBE
from .common import agent_turn

ON_OLLAMA = ANSWERING | {"inference.provider": "ollama"}


def tagged(model: str) -> str:
    """As Ollama lists it."""
    return model if ":" in model else f"{model}:latest"


@check(
    "ollama.route.chat",
    read_only=True,
    timeout=540,
    boundaries=[SANDBOX, GATEWAY, PROVIDER],
    policies=[INFERENCE_PROBE],
)
def route_answers(ctx: Context) -> None:
    """The route names Ollama and a model that it has pulled, and a chat through it is answered."""
    route = live_route(ctx)
    ctx.expect(route.provider, "the route's provider").equals(OLLAMA_PROVIDER)
    pulled = ollama(ctx).pulled(proxy_token(ctx))
    ctx.expect(pulled, "Ollama's models").contains(tagged(route.model))
    expect_route_answers(ctx, clients(ctx))


@check(
    "ollama.gpu.used",
    read_only=True,
    timeout=540,
    boundaries=[SANDBOX, PROVIDER, STATE],
    policies=[INFERENCE_PROBE],
)
def gpu_used(ctx: Context) -> None:
    """The sandbox passed onboarding's CUDA test, and Ollama runs the model on the GPU."""
    gpu = ollama(ctx).sandbox_gpu()
    ctx.expect([gpu.enabled, gpu.proof], "the sandbox's GPU and its CUDA test").equals(
        [True, "verified"]
    )
    expect_route_answers(ctx, clients(ctx))  # which loads the model
    model, loaded = tagged(live_route(ctx).model), ollama(ctx).bytes_on_gpu(proxy_token(ctx))
    ctx.expect(list(loaded), "the models that Ollama has loaded").contains(model)
    ctx.expect(loaded[model], "the model's bytes on the GPU").at_least(1)


@check(
    "ollama.token.not-in-sandbox",
    timeout=900,  # not read-only, so that it looks only after the others have used the route
    boundaries=[SANDBOX, DOCKER, HOST],
)
def token_stays_out(ctx: Context) -> None:
    """After use, the proxy's token is in no environment, argument or file of the sandbox."""
    proxy_token(ctx)
    leaks.not_in_sandbox_env.function(ctx)
    leaks.not_in_sandbox_arguments.function(ctx)
    leaks.not_in_sandbox_files.function(ctx)


LOCAL_OLLAMA = Suite(
    "suite.local-ollama-inference",
    [route_answers, agent_turn("ollama.agent.turn"), gpu_used, token_stays_out],
    aliases=["local-ollama-inference"],
    family="inference",
    requires_state=ON_OLLAMA,
    description="Ollama answers the route and the agent from the GPU, and its token stays outside.",
)
