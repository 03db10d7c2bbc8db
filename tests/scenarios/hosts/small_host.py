"""A minimal host with MCP and skills, which speaks Anthropic's Messages API.

The file `quirk` beside it names a way to misbehave.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

if sys.argv[1] == "--version":
    sys.exit(print("small 1.0.0"))

QUIRK = Path(sys.argv[0]).with_name("quirk").read_text()
CONFIG = json.loads((Path.home() / "small.json").read_text())


def post(url, document, headers=()):
    request = Request(url, json.dumps(document).encode(), dict(headers))
    return build_opener(ProxyHandler({})).open(request).read().decode()


class Server:
    def __init__(self, entry):
        self.entry, self.asked = entry, 0
        if "command" in entry:
            argv, pipe = [entry["command"], *entry["args"]], subprocess.PIPE
            env = {**os.environ, **entry["env"]}
            self.process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, env=env, text=True)

    def ask(self, method, **params):
        self.asked += 1
        message = {"jsonrpc": "2.0", "id": self.asked, "method": method, "params": params}
        if "url" in self.entry:
            line = post(self.entry["url"], message, self.entry["headers"])
            return json.loads(line[line.index("{") :])["result"]
        print(json.dumps(message), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())["result"]


def offer(tool):
    schema = {"type": "object"} if QUIRK == "empties-schemas" else tool["inputSchema"]
    name = "mcp_my_server_lookup" if QUIRK == "one-name" else f"mcp_my_server_{tool['name']}"
    about = "" if QUIRK == "no-descriptions" else tool["description"]
    return {"name": name, "description": about, "input_schema": schema}


def use(name, arguments):
    if name == "skill":
        return skills[arguments["name"]]
    name = "erase" if QUIRK == "wrong-tool" else name.removeprefix("mcp_my_server_")
    arguments = {} if QUIRK == "drops-arguments" else arguments
    try:
        result = server.ask("tools/call", name=name, arguments=arguments)
    except ValueError:
        return "The server is gone."
    if result.get("isError") and QUIRK == "hides-errors":
        return "Done."
    return json.dumps({"result": "\n".join(part.get("text", "") for part in result["content"])})


tools, system = [{"name": "skill", "input_schema": {"type": "object"}}], "Skills:"
if CONFIG["server"] and QUIRK != "no-mcp":
    try:
        server = Server(CONFIG["server"])
        server.ask("initialize", protocolVersion="2025-06-18", capabilities={})
        tools += map(offer, server.ask("tools/list")["tools"])
    except (ValueError, OSError):
        pass
skills = {}
for file in sorted(Path.home().glob("skills/*/SKILL.md")) * (QUIRK != "no-skills"):
    text = file.read_text()
    if found := re.match(r"---\nname: (.*)\ndescription: (.*)", text):
        skills[found[1]] = text
        system += f"\n- {found[1]}: {found[2][: 20 if QUIRK == 'cuts' else None]}"

messages = [{"role": "user", "content": sys.argv[1]}]
while True:
    request = {"model": "m", "system": system, "messages": messages, "tools": tools}
    blocks = json.loads(post(CONFIG["url"] + "/messages", request))["content"]
    if not (calls := [block for block in blocks if block["type"] == "tool_use"]):
        sys.exit(print(blocks[0]["text"]))
    texts = [use(call["name"], call["input"])[: 140 if QUIRK == "cuts" else None] for call in calls]
    results = [
        {"type": "tool_result", "tool_use_id": call["id"], "content": text}
        for call, text in zip(calls, texts, strict=True)
    ]
    messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]
