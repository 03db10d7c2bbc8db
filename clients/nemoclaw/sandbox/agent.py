"""The agent in the sandbox: OpenClaw or Hermes."""

import re
import shlex
from dataclasses import dataclass, field, replace

from ...openclaw import parse_answer
from ...targets import CommandResult, HttpResponse
from ..fields import Fields
from ..gateway.provider import chat_request
from ..host.registry import StateClient
from ..replies import CURL, Reply, chat_text
from .client import SandboxClient

CONFIG_FILES = {
    "openclaw": "/sandbox/.openclaw/openclaw.json",
    "hermes": "/sandbox/.hermes/config.yaml",
}
HERMES_ENV = "/sandbox/.hermes/.env"
SCOPE_UPGRADE = re.compile(
    r"(?i)scope upgrade pending approval|pairing required: device is asking for more scopes"
)
_TURN_SECONDS = 180

# What `nemoclaw NAME exec` sets up. That command is not used, because it also repairs things.
_WITH_RUNTIME_ENV = (
    "[ ! -r /tmp/nemoclaw-proxy-env.sh ] || . /tmp/nemoclaw-proxy-env.sh; "
    'unset OPENCLAW_GATEWAY_TOKEN; exec "$@"'
)
_HERMES_CHAT = (
    f". {HERMES_ENV}; "
    'printf "Authorization: Bearer %s\\n" "$API_SERVER_KEY" | '
    f"{shlex.join(CURL)} --max-time {_TURN_SECONDS} -H @- -H 'Content-Type: application/json' "
    '--data-binary "$1" "http://localhost:${API_SERVER_PORT:-8642}/v1/chat/completions"'
)


def workspace(agent: str) -> str:
    return f"{CONFIG_FILES[agent].rpartition('/')[0]}/workspace"


@dataclass(frozen=True)
class AgentRoute:
    """Where the agent's own configuration sends its model requests."""

    base_url: str | None
    model: str
    api_key: str | None = field(repr=False)


class AgentClient:
    def __init__(self, sandbox: SandboxClient, state: StateClient) -> None:
        self._sandbox = sandbox
        self._state = state

    def installed(self) -> list[str]:
        """The agents whose configuration the sandbox holds."""
        script = 'for file; do [ ! -f "$file" ] || echo "$file"; done'
        argv = ["sh", "-c", script, "sh", *CONFIG_FILES.values()]
        present = self._sandbox.observe(argv).succeeded().stdout.splitlines()
        return [agent for agent, path in CONFIG_FILES.items() if path in present]

    def version(self, agent: str) -> str:
        result = self._sandbox.observe([agent, "--version"]).succeeded()
        if not (found := re.search(r"\d+\.\d+\.\d+[\w.-]*", result.output)):
            raise result.unreadable("a version number")
        return found[0]

    def route(self, agent: str) -> AgentRoute:
        path = CONFIG_FILES[agent]
        text = self._sandbox.read_text(path)
        route = _hermes_route(text, path) if agent == "hermes" else _openclaw_route(text, path)
        self._sandbox.target.record(f"{path} sends {route.model} to {route.base_url}")
        return route

    def health_inside(self) -> Reply:
        return self._sandbox.http(f"http://localhost:{self._state.entry().agent_port}/health")

    def health_forwarded(self) -> HttpResponse:
        """The same endpoint as the operator reaches it, through the host's port forward."""
        return self._sandbox.target.http(f"{self.forwarded_url()}/health")

    def forwarded_url(self) -> str:
        return f"http://127.0.0.1:{self._state.entry().agent_port}"

    def turn(self, agent: str, model: str, prompt: str, session: str) -> Reply:
        """One turn in a conversation of its own. If it went well, the body is the answer."""
        if agent == "hermes":
            argv = ["sh", "-c", _HERMES_CHAT, "sh", chat_request(model, prompt)]
            reply = Reply.from_curl(self._sandbox.observe(argv, timeout=_TURN_SECONDS + 5))
            return replace(reply, body=chat_text(reply.body)) if reply.ok else reply
        command = ["openclaw", "agent", "--agent", "main", "--json", "--session-id", session]
        argv = ["bash", "-c", _WITH_RUNTIME_ENV, "bash", *command, "-m", prompt]
        result = self._sandbox.observe(argv, timeout=_TURN_SECONDS)
        # Refused by its gateway, OpenClaw may run the turn by itself and exit 0.
        if pending := SCOPE_UPGRADE.search(result.output):
            return Reply(False, None, "", pending[0])
        if result.exit_code != 0:
            return Reply(False, None, "", result.summary())
        return Reply(True, None, parse_answer(result.stdout))

    def approve_scope_upgrade(self, sandbox: str) -> CommandResult:
        """Part of the turn that asked for the scopes, so it is allowed wherever a turn is."""
        return self._sandbox.target.run(["nemoclaw", sandbox, "recover"], timeout=120)


def _openclaw_route(text: str, path: str) -> AgentRoute:
    config = Fields.parse(text, path)
    name, _, model = config.need("agents.defaults.model.primary", str).partition("/")
    provider = config.members("models.providers").get(name, Fields(None, path))
    return AgentRoute(provider.maybe("baseUrl", str), model, provider.maybe("apiKey", str))


def _hermes_route(text: str, path: str) -> AgentRoute:
    config = Fields.parse_yaml(text, path)
    return AgentRoute(
        config.maybe("model.base_url", str),
        config.need("model.default", str),
        config.maybe("model.api_key", str),
    )
