"""A local Ollama answers from the GPU, behind a proxy whose token is its only protection."""

import secrets
from functools import partial

from .....clients.nemoclaw import HOST_ALIAS
from .....clients.nemoclaw.gateway.ollama import PROVIDER as OLLAMA_PROVIDER
from .....clients.nemoclaw.gateway.provider import ProviderClient
from .....clients.nemoclaw.replies import chat_text
from .....clients.targets import Process
from .....engine import Context, PollPolicy, Suite, check
from ...boundaries import CLI, DOCKER, GATEWAY, HOST, PROVIDER, SANDBOX, STATE
from ...onboarding.assertions.leaks import expect_no_secret_inside
from ...onboarding.expected_states import ANSWERING
from ...onboarding.run import OnboardingHistory, last_result
from ...support.features import require_command, require_ssh
from ...support.instance import clients, find_own_process, sandbox_containers
from ...support.ollama import proxy_token
from ...support.prompts import RandomSum, expect_route_answers, live_route, route_check
from .common import agent_turn
from .set_route import SWITCH, switch_to

_ON_OLLAMA = ANSWERING | {"inference.provider": "ollama"}
_GPU_TESTS = (
    "nvidia-smi when available",
    "/proc/<pid>/task/<tid>/comm write",  # CUDA names its threads that way
    "cuInit(0) via libcuda.so.1",
)


def _tagged(model: str) -> str:
    """The model's name as Ollama lists it."""
    return model if ":" in model else f"{model}:latest"


# Not read-only, so that no other request keeps the model busy: these are not retried.
@route_check("ollama.route.chat", timeout=540, read_only=False, policies=[])
def route_answers(ctx: Context) -> None:
    """The route names Ollama and a pulled model, and answers a chat at once, also over SSH."""
    route = live_route(ctx)
    ctx.expect(route.provider, "the route's provider").equals(OLLAMA_PROVIDER)
    pulled = clients(ctx).ollama.pulled(proxy_token(ctx))
    ctx.expect(pulled, "Ollama's models").contains(_tagged(route.model))
    _expect_answer(ctx, clients(ctx).provider, route.model, "the chat")
    require_ssh(ctx)
    _expect_answer(ctx, clients(ctx).provider_over_ssh, route.model, "the chat over SSH")


def _expect_answer(ctx: Context, provider: ProviderClient, model: str, what: str) -> None:
    question = RandomSum.make()
    reply = provider.chat(model, question.prompt)
    ctx.expect("answered" if reply.ok else str(reply), what).equals("answered")
    ctx.expect(chat_text(reply.body), "the model's answer").matches(question.answer_pattern)


@route_check("ollama.gpu.used", timeout=540, boundaries=[SANDBOX, PROVIDER, STATE])
def gpu_used(ctx: Context) -> None:
    """The sandbox passed onboarding's CUDA test, and Ollama runs the model on the GPU."""
    record = clients(ctx).state.record()  # `status` only repeats the registry
    enabled = bool(record.maybe("sandboxGpuEnabled", bool))
    gpu = [enabled, record.maybe("sandboxGpuProof.status", str)]
    ctx.expect(gpu, "the sandbox's GPU and its CUDA test").equals([True, "verified"])
    if ctx.shared_if_any(OnboardingHistory):  # a reused instance has no output of onboarding
        output = last_result(ctx).output
        untested = [test for test in _GPU_TESTS if f"GPU proof passed: {test}" not in output]
        ctx.expect(untested, "the GPU tests that onboarding did not report as passed").is_empty()
    expect_route_answers(ctx, clients(ctx))  # which loads the model
    model, loaded = (
        _tagged(live_route(ctx).model),
        clients(ctx).ollama.bytes_on_gpu(proxy_token(ctx)),
    )
    ctx.expect(list(loaded), "the models that Ollama has loaded").contains(model)
    ctx.expect(loaded[model], "the model's bytes on the GPU").at_least(1)


@check(
    "ollama.token.not-in-sandbox",
    timeout=900,  # not read-only, so that it runs only after the others have used the route
    boundaries=[SANDBOX, DOCKER, HOST],
)
def token_stays_out(ctx: Context) -> None:
    """After use, the proxy's token is in no environment, argument or file of the sandbox."""
    proxy_token(ctx)
    expect_no_secret_inside(ctx)


LOCAL_OLLAMA = Suite(
    "suite.local-ollama-inference",
    [route_answers, agent_turn("ollama.agent.turn"), gpu_used, token_stays_out],
    aliases=["local-ollama-inference"],
    family="inference",
    requires_state=_ON_OLLAMA,
    description="Ollama answers the route and the agent from the GPU, and its token stays outside.",
)


PROXY_STOPPED = PollPolicy(
    id="ollama-proxy-stopped",
    operation="The Ollama proxy's port closes once its process is ended",
    owner="nemoclaw",
    signature="The port is still open",
    attempts=3,
    delay=1,
)

# A body is only `{}`, so an open proxy would pass on nothing that Ollama acts upon.
_REQUESTS = [
    (method, path)
    for method, paths in {
        "GET": "/ /api/tags /api/version /api/ps /v1/models /health /no-such-path",
        "POST": "/api/tags /api/chat /api/generate /api/embed /api/show /api/pull /api/create "
        "/v1/chat/completions /v1/completions /v1/embeddings",
        "DELETE": "/api/delete",
        "HEAD": "/",
        "OPTIONS": "/api/tags",
    }.items()
    for path in paths.split()
]


@check("ollama-proxy.strangers.refused", read_only=True, timeout=180, boundaries=[HOST, PROVIDER])
def bad_tokens_refused(ctx: Context) -> None:
    """Every path and method gets 401 with no token, and with a wrong one."""
    _expect_token_required(ctx, proxy_token(ctx))


@check("ollama-proxy.token.accepted", read_only=True, timeout=660, boundaries=[HOST, PROVIDER])
def token_accepted(ctx: Context) -> None:
    """With the token, the proxy lists models and gets answers, in OpenAI's API and Ollama's."""
    proxy, token, model = clients(ctx).ollama, proxy_token(ctx), live_route(ctx).model
    ctx.expect(proxy.pulled(token), "Ollama's models").contains(_tagged(model))
    question = RandomSum.make()
    answer = proxy.chat(token, model, question.prompt)
    ctx.expect(answer.status, "the status of a chat").equals(200)
    ctx.expect(chat_text(answer.text), "the model's answer").matches(question.answer_pattern)
    ctx.expect(proxy.request("GET", "/v1/models", token).status, "/v1/models").equals(200)
    generated = proxy.generate(token, model, question.prompt)
    ctx.expect(generated, "the answer of /api/generate").matches(question.answer_pattern)


@check("ollama-proxy.token.private", read_only=True, boundaries=[HOST, STATE])
def token_private(ctx: Context) -> None:
    """Only its owner can read the token's file, and the proxy's arguments do not hold it."""
    proxy_token(ctx)
    ctx.expect(clients(ctx).ollama.token_permissions(), "the file's permissions").equals(
        "-rw-------"
    )
    ctx.expect(ctx.secrets_in(_proxy_process(ctx).arguments), "secrets in arguments").is_empty()


@check("ollama-proxy.backend.hidden", read_only=True, timeout=180, boundaries=[DOCKER, HOST])
def backend_hidden(ctx: Context) -> None:
    """A container reaches the proxy, but cannot bypass it to reach Ollama's own port."""
    proxy, containers = clients(ctx).ollama, sandbox_containers(ctx)
    ctx.expect(len(containers), "the number of the sandbox's containers").equals(1)
    proxy.pulled(proxy_token(ctx))  # so a closed port does not just mean that Ollama is down
    ports = {"the proxy": proxy.proxy_port, "Ollama": proxy.backend_port()}
    connect = partial(clients(ctx).sandbox.connect_directly, containers[0].id, HOST_ALIAS)
    reached = [name for name, port in ports.items() if (r := connect(port)) and r.succeeded()]
    ctx.expect(reached, "what the container reaches").equals(["the proxy"])


@check(
    "ollama-proxy.restart.same-token",
    timeout=1600,
    boundaries=[HOST, CLI, SANDBOX, GATEWAY, PROVIDER],
    policies=[PROXY_STOPPED, SWITCH],
)
def survives_restart(ctx: Context) -> None:
    """The product starts a dead proxy again with the same token, and the route works as before."""
    require_command(ctx, "inference set")
    proxy, token, route = clients(ctx).ollama, proxy_token(ctx), live_route(ctx)
    process = _proxy_process(ctx)
    try:
        proxy.end_process(process.pid)
        ctx.poll(PROXY_STOPPED, lambda: ctx.target.port_is_open(proxy.proxy_port), lambda o: not o)
    finally:
        switch_to(ctx, route)  # setting the same route again only restarts the proxy
    proxy_token(ctx)
    _expect_token_required(ctx, token)
    _expect_answer(ctx, clients(ctx).provider, route.model, "the chat")


def _expect_token_required(ctx: Context, token: str) -> None:
    proxy = clients(ctx).ollama
    status = proxy.request("GET", "/api/tags", token).status
    ctx.expect(status, "the status with the right token").equals(200)
    wrong = {"no token": None, "a wrong token": secrets.token_hex(len(token) // 2)}
    nearly = {"an empty token": "", "part of the token": token[:12], "a longer token": f"{token}0"}
    attempts = [(*request, *each) for request in _REQUESTS for each in wrong.items()]
    for request in (("GET", "/api/tags"), ("POST", "/api/generate")):
        attempts += [(*request, *each) for each in nearly.items()]
    admitted = {
        f"{method} {path} with {label}": status
        for method, path, label, sent in attempts
        if (status := proxy.request(method, path, sent, "{}" if method == "POST" else "").status)
        != 401
    }
    ctx.expect(admitted, "the requests that did not get 401").is_empty()


def _proxy_process(ctx: Context) -> Process:
    pid = clients(ctx).ollama.proxy_pid()
    if (process := find_own_process(ctx, pid, "ollama-auth-proxy")) is None:
        message = "the proxy's pid file names no proxy that this run started"
        ctx.fail(message, expected="the proxy's process", observed=str(pid))
    return process


OLLAMA_PROXY = Suite(
    "suite.ollama-auth-proxy",
    [bad_tokens_refused, token_accepted, token_private, backend_hidden, survives_restart],
    aliases=["ollama-auth-proxy", "ollama-proxy"],
    family="inference",
    requires_state=_ON_OLLAMA,
    description="Ollama is reached only through its proxy, and only with the token.",
)
