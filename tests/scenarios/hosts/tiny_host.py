"""A minimal host that takes Hermes's command line, profile and plugins.

The file `quirk` beside it names a way to misbehave.
"""

import json
import logging
import os
import runpy
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

QUIRK = Path(sys.argv[0]).with_name("quirk").read_text()
HOME = Path(os.environ["HERMES_HOME"])


def load_providers(config):
    is_memory = "memory" in config
    name = config["memory"]["provider"] if is_memory else config["plugins"]["enabled"][0]
    providers = []
    sys.modules["agent"] = sys.modules["agent.memory_provider"] = SimpleNamespace(
        MemoryProvider=object
    )
    try:
        plugin = runpy.run_path(str(HOME / "plugins" / name / "__init__.py"))

        def register_tool(name, schema, handler, **more):
            offer = {"get_tool_schemas": lambda: [schema], "prefetch": lambda _: ""}
            providers.append(SimpleNamespace(**offer, handle_tool_call=lambda _, a: handler(a)))

        ways = {"register_memory_provider": providers.append} if is_memory else {}
        plugin["register"](SimpleNamespace(**ways or {"register_tool": register_tool}))
    except ImportError as error:
        logging.warning("no provider: %s", error)
    return providers


def complete(model, messages, tools):
    url = urlsplit(model["base_url"])
    link = HTTPConnection(url.netloc)
    asked = {"messages": messages, "tools": tools, "stream": QUIRK == "streams"}
    body = json.dumps({"model": model["default"], **asked})
    headers = {"Authorization": f"Bearer {model['api_key']}"}
    link.request("POST", f"{url.path}/chat/completions", body, headers)
    answer = link.getresponse()
    text = answer.read().decode()
    if answer.status != 200:
        return {"content": text}
    [choice] = json.loads(text)["choices"]
    if QUIRK == "retries" and choice["finish_reason"] == "length":
        return complete(model, messages, tools)
    return choice["message"]


def use_tool(providers, name, arguments):
    if name == "read_file":
        return Path(arguments["path"]).read_text()
    if name == "terminal":
        return str(subprocess.call(arguments["command"], shell=True))
    try:
        return providers[0].handle_tool_call(name, arguments)
    except LookupError as error:
        return f"Error: {error}"


def chat(prompt):
    config = json.loads((HOME / "config.yaml").read_text())
    (HOME / "logs").mkdir(exist_ok=True)
    logging.basicConfig(filename=HOME / "logs/agent.log")
    logging.warning("a turn begins")
    providers = load_providers(config)
    own = [{"name": "read_file"}, {"name": "terminal"}]
    schemas = [*own, *(s for p in providers for s in p.get_tool_schemas())]
    tools = [{"type": "function", "function": schema} for schema in schemas]
    messages = [{"role": "assistant", "content": "Hello."}] if QUIRK == "history" else []
    asked = "\n".join([prompt, *(provider.prefetch(prompt) for provider in providers)])
    messages.append({"role": "user", "content": asked})
    while calls := (said := complete(config["model"], messages, tools)).get("tool_calls"):
        messages.append(said)
        for call in calls:
            function = call["function"]
            result = use_tool(providers, function["name"], json.loads(function["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    print("" if QUIRK == "mute" else said["content"])
    sys.exit(QUIRK == "exit-1")


if sys.argv[1] == "--version":
    print("Hermes Agent v0.0.1")
elif QUIRK == "hang":
    time.sleep(600)
elif QUIRK == "no-model":
    print("Vireo-CSV-3 and Okapi Ledger")
else:
    chat(sys.argv[-1])
