"""One turn of OpenClaw: its requests, its tool calls and its transcript."""

import json

from . import policy
from .containers import Container
from .gateway import Gateway
from .model_config import KIMI_PLUGIN
from .network import request
from .world import Exit, Json, load, now, write


class Turn:
    def __init__(self, container: Container) -> None:
        self.container, self.fault = container, container.world.fault
        self.config = load(f"{container.fs}/sandbox/.openclaw/openclaw.json")
        primary = self.config["agents"]["defaults"]["model"]["primary"]
        self.provider, _, self.model = container.record.get("staleModel", primary).partition("/")
        if self.provider not in self.config["models"]["providers"]:
            raise Exit(f'Error: No API key found for provider "{self.provider}".')
        self.route = self.config["models"]["providers"][self.provider]
        self.compat: Json = self.route["models"][0].get("compat", {})
        self.messages: list[Json] = []
        self.transcript: list[Json] = []

    def run(self, prompt: str, session: str) -> str:
        self.messages.append({"role": "user", "content": prompt})
        self.transcript.append({"role": "user", "content": prompt})
        reply = self.ask()
        if reply.get("tool_calls"):
            self.use_tools(reply["tool_calls"])
            reply = {} if self.fault("kimi-turn-unfinished") else self.ask()
        text: str = reply.get("content") or ""
        if reply:
            self.record([{"type": "text", "text": text}], "stop")
        lines = [json.dumps({"type": "message", "message": each}) for each in self.transcript]
        folder = f"{self.container.fs}/sandbox/.openclaw/agents/main/sessions"
        write(f"{folder}/{session.replace('/', '_')}.jsonl", "\n".join([*lines, ""]))
        if self.fault("ollama-token-in-agent-log"):
            gateway = Gateway(self.container.world, self.container.record["gateway"])
            write(f"{self.container.fs}/tmp/agent.log", gateway.credential("ollama-local"))
        shown = reply.get("reasoning_content", "") if self.fault("kimi-reasoning-shown") else ""
        return f"{shown} {text}".strip()

    def ask(self) -> Json:
        searches = self.config.get("tools", {}).get("toolSearch", True)
        tools = [{"type": "function", "function": {"name": "tool_search" if searches else "exec"}}]
        compat = {} if self.fault("kimi-compat-ignored") else self.compat
        body = {"model": self.model, "messages": self.messages, "tools": tools}
        body |= {compat.get("maxTokensField", "max_completion_tokens"): 4096}
        url = f"{self.route['baseUrl']}/chat/completions"
        status, reply = request(self.container, policy.NODE, url, json.dumps(body))
        if status != 200:
            raise Exit(f"Error: HTTP {status}: {reply['error']}")
        return reply["choices"][0]["message"]

    def use_tools(self, asked: list[Json]) -> None:
        joined = [json.loads(call["function"]["arguments"])["command"] for call in asked]
        commands = [part.strip() for command in joined for part in command.split(";")]
        plugin = self.config.get("plugins", {}).get("entries", {}).get(KIMI_PLUGIN, {})
        if self.fault("kimi-merged-tool-call") or not plugin.get("enabled"):
            commands = joined
        if self.fault("kimi-merged-call-kept-too"):
            commands = joined + commands
        calls = {f"call_{number}": {"command": command} for number, command in enumerate(commands)}
        blocks = [{"id": id, "name": "exec", "arguments": each} for id, each in calls.items()]
        self.record([{"type": "toolCall"} | block for block in blocks], "toolUse")
        sent = [
            {"id": id, "function": {"name": "exec", "arguments": json.dumps(each)}}
            for id, each in calls.items()
        ]
        self.messages.append({"role": "assistant", "content": "", "tool_calls": sent})
        named = self.compat.get("requiresToolResultName") and not self.fault("kimi-results-unnamed")
        for id, each in calls.items():
            output = self.output_of(each["command"])
            result = {"role": "tool", "tool_call_id": id, "content": output}
            self.messages.append(result | ({"name": "exec"} if named else {}))
            content = [{"type": "text", "text": output}]
            self.transcript.append({"role": "toolResult", "toolCallId": id, "content": content})

    def output_of(self, command: str) -> str:
        """Played, never run: a model's words must not reach this machine's shell."""
        known = {"hostname": self.container.world.platform["uname"]["n"], "date": now()}
        known["uptime"] = "up 1 min"
        return "\n".join(known.get(part.strip(), "not found") for part in command.split(";"))

    def record(self, content: list[Json], ending: str) -> None:
        spoken = {"role": "assistant", "provider": self.provider, "model": self.model}
        self.transcript.append(spoken | {"content": content, "stopReason": ending})
