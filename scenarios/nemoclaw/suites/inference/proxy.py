"""The proxy in front of Ollama listens on every interface, so its token is the only guard."""

import secrets

from .....clients.nemoclaw.replies import chat_text
from .....clients.targets import Process
from .....engine import Context, PollPolicy, Suite, check
from ...boundaries import CLI, DOCKER, GATEWAY, HOST, PROVIDER, SANDBOX, STATE
from ...environment.ollama import ollama, proxy_token
from ...support.features import require_command
from ...support.instance import clients, sandbox_containers
from ...support.prompts import Question, expect_route_answers, live_route
from ...support.retries import INFERENCE_PROBE
from .local import ON_OLLAMA, tagged
from .switch_steps import SWITCH, switch_to

PROXY_STOPPED = PollPolicy(
    id="ollama-proxy-stopped",
    operation="The Ollama proxy's port closes once its process is ended",
    owner="nemoclaw",
    signature="The port is still open",
    attempts=10,
    delay=1,
)

# None has a body, so an open proxy would pass on nothing that Ollama acts upon.
_REQUESTS = [
    (method, path)
    for method, paths in {
        "GET": "/ /api/tags /api/version /api/ps /v1/models /health /no-such-path",
        "POST": "/api/chat /api/generate /api/embed /api/show /api/pull /api/create "
        "/v1/chat/completions /v1/completions /v1/embeddings",
        "DELETE": "/api/delete",
        "HEAD": "/",
        "OPTIONS": "/api/tags",
    }.items()
    for path in paths.split()
]


@check("ollama-proxy.strangers.refused", read_only=True, timeout=180, boundaries=[HOST, PROVIDER])
def strangers_refused(ctx: Context) -> None:
    """Every path and method gets 401 with no token, and with a wrong one."""
    _expect_guarded(ctx, proxy_token(ctx))


@check("ollama-proxy.token.accepted", read_only=True, timeout=360, boundaries=[HOST, PROVIDER])
def token_accepted(ctx: Context) -> None:
    """With the token, the proxy lists Ollama's models and passes on a chat."""
    proxy, token, model = ollama(ctx), proxy_token(ctx), live_route(ctx).model
    ctx.expect(proxy.pulled(token), "Ollama's models").contains(tagged(model))
    question = Question.make()
    answer = proxy.chat(token, model, question.prompt)
    ctx.expect(answer.status, "the status of a chat").equals(200)
    ctx.expect(chat_text(answer.text), "the model's answer").matches(question.answer_pattern)


@check("ollama-proxy.token.private", read_only=True, boundaries=[HOST, STATE])
def token_private(ctx: Context) -> None:
    """Only its owner can read the token's file, and the proxy's arguments do not hold it."""
    proxy_token(ctx)
    ctx.expect(ollama(ctx).token_permissions(), "the file's permissions").equals("-rw-------")
    ctx.expect(ctx.secrets_in(_proxy_process(ctx).arguments), "secrets in arguments").is_empty()


@check("ollama-proxy.backend.hidden", read_only=True, timeout=180, boundaries=[DOCKER, HOST])
def backend_hidden(ctx: Context) -> None:
    """A container reaches the proxy, but cannot go round it to Ollama's own port."""
    proxy, containers = ollama(ctx), sandbox_containers(ctx)
    ctx.expect(len(containers), "the number of the sandbox's containers").equals(1)
    proxy.pulled(proxy_token(ctx))  # so a closed port does not just mean that Ollama is down
    ports = {"the proxy": proxy.proxy_port, "Ollama": proxy.own_port()}
    reached = [name for name, port in ports.items() if proxy.reached_from(containers[0].id, port)]
    ctx.expect(reached, "what the container reaches").equals(["the proxy"])


@check(
    "ollama-proxy.restart.same-token",
    timeout=1600,
    boundaries=[HOST, CLI, SANDBOX, GATEWAY, PROVIDER],
    policies=[PROXY_STOPPED, SWITCH, INFERENCE_PROBE],
)
def survives_restart(ctx: Context) -> None:
    """The product starts a dead proxy again with the same token, and the route works as before."""
    require_command(ctx, "inference set")
    proxy, token, route = ollama(ctx), proxy_token(ctx), live_route(ctx)
    process = _proxy_process(ctx)
    try:
        proxy.end_process(process.pid)
        ctx.poll(PROXY_STOPPED, lambda: ctx.target.port_is_open(proxy.proxy_port), lambda o: not o)
    finally:
        switch_to(ctx, route)  # setting the route that it has only makes sure of the proxy
    proxy_token(ctx)
    _expect_guarded(ctx, token)
    expect_route_answers(ctx, clients(ctx))


def _expect_guarded(ctx: Context, token: str) -> None:
    proxy = ollama(ctx)
    ctx.expect(proxy.request("GET", "/api/tags", token).status, "with the token").equals(200)
    wrong = {"no token": None, "a wrong token": secrets.token_hex(len(token) // 2)}
    nearly = {"an empty token": "", "part of the token": token[:12], "a longer token": f"{token}0"}
    attempts = [(*request, *each) for request in _REQUESTS for each in wrong.items()]
    attempts += [("GET", "/api/tags", *each) for each in nearly.items()]
    admitted = {
        f"{method} {path} with {label}": status
        for method, path, label, sent in attempts
        if (status := proxy.request(method, path, sent).status) != 401
    }
    ctx.expect(admitted, "the requests that did not get 401").is_empty()


def _proxy_process(ctx: Context) -> Process:
    """A file's word alone is not enough to end a process: it must also be this run's own."""
    pid = ollama(ctx).proxy_process()
    for process in ctx.own_processes():
        if process.pid == pid and "ollama-auth-proxy" in process.arguments:
            return process
    message = "the proxy's pid file names no proxy that this run started"
    ctx.fail(message, expected="the proxy's process", observed=str(pid))


OLLAMA_PROXY = Suite(
    "suite.ollama-auth-proxy",
    [strangers_refused, token_accepted, token_private, backend_hidden, survives_restart],
    aliases=["ollama-auth-proxy", "ollama-proxy"],
    family="inference",
    requires_state=ON_OLLAMA,
    description="Ollama is reached only through its proxy, and only with the token.",
)
