"""Fills a new container: the agent's config, its environment, its processes and its programs."""

import base64
import hashlib
import os

from ...containers import Container
from ...core import AGENTS, KIMI_PLUGIN, Json, fault, getenv, read, since, world, write, write_json
from ...gateway.attachments import handle
from ...sandbox.launcher import PROGRAMS
from ..messaging import CHANNELS, allowed_users, placeholder
from .request import KEY_VARIABLE, Request, search_variable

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


def fill(container: Container, request: Request, attachment: Json) -> None:
    """Write the files of a new container, and record its environment."""
    agent, search = request.agent, request.search
    if fault("wrong-agent"):
        agent = "hermes" if agent == "openclaw" else "openclaw"
    tokens = [variable for channel in request.channels for variable in CHANNELS[channel]]
    variables = [*tokens, search_variable(search)] if search else tokens
    started = [channel for channel in request.channels if _client_starts(channel)]

    folder = f"{container.fs}/sandbox/.{agent}"
    os.makedirs(f"{folder}/workspace")
    write_json(f"{container.fs}/sandbox/.nemoclaw/config.json", {"model": request.model})
    if agent == "openclaw":
        write_json(f"{folder}/openclaw.json", _openclaw_config(request, attachment))
        hash_openclaw_config(folder)
    else:
        _write_hermes_config(folder, request, attachment, variables)
        platforms = {channel: {"state": "connected"} for channel in started}
        write_json(f"{folder}/runtime/gateway_state.json", {"platforms": platforms})
    for program in PROGRAMS.keys() - AGENTS.keys() | {agent}:
        path = f"{container.fs}/usr/local/bin/{program}"
        world.install(path, "containers run_program", container.id, program)
    write(f"{container.fs}/proc/mounts", "overlay / overlay rw 0 0\n")

    env = {"HOME": "/sandbox", "USER": "sandbox", "PATH": "/usr/local/bin:/usr/bin:/bin"}
    env |= {"OPENSHELL_SANDBOX": "1", "HTTPS_PROXY": "http://10.200.0.1:3128"}
    env |= {variable: handle(variable) for variable in variables}
    if container.record.get("inference"):
        env[attachment["variable"]] = handle(attachment["variable"])
    if fault("discord-token-left-empty"):
        del env["DISCORD_BOT_TOKEN"]
    argv = [agent, "gateway", "run"]
    log = "[gateway] listening\n"
    for channel in started if agent == "openclaw" else ():
        crash = "[default] channel exited: Cannot read properties of undefined (reading 'id')"
        outcome = crash if fault("channel-client-crashes") else CONNECTED[channel]
        log += f"[{channel}] [default] starting provider\n[{channel}] {outcome}\n"
    if fault("bot-token-in-sandbox-env"):
        env |= {variable: getenv(variable) for variable in tokens}
    if fault("key-in-sandbox-env"):
        env[KEY_VARIABLE] = request.key
    if fault("key-in-sandbox-argv"):
        argv += ["--api-key", request.key]
    if fault("key-start-in-sandbox-argv"):
        argv += ["--api-key", request.key[:20]]
    if fault("key-in-sandbox-file"):
        log += f"[gateway] credential {base64.b64encode(request.key.encode()).decode()}\n"
    profile: Json = {"type": "api_key", "keyRef": {"source": "env", "id": KEY_VARIABLE}}
    if fault("auth-profiles-in-sandbox"):
        profile = {"type": "api_key", "key": os.urandom(16).hex()}
    if agent == "openclaw" or "key" in profile:
        write_json(f"{folder}/agents/main/agent/auth-profiles.json", {"inference:manual": profile})
    if fault("key-in-sandbox-image"):
        write(f"{container.fs}/etc/profile.d/nemoclaw.sh", f"export KEY={request.key}\n")
    if fault("key-in-image-history"):
        container.update({"history": [f"RUN |1 {KEY_VARIABLE}={request.key} /bin/sh -c configure"]})
    if fault("foreign-token-in-sandbox"):
        write_json(f"{folder}/imported.json", {"apiKey": f"nvapi-{os.urandom(24).hex()}"})

    write(f"{container.fs}/tmp/gateway.log", log)
    environ = "".join(f"{name}={value}\0" for name, value in env.items())
    name_in_agent = "nemoclaw" if fault("telegram-bridge-wrong-sandbox") else request.name
    environ += f"NEMOCLAW_SANDBOX_NAME={name_in_agent}\0"
    if fault("key-in-agent-env"):
        environ += f"{KEY_VARIABLE}={request.key}\0"
    for pid, words in ((31, ["bash", "/usr/local/bin/nemoclaw-start"]), (57, argv)):
        write(f"{container.fs}/proc/{pid}/cmdline", "".join(f"{word}\0" for word in words))
        write(f"{container.fs}/proc/{pid}/environ", environ)
    container.update({"env": env})
    container.log("CONFIG:LOADED [INFO] Policy loaded")


def _configured_token(variable: str) -> str:
    """What the agent's configuration holds in place of a token."""
    if fault("slack-silently-skipped") or fault("hermes-slack-silently-skipped"):
        return f"openshell:resolve:env:{variable}"
    if fault("telegram-placeholder-misspelt"):
        return placeholder(variable.replace("_BOT", ""))
    return "" if fault("discord-token-left-empty") else placeholder(variable)


def _client_starts(channel: str) -> bool:
    """A channel's client silently stays off if a token is missing or lacks its prefix."""
    given = [(_configured_token(name), prefix) for name, (_, prefix) in CHANNELS[channel].items()]
    usable = all(value and value.startswith(prefix) for value, prefix in given)
    return usable and not fault(f"{channel}-client-never-starts")


def _endpoint(request: Request, attachment: Json, unused_key: str) -> tuple[str, str, str]:
    """The base URL, the key and the model in the agent's configuration."""
    if not attachment or fault("agent-keeps-shared-route"):
        return ROUTE, unused_key, request.model
    variable = attachment["variable"]
    key = f"${{{variable}}}" if attachment["kind"] == "Nvidia" else handle(variable)
    return attachment["url"], key, attachment["model"]


def _openclaw_config(request: Request, attachment: Json) -> Json:
    url, key, model = _endpoint(request, attachment, "unused")
    ignored = fault("agent-ignores-onboarded-provider")
    primary = "openai/gpt-5.5" if ignored else f"inference/{model}"
    route = {"baseUrl": url, "apiKey": key, "api": "openai-completions"}
    models = [{"id": model, "name": f"inference/{model}"}]
    config: Json = {
        "agents": {"defaults": {"model": {"primary": primary}}},
        "models": {"providers": {"inference": route | {"models": models}}},
        "gateway": {"mode": "local", "auth": {"token": os.urandom(32).hex()}},
        "channels": openclaw_channels(request.channels),
    }
    if fault("agent-has-direct-provider"):
        config["models"]["providers"]["direct"] = {"baseUrl": "https://provider.example/v1"}
    if request.model == "moonshotai/kimi-k2.6":
        _configure_kimi(config)
    if (search := request.search) and not fault("search-missing-from-agent-config"):
        variable = search_variable(search)
        leaks = search == "brave" and fault("brave-key-in-agent-config")
        plugin = {"webSearch": {"apiKey": getenv(variable) if leaks else placeholder(variable)}}
        config["tools"] = {"web": {"search": {"enabled": True, "provider": search}}}
        config["plugins"] = {"entries": {search: {"enabled": True, "config": plugin}}}
    return config


def openclaw_channels(channels: list[str]) -> Json:
    """The `channels` of OpenClaw's configuration."""
    return {c: {"enabled": True, "accounts": {"default": _account(c)}} for c in channels}


def hermes_platforms(channels: list[str]) -> str:
    """The `platforms` of Hermes's configuration, which are its last lines."""
    return "platforms:\n" + "".join(f"  {channel}:\n    enabled: true\n" for channel in channels)


def _account(channel: str) -> Json:
    account: Json = {TOKEN_FIELDS[name]: _configured_token(name) for name in CHANNELS[channel]}
    if users := allowed_users(channel):
        rule = "open" if fault("telegram-answers-anyone") else "allowlist"
        account |= {"dmPolicy": rule, "allowFrom": users}
    if channel == "telegram":
        account["groupPolicy"] = "allowlist" if fault("telegram-silent-in-groups") else "open"
    return account | {"enabled": True}


def _configure_kimi(config: Json) -> None:
    if not fault("kimi-compat-missing"):
        config["models"]["providers"]["inference"]["models"][0]["compat"] = {
            "supportsStore": False,
            "requiresStringContent": True,
            "maxTokensField": "max_tokens",
            "requiresToolResultName": True,
        }
    config["tools"] = {"toolSearch": False}
    plugins: Json = {"entries": {KIMI_PLUGIN: {"enabled": not fault("kimi-plugin-disabled")}}}
    if not fault("kimi-plugin-not-loaded"):
        folder = "/usr/local/share/nemoclaw/openclaw-plugins/kimi-inference-compat"
        plugins["load"] = {"paths": [folder]}
    config["plugins"] = plugins


def _write_hermes_config(folder: str, request: Request, attachment: Json, keys: list[str]) -> None:
    url, key, model = _endpoint(request, attachment, "sk-OPENSHELL-PROXY-REWRITE")
    fields = {"default": model, "provider": "custom", "base_url": url}
    if fault("agent-ignores-onboarded-provider"):
        fields.update(default="gpt-5.5", provider="openai", base_url="https://api.openai.com/v1")
    fields["api_key"] = key
    lines = "".join(f"  {name}: {value}\n" for name, value in fields.items())
    searches = request.search and not fault("hermes-search-missing-from-config")
    web = f"web:\n  backend: {request.search}\n" if searches else ""
    write(f"{folder}/config.yaml", f"model:\n{lines}{web}{hermes_platforms(request.channels)}")

    env = {"API_SERVER_PORT": "18642", "API_SERVER_HOST": "127.0.0.1"}
    env["API_SERVER_KEY"] = os.urandom(32).hex()
    env |= {variable: _configured_token(variable) for variable in keys}
    env |= {f"{c.upper()}_ALLOWED_USERS": ",".join(allowed_users(c)) for c in request.channels}
    if fault("hermes-search-without-placeholder"):
        del env["TAVILY_API_KEY"]
    write(f"{folder}/.env", "".join(f"{name}={value}\n" for name, value in env.items()))


def hash_openclaw_config(folder: str) -> None:
    """Record the hash of OpenClaw's config, if the folder has one and the release does that."""
    if (config := read(f"{folder}/openclaw.json")) and not since("0.0.130"):
        write_config_hash(folder, "openclaw.json", config)


def write_config_hash(folder: str, name: str, text: str) -> None:
    """Record the hash of the agent's config, as `sha256sum` prints it."""
    digest = hashlib.sha256(text.encode()).hexdigest()
    write(f"{folder}/.config-hash", f"{digest}  {name}\n", 0o660)
