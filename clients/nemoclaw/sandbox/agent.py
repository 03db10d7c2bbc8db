"""The agent in the sandbox: OpenClaw or Hermes."""

import hashlib
import posixpath
import re
import shlex
from dataclasses import dataclass, field, replace

from ...openclaw import parse_answer
from ...targets import CommandResult, HttpResponse, ProbeError, mutates
from ..agent_refusals import FELL_BACK, signs_of_refusal
from ..fields import Fields
from ..host.registry import StateClient
from ..replies import CURL, Reply, chat_request, chat_text
from .client import InSandboxClient

CONFIG_FILES = {
    "openclaw": "/sandbox/.openclaw/openclaw.json",
    "hermes": "/sandbox/.hermes/config.yaml",
}
HERMES_ENV = "/sandbox/.hermes/.env"
HERMES_HASHES = "/etc/nemoclaw/hermes.config-hash"
"""The hashes that Hermes's start-up trusts, since the agent cannot change them."""
_TURN_SECONDS = 180

# What `nemoclaw NAME exec` sets up. That command is not used, because it also repairs things.
_WITH_RUNTIME_ENV = (
    "[ ! -r /tmp/nemoclaw-proxy-env.sh ] || . /tmp/nemoclaw-proxy-env.sh; "
    'unset OPENCLAW_GATEWAY_TOKEN; exec "$@"'
)
_HERMES_CHAT = (
    f". {HERMES_ENV}; "
    'printf "Authorization: Bearer %s\\n" "$API_SERVER_KEY" | '
    f"{shlex.join(CURL)} --max-time \"$2\" -H @- -H 'Content-Type: application/json' "
    '--data-binary "$1" "http://localhost:${API_SERVER_PORT:-8642}/v1/chat/completions"'
)


_PID_FILES = {
    "openclaw": "/tmp/nemoclaw-gateway.pid",
    "hermes": "/sandbox/.hermes/runtime/gateway.pid",
}
_KILL_IF_NAMED = 'grep -q "$2" "/proc/$1/cmdline" && kill -KILL "$1"'


def workspace(agent: str) -> str:
    """The path of the agent's workspace in the sandbox."""
    return f"{CONFIG_FILES[agent].rpartition('/')[0]}/workspace"


def parse_env_file(text: str) -> dict[str, str]:
    """The variables of a .env file, without their quotes."""
    lines = re.findall(r"(?m)^(?:export +)?(\w+)=(.*)$", text)
    return {name: value.strip().strip("'\"") for name, value in lines}


@dataclass(frozen=True)
class AgentRoute:
    """Where the agent's own configuration sends its model requests."""

    base_url: str | None
    model: str
    api_key: str | None = field(repr=False)


_EACH_PROCESS = r"""
for p in /proc/[0-9]*; do echo "${p##*/} $(tr '\0\n' '  ' < "$p/cmdline")"; done 2>/dev/null
"""
# OpenClaw's gateway renames itself once it is up.
_AGENT_PROCESS = re.compile(
    r"(?m)^(\d+) (?:\S+ )?\S*(?:openclaw|hermes)(?:(?:-gateway)? *$|\S* gateway run)"
)


@dataclass(frozen=True)
class ConfigHash:
    """The SHA-256 of the agent's config, and the one that NemoClaw recorded."""

    actual: str
    recorded: str | None
    """None if there is no .config-hash, and empty if it does not name the config."""


@dataclass(frozen=True)
class WebSearch:
    """The agent's web search."""

    provider: str | None
    """None if it is off. OpenClaw needs both the tool and the provider's plugin enabled."""
    api_key: str = field(repr=False)


class AgentClient(InSandboxClient):
    """Inspects and talks to the agent. An `agent` argument is "openclaw" or "hermes"."""

    def installed(self) -> list[str]:
        """The agents whose configuration the sandbox holds."""
        script = 'for file; do [ ! -f "$file" ] || echo "$file"; done'
        argv = ["sh", "-c", script, "sh", *CONFIG_FILES.values()]
        present = self._sandbox.observe(argv).succeeded().stdout.splitlines()
        return [agent for agent, path in CONFIG_FILES.items() if path in present]

    def version(self, agent: str) -> str:
        """The version that the agent's own command prints."""
        result = self._sandbox.observe([agent, "--version"]).succeeded()
        if not (found := re.search(r"\d+\.\d+\.\d+[\w.-]*", result.output)):
            raise result.unreadable("a version number")
        return found[0]

    def route(self, agent: str) -> AgentRoute:
        """The endpoint, model and key in the agent's configuration."""
        path = CONFIG_FILES[agent]
        route = parse_route(agent, self._sandbox.read_text(path))
        self.target.record(f"{path} sends {route.model} to {route.base_url}")
        return route

    def config_hash(self, agent: str) -> ConfigHash:
        """Hash the agent's configuration, and read the hash that NemoClaw recorded."""
        folder, name = posixpath.split(CONFIG_FILES[agent])
        actual = self.file_hash(CONFIG_FILES[agent])
        script = '[ -e "$1" ] || exit 44; cat "$1"'
        listing = self._sandbox.observe(["sh", "-c", script, "sh", f"{folder}/.config-hash"])
        if listing.exit_code == 44:
            return ConfigHash(actual, None)
        line = rf"(?m)^([0-9a-f]{{64}}) [ *](?:.*/)?{re.escape(name)}$"
        found = re.search(line, listing.succeeded().stdout)
        return ConfigHash(actual, found[1] if found else "")

    def file_hash(self, path: str) -> str:
        """The SHA-256 of a file in the sandbox."""
        content = self._sandbox.observe(["cat", path], log_output=False).succeeded().raw_stdout
        return hashlib.sha256(content).hexdigest()

    def verify_hashes(self, listing: str) -> dict[str, bool]:
        """Each file in a list that `sha256sum` wrote, and whether it still has that hash."""
        text = self._sandbox.read_texts([listing]).get(listing, "")
        recorded = [
            (posixpath.join(posixpath.dirname(listing), name), digest)
            for digest, name in re.findall(r"(?m)^([0-9a-f]{64}) [ *](.+)$", text)
        ]
        wrong = {path for path, digest in recorded if self.file_hash(path) != digest}
        return {path: path not in wrong for path, _ in recorded}

    def running_pid(self) -> int:
        """Find the agent's gateway among the processes. Its children have higher IDs."""
        listing = self._sandbox.observe(["sh", "-c", _EACH_PROCESS]).stdout
        if not (ids := _AGENT_PROCESS.findall(listing)):
            message = "the sandbox has no agent process"
            raise ProbeError(message, expected="the agent's gateway", observed=listing)
        return min(map(int, ids))

    def pid(self, agent: str) -> int:
        """The ID in the agent's pid file, which is plain text or JSON."""
        path = _PID_FILES[agent]
        text = self._sandbox.read_text(path)
        if not (found := re.search(r'(?:\A|"pid": *)([1-9]\d*)', text)):
            raise ProbeError(f"{path} names no process", expected="a process ID", observed=text)
        return int(found[1])

    @mutates
    def kill(self, agent: str, pid: int) -> CommandResult:
        """Kill the process from inside the sandbox, if it is still the agent."""
        return self._sandbox.run(["sh", "-c", _KILL_IF_NAMED, "sh", str(pid), agent])

    def token(self, agent: str) -> str:
        """The token of the agent's gateway. The caller must conceal it."""
        if agent == "hermes":
            found = re.search(r"(?m)^API_SERVER_KEY=(\w+)", self._sandbox.read_text(HERMES_ENV))
            token = found and found[1]
        else:
            path = CONFIG_FILES[agent]
            config = Fields.parse(self._sandbox.read_text(path), path)
            token = config.maybe("gateway.auth.token", str)
        if not token:
            raise ProbeError("the agent's gateway has no token", expected="a token")
        return token

    def last_log_lines(self, count: int) -> list[str]:
        """The non-empty lines among the last `count` of the agent's own log."""
        result = self._sandbox.observe(["tail", "-n", str(count), "/tmp/gateway.log"]).succeeded()
        return [line.strip() for line in result.stdout.splitlines() if line.strip()]

    def respawns(self) -> int:
        """How often the sandbox's start-up script has had to start the agent's gateway again."""
        argv = ["grep", "-cs", "exited (rc=.*); respawning", "/tmp/nemoclaw-start.log"]
        count = self._sandbox.observe(argv).stdout.strip()
        return int(count) if count.isdecimal() else 0

    def web_search(self, agent: str = "openclaw") -> WebSearch:
        """The agent's settings for web search."""
        text = self._sandbox.read_text(path := CONFIG_FILES[agent])
        if agent == "hermes":
            backend = Fields.parse_yaml(text, path).maybe("web.backend", str)
            variables = parse_env_file(self._sandbox.read_text(HERMES_ENV))
            return WebSearch(backend, variables.get(f"{backend}_API_KEY".upper(), ""))
        config = Fields.parse(text, path)
        provider = config.maybe("tools.web.search.provider", str)
        plugin = f"plugins.entries.{provider}"
        enabled = all(config.maybe(f"{at}.enabled", bool) for at in ("tools.web.search", plugin))
        key = config.maybe(f"{plugin}.config.webSearch.apiKey", str)
        return WebSearch(provider if enabled else None, key or "")

    def health_inside(self) -> Reply:
        """Request the agent's /health from inside the sandbox."""
        return self._sandbox.http(f"http://localhost:{self._port()}/health")

    def health_forwarded(self) -> HttpResponse:
        """Request the agent's /health through the host's port forward."""
        return self.target.http(f"{self.forwarded_url()}/health")

    def forwarded_url(self) -> str:
        """The agent's address on the host."""
        return f"http://127.0.0.1:{self._port()}"

    def turn(
        self, agent: str, model: str, prompt: str, session: str, seconds: int = _TURN_SECONDS
    ) -> Reply:
        """Run one turn in a new conversation. On success, the body is the answer."""
        if agent == "hermes":
            argv = ["sh", "-c", _HERMES_CHAT, "sh", chat_request(model, prompt), str(seconds)]
            reply = Reply.from_curl(self._sandbox.observe(argv, timeout=seconds + 5))
            return replace(reply, body=chat_text(reply.body)) if reply.ok else reply
        command = ["openclaw", "agent", "--agent", "main", "--json", "--session-id", session]
        argv = ["bash", "-c", _WITH_RUNTIME_ENV, "bash", *command, "-m", prompt]
        result = self._sandbox.observe(argv, timeout=seconds)
        signs = signs_of_refusal(result.output)
        if result.exit_code != 0:
            return Reply(False, None, "", "\n".join(dict.fromkeys([*signs, result.summary()])))
        if signs:  # if its gateway refuses, OpenClaw runs the turn by itself and exits 0
            return Reply(False, None, "", "\n".join([FELL_BACK, *signs]))
        return Reply(True, None, parse_answer(result.stdout))

    def approve_scope_upgrade(self) -> CommandResult:
        """Not marked `@mutates`, since it is part of a turn, which read-only checks may run."""
        return self._nemoclaw("recover")

    def _port(self) -> int:
        return StateClient(self.target, self._instance).entry().agent_port


def parse_route(agent: str, config: str) -> AgentRoute:
    """The route in the text of the agent's configuration."""
    return (_hermes_route if agent == "hermes" else _openclaw_route)(config, CONFIG_FILES[agent])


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
