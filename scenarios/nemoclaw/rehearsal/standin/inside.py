"""The programs in a sandbox. The launcher of each passes its container's ID first."""

import json
import re
import sys

from . import inference, policy
from .containers import Container
from .flags import Flags
from .gateway import Gateway
from .inference import CHAT, Response
from .state import AGENT_VERSIONS
from .world import Exit, Json, NotPlayed, World, load, new_id, read, say

CURL_FLAGS = "-sS,-s,-S --max-time,-m= -w= -o= -H= --data-binary,-d="
URL = r"(https?)://([^/:]+)(?::(\d+))?([^?]*)"
HERMES_OWN_PORT = 18642  # the recorded API port is relayed to this one


def openclaw(world: World, args: list[str]) -> None:
    container = Container(world, args[0])
    if args[1:] == ["--version"]:
        say(f"OpenClaw {AGENT_VERSIONS['openclaw']} (2d2ddc4)")
        return
    known = "--agent= --json --session-id= -m,--message="
    flags = Flags(args[1:], known, "error: unknown option '{}'", words=1)
    if flags.words != ["agent"] or "--json" not in flags or "-m" not in flags:
        raise NotPlayed("`openclaw`, but for `agent --json -m TEXT`")
    if flags.get("--agent", "main") != "main":
        raise Exit(f'Error: Unknown agent id "{flags.get("--agent")}".')
    if not container.agent.alive:
        raise Exit("Gateway agent failed: gateway closed (1006)")

    config = load(f"{container.fs}/sandbox/.openclaw/openclaw.json")
    provider, _, model = config["agents"]["defaults"]["model"]["primary"].partition("/")
    if provider not in config["models"]["providers"]:
        raise Exit(f'Error: No API key found for provider "{provider}".')
    url = config["models"]["providers"][provider]["baseUrl"] + "/chat/completions"
    status, reply = _request(container, policy.NODE, url, inference.question(flags.get("-m")))
    if status != 200:
        raise Exit(f"Error: HTTP {status}: {reply['error']}")
    payloads = [{"text": reply["choices"][0]["message"]["content"], "mediaUrl": None}]
    meta = {"sessionId": flags.get("--session-id"), "provider": provider, "model": model}
    result = {"payloads": payloads, "meta": {"agentMeta": meta}}
    say(json.dumps({"runId": new_id(), "status": "ok", "result": result}, indent=2))


def hermes(world: World, args: list[str]) -> None:
    if args[1:] != ["--version"]:
        raise NotPlayed("`hermes`, but for `--version`")
    say(f"Hermes Agent v{AGENT_VERSIONS['hermes']} (2026.7.20)")


def curl(world: World, args: list[str]) -> None:
    flags = Flags(args[1:], CURL_FLAGS, "curl: option {}: is unknown", words=1)
    if not flags.words:
        raise Exit("curl: (2) no URL specified", 2)
    headers = [line for header in flags.all("-H") for line in _expand(header).splitlines()]
    body = _expand(flags.get("--data-binary"))
    status = 0
    try:
        container = Container(world, args[0])
        status, reply = _request(container, policy.CURL, flags.words[0], body, *headers)
        if "-o" in flags:
            with open(flags.get("-o"), "w", encoding="utf-8") as file:
                json.dump(reply, file)
        else:
            json.dump(reply, sys.stdout)
    except Exit as failure:
        raise Exit(f"curl: ({failure.status}) {failure.message}", failure.status) from None
    finally:
        trailer = flags.get("-w").replace("\\n", "\n").replace("%{http_code}", f"{status:03}")
        print(trailer, end="", flush=True)


def _expand(value: str) -> str:
    if value == "@-":
        return sys.stdin.read()
    return read(value[1:]) if value.startswith("@") else value


def _request(container: Container, program: str, url: str, body: str, *headers: str) -> Response:
    """The sandbox's whole network. Nothing leaves this process, and failures are curl's."""
    match = re.match(URL, url)
    if not match:
        raise Exit("URL rejected: Malformed input to a URL function", 3)
    host, path = match[2], match[4]
    port = int(match[3] or (443 if match[1] == "https" else 80))
    if host in ("localhost", "127.0.0.1"):
        return _loopback(container, port, path, body, headers)

    gateway = Gateway(container.world, container.record["gateway"])
    routed = (host, port) == ("inference.local", 443)
    policies = gateway.sandboxes[container.record["sandbox"]]["policies"]
    if routed or policy.allows(policies, program, host, port):
        container.log(f"NET:OPEN [INFO] ALLOWED {program}(64) -> {host}:{port}")
        return inference.route(gateway, path, body) if routed else (200, {})
    reason = "[policy:- engine:opa] [reason:no matching policy]"
    container.log(f"NET:OPEN [MED] DENIED {program}(64) -> {host}:{port} {reason}")
    if match[1] == "http":  # plain HTTP needs no tunnel, so the proxy's refusal is the response
        return 403, {"error": "policy_denied"}
    raise Exit("CONNECT tunnel failed, response 403", 56)


def _loopback(
    container: Container, port: int, path: str, body: str, headers: tuple[str, ...]
) -> Response:
    folder = f"{container.fs}/sandbox/.hermes"
    env = dict(re.findall(r"(\w+)=(.*)", read(f"{folder}/.env")))
    api = (container.record.get("hermesApiPort"), HERMES_OWN_PORT)
    if (
        port not in (api if env else [container.record["dashboardPort"]])
        or not container.agent.alive
    ):
        raise Exit(f"Failed to connect to localhost port {port}: Connection refused", 7)
    if path == "/health":
        return 200, {"status": "ok"}
    if not env or path != CHAT:
        return 404, _api_error("Not found")
    fields = {name.lower(): value.strip() for name, _, value in (h.partition(":") for h in headers)}
    if fields.get("authorization") != f"Bearer {env['API_SERVER_KEY']}":
        return 401, _api_error("Invalid API key")

    model = dict(re.findall(r"  (\w+): (.*)", read(f"{folder}/config.yaml")))
    if model["provider"] != "custom":
        return 500, _api_error(f"No API key found for provider {model['provider']}")
    url = f"{model['base_url']}/chat/completions"
    return _request(container, "/usr/local/bin/hermes", url, body)


def _api_error(message: str) -> Json:
    return {"error": {"message": message}}
