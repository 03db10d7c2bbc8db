"""Fills a new container: the agent's config, its environment, its processes and its programs."""

import base64
import os

from .containers import Container
from .model_config import tune_for_model
from .request import CHANNELS, KEY_VARIABLE, Request, search_variable
from .state import AGENTS
from .world import FOLDER, Json, save, setting, write

ROUTE = "https://inference.local/v1"
TOKEN_FIELDS = {
    "TELEGRAM_BOT_TOKEN": "botToken",
    "DISCORD_BOT_TOKEN": "token",
    "SLACK_BOT_TOKEN": "botToken",
    "SLACK_APP_TOKEN": "appToken",
}
CONNECTED = {
    "telegram": "[default] provider ready",
    "discord": "logged in to discord",
    "slack": "socket mode connected",
}


def placeholder(variable: str) -> str:
    """Slack's client checks the shape of its tokens, so their placeholders keep the prefix."""
    if variable in CHANNELS["slack"]:
        return f"{CHANNELS['slack'][variable][1]}OPENSHELL-RESOLVE-ENV-{variable}"
    return f"openshell:resolve:env:{variable}"


def fill(container: Container, request: Request, search: str | None) -> None:
    fault, agent = container.world.fault, request.agent
    if fault("wrong-agent"):
        agent = "hermes" if agent == "openclaw" else "openclaw"
    tokens = [variable for channel in request.channels for variable in CHANNELS[channel]]
    variables = [*tokens, search_variable(search)] if search else tokens
    started = [channel for channel in request.channels if _client_starts(container, channel)]

    folder = f"{container.fs}/sandbox/.{agent}"
    os.makedirs(f"{folder}/workspace")
    save(f"{container.fs}/sandbox/.nemoclaw/config.json", {"model": request.model})
    if agent == "openclaw":
        save(f"{folder}/openclaw.json", _openclaw_config(container, request, search))
    else:
        _write_hermes_config(container, folder, request, variables)
        platforms = {channel: {"state": "connected"} for channel in started}
        save(f"{folder}/runtime/gateway_state.json", {"platforms": platforms})
    programs = {name[:-3] for name in os.listdir(f"{FOLDER}/programs") if name[0].isalpha()}
    for program in programs - set(AGENTS) | {agent}:
        path = f"{container.fs}/usr/local/bin/{program}"
        container.world.install(path, "containers", "run_program", container.id, program)
    write(f"{container.fs}/proc/mounts", "overlay / overlay rw 0 0\n")

    env = {"HOME": "/sandbox", "USER": "sandbox", "PATH": "/usr/local/bin:/usr/bin:/bin"}
    env |= {"OPENSHELL_SANDBOX": "1", "HTTPS_PROXY": "http://10.200.0.1:3128"}
    env |= {variable: f"openshell:resolve:env:v1_{variable}" for variable in variables}
    if fault("discord-token-left-empty"):
        del env["DISCORD_BOT_TOKEN"]
    argv = [agent, "gateway", "run"]
    log = "[gateway] listening\n"
    for channel in started if agent == "openclaw" else ():
        log += f"[{channel}] [default] starting provider\n[{channel}] {CONNECTED[channel]}\n"
    if fault("bot-token-in-sandbox-env"):
        env |= {variable: setting(variable) for variable in tokens}
    if fault("key-in-sandbox-env"):
        env[KEY_VARIABLE] = request.key
    if fault("key-in-sandbox-argv"):
        argv += ["--api-key", request.key]
    if fault("key-in-sandbox-file"):
        log += f"[gateway] credential {base64.b64encode(request.key.encode()).decode()}\n"
    profile: Json = {"type": "api_key", "keyRef": {"source": "env", "id": KEY_VARIABLE}}
    if fault("auth-profiles-in-sandbox"):
        profile = {"type": "api_key", "key": os.urandom(16).hex()}
    if agent == "openclaw" or "key" in profile:
        save(f"{folder}/agents/main/agent/auth-profiles.json", {"inference:manual": profile})
    if fault("foreign-token-in-sandbox"):
        save(f"{folder}/imported.json", {"apiKey": f"nvapi-{os.urandom(24).hex()}"})

    write(f"{container.fs}/tmp/gateway.log", log)
    environ = "".join(f"{name}={value}\0" for name, value in env.items())
    known_as = "nemoclaw" if fault("telegram-bridge-wrong-sandbox") else request.name
    environ += f"NEMOCLAW_SANDBOX_NAME={known_as}\0"
    if fault("key-in-agent-env"):
        environ += f"{KEY_VARIABLE}={request.key}\0"
    for pid, words in ((31, ["bash", "/usr/local/bin/nemoclaw-start"]), (57, argv)):
        write(f"{container.fs}/proc/{pid}/cmdline", "".join(f"{word}\0" for word in words))
        write(f"{container.fs}/proc/{pid}/environ", environ)
    container.update({"env": env, "providers": _attached(container, request, search)})
    container.log("CONFIG:LOADED [INFO] Policy loaded")


def _attached(container: Container, request: Request, search: str | None) -> dict[str, str]:
    """The provider behind each variable's placeholders."""
    providers = {
        variable: f"{request.name}-{suffix}"
        for channel in request.channels
        if not container.world.fault(f"{channel}-provider-not-attached")
        for variable, (suffix, _) in CHANNELS[channel].items()
    }
    return providers | (
        {search_variable(search): f"{request.name}-{search}-search"} if search else {}
    )


def _given(container: Container, variable: str) -> str:
    """What the agent's configuration has for a token."""
    fault = container.world.fault
    if fault("slack-silently-skipped") or fault("hermes-slack-silently-skipped"):
        return f"openshell:resolve:env:{variable}"
    if fault("telegram-placeholder-misspelt"):
        return placeholder(variable.replace("_BOT", ""))
    return "" if fault("discord-token-left-empty") else placeholder(variable)


def _client_starts(container: Container, channel: str) -> bool:
    """It passes in silence over a token that is missing, or that lacks its prefix."""
    given = [(_given(container, name), prefix) for name, (_, prefix) in CHANNELS[channel].items()]
    usable = all(value and value.startswith(prefix) for value, prefix in given)
    return usable and not container.world.fault(f"{channel}-client-never-starts")


def _openclaw_config(container: Container, request: Request, search: str | None) -> Json:
    fault = container.world.fault
    ignored = fault("agent-ignores-onboarded-provider")
    primary = "openai/gpt-5.5" if ignored else f"inference/{request.model}"
    route = {"baseUrl": ROUTE, "apiKey": "unused", "api": "openai-completions"}
    config: Json = {
        "agents": {"defaults": {"model": {"primary": primary}}},
        "models": {"providers": {"inference": route | {"models": [{"id": request.model}]}}},
        "gateway": {"mode": "local", "auth": {"token": os.urandom(32).hex()}},
        "channels": {},
    }
    tune_for_model(container.world, config, request.model)
    for channel in request.channels:
        account = {TOKEN_FIELDS[name]: _given(container, name) for name in CHANNELS[channel]}
        config["channels"][channel] = {"enabled": True, "accounts": {"default": account}}
    if search:
        variable = search_variable(search)
        leaks = search == "brave" and fault("brave-key-in-agent-config")
        plugin = {"webSearch": {"apiKey": setting(variable) if leaks else placeholder(variable)}}
        config["tools"] = {"web": {"search": {"enabled": True, "provider": search}}}
        config["plugins"] = {"entries": {search: {"enabled": True, "config": plugin}}}
    return config


def _write_hermes_config(
    container: Container, folder: str, request: Request, keys: list[str]
) -> None:
    fields = {"default": request.model, "provider": "custom", "base_url": ROUTE}
    if container.world.fault("agent-ignores-onboarded-provider"):
        fields = {
            "default": "gpt-5.5",
            "provider": "openai",
            "base_url": "https://api.openai.com/v1",
        }
    fields["api_key"] = "sk-OPENSHELL-PROXY-REWRITE"
    lines = "".join(f"  {name}: {value}\n" for name, value in fields.items())
    platforms = "".join(f"  {channel}:\n    enabled: true\n" for channel in request.channels)
    write(f"{folder}/config.yaml", f"model:\n{lines}platforms:\n{platforms}")

    env = {"API_SERVER_PORT": "18642", "API_SERVER_HOST": "127.0.0.1"}
    env["API_SERVER_KEY"] = os.urandom(32).hex()
    env |= {variable: _given(container, variable) for variable in keys}
    write(f"{folder}/.env", "".join(f"{name}={value}\n" for name, value in env.items()))
